//! Reaching a database, and making the store in it.

use lorebook_store::TestDatabase;

use super::cluster::Cluster;
use super::on_postgres;
use crate::sandbox::Sandbox;

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn processes_that_start_together_on_an_empty_database_make_one_store_and_keep_only_the_policy_in_files() {
    let (shop, _) = on_postgres();
    std::thread::scope(|threads| {
        for number in 0..8 {
            let shop = &shop;
            threads.spawn(move || shop.remember(&format!("note {number}"), ""));
        }
    });
    assert_eq!(shop.list().len(), 8);
    // The local policy is in no store.
    let mut files = std::fs::read_dir(shop.home()).into_iter().flatten().flatten();
    assert!(files.all(|file| file.file_name().to_string_lossy().starts_with("policy.")));
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn a_newer_store_or_another_programs_tables_are_left_alone() {
    let (shop, database) = on_postgres();
    shop.remember("kept", "");
    database.run("UPDATE schema_version SET version = version + 1").unwrap();
    assert!(shop.refuses(&["remember", "more"], "store_too_new").contains("Upgrade Lorebook"));
    assert_eq!(database.run("SELECT content FROM memories").unwrap(), ["kept"]);

    let (shop, database) = on_postgres();
    database.run(&format!("CREATE SCHEMA {}; CREATE TABLE users (name TEXT)", database.schema)).unwrap();
    assert!(shop.refuses(&["list"], "store_unavailable").contains("schema=NAME"));
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn each_fault_in_setting_up_a_server_is_reported_with_its_fix() {
    let (cluster, shop) = (Cluster::new(&[]), Sandbox::on(None));
    let server = cluster.url.split(['@', '/']).nth(3).unwrap();
    let url = |rest: &str| format!("postgres://ann:made-up%40@{server}/{rest}");
    let is_fixed_by = |url: &str, fix: &str| {
        let said = shop.refuses(&["--database", url, "list"], "store_unavailable");
        assert!(said.contains(fix) && !said.contains("made-up"), "{said}");
    };
    let administer = |database, script| {
        TestDatabase::on(&format!("{}{database}", cluster.url.trim_end_matches("/postgres"))).run(script).unwrap()
    };

    is_fixed_by(&url("team"), "password");
    administer("/postgres", "CREATE ROLE ann LOGIN PASSWORD 'made-up@'");
    is_fixed_by(&url("team"), "createdb");
    administer("/postgres", "CREATE DATABASE old OWNER ann ENCODING LATIN1 TEMPLATE template0");
    is_fixed_by(&url("old"), "UTF8");
    administer("/postgres", "CREATE DATABASE team");
    is_fixed_by(&url("team"), "owner");
    administer("/team", "ALTER DATABASE team OWNER TO ann");
    is_fixed_by(&url("team?sslmode=require"), "sslrootcert");
    let trusting = url(&format!("team?sslrootcert={}", cluster.file("ca.crt").display()));
    is_fixed_by(&trusting.replace("localhost", "127.0.0.1"), "host's name");
    let unnamed = trusting.replace("localhost", "127.0.0.1") + "&sslmode=verify-ca";
    assert_eq!(shop.with("LOREBOOK_DATABASE", &unnamed).list(), [""; 0]);
    // The server's own certificate is no CA's, so it vouches for nothing.
    is_fixed_by(&unnamed.replace("ca.crt", "server.crt"), "sslrootcert");
    is_fixed_by(&url("team?sslmode=verify-ca"), "sslrootcert");

    // From here on the server takes nothing but TLS.
    let rules = cluster.file("data/pg_hba.conf");
    std::fs::write(&rules, "hostssl all all 127.0.0.1/32 scram-sha-256").unwrap();
    cluster.crash_and_restart(&[]);
    is_fixed_by(&url("team"), "pg_hba.conf");
    let secure = shop.with("LOREBOOK_DATABASE", &format!("{trusting}&channel_binding=require"));
    secure.remember("sent over TLS", "");
    assert_eq!(secure.json(&["status"])["store"], format!("postgres://{server}/team?schema=lorebook"));

    std::fs::write(&rules, "host all all 127.0.0.1/32 scram-sha-256").unwrap();
    cluster.crash_and_restart(&["ssl=off"]);
    is_fixed_by(&trusting, "sslmode=disable");
    assert_eq!(shop.with("LOREBOOK_DATABASE", &url("team")).list(), ["sent over TLS"]);
}
