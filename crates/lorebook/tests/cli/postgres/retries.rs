//! Transactions that the database breaks off.

use super::on_postgres;

/// Has the first `times` saves of a new memory run `fault`. The sequence counts them, since no rollback undoes that.
fn failing(times: usize, fault: &str, when: &str) -> String {
    format!(
        "CREATE SEQUENCE attempts;
         CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS
             $$ BEGIN IF nextval('attempts') <= {times} THEN {fault}; END IF; RETURN NEW; END $$;
         CREATE CONSTRAINT TRIGGER fail AFTER INSERT ON memories {when} FOR EACH ROW EXECUTE FUNCTION fail()"
    )
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn a_write_is_run_again_only_when_it_is_known_not_to_have_committed() {
    let (conflict, deadlock) = ("RAISE serialization_failure", "RAISE deadlock_detected");
    let hang_up = "PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(10)";
    let (midway, at_commit) = ("", "INITIALLY DEFERRED");
    let cases = [
        (conflict, midway, 2, "3", None),
        (conflict, at_commit, 2, "3", None),
        (deadlock, midway, 2, "3", None),
        (hang_up, midway, 2, "3", None),
        (conflict, midway, 100, "6", Some(("store_busy", "Try again"))),
        (hang_up, at_commit, 1, "1", Some(("store_unavailable", "may have been saved"))),
    ];
    for (fault, when, times, attempts, refusal) in cases {
        let (shop, database) = on_postgres();
        shop.list();
        database.run(&failing(times, fault, when)).unwrap();
        let save = ["remember", "an event, which a repeat would store twice", "--kind", "decision"];
        match refusal {
            Some((code, hint)) => assert!(shop.refuses(&save, code).contains(hint)),
            None => drop(shop.json(&save)),
        }
        assert_eq!(database.run("SELECT last_value FROM attempts").unwrap(), [attempts], "{fault} {when}");
        assert_eq!(shop.list().len(), usize::from(refusal.is_none()), "{fault} {when}");
    }
}
