//! Behind a real PgBouncer in transaction mode.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use super::cluster::Cluster;
use crate::sandbox::Sandbox;

struct Pooler(Child);

impl Drop for Pooler {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
#[ignore = "needs PostgreSQL and PgBouncer: run scripts/test"]
fn two_stores_that_share_one_server_connection_stay_apart() {
    let cluster = Cluster::new(&[]);
    let parts: Vec<&str> = cluster.url.split([':', '@', '/']).collect();
    let (password, server) = (parts[4], parts[6]);
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let settings = format!(
        "[databases]\npostgres = host=127.0.0.1 port={server} user=lorebook password={password}\n[pgbouncer]\n\
         listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n\
         pool_mode = transaction\ndefault_pool_size = 1\n"
    );
    std::fs::write(cluster.file("pooler.ini"), settings).unwrap();
    // It refuses to run as root.
    let start = r#"PATH=$PATH:/usr/sbin; [ "$(id -u)" != 0 ] || set -- -u nobody "$@"; exec pgbouncer "$@""#;
    let mut command = Command::new("sh");
    let mut pooler = Pooler(
        command.args(["-c", start, "sh"]).arg(cluster.file("pooler.ini")).stderr(Stdio::null()).spawn().unwrap(),
    );
    while TcpStream::connect(("127.0.0.1", port)).is_err() {
        assert!(pooler.0.try_wait().unwrap().is_none(), "PgBouncer did not start");
        std::thread::sleep(Duration::from_millis(20));
    }

    std::thread::scope(|threads| {
        for schema in ["one", "two"] {
            threads.spawn(move || {
                let url = format!("postgres://lorebook@127.0.0.1:{port}/postgres?pooler=transaction&schema={schema}");
                let shop = Sandbox::on(None).with("LOREBOOK_DATABASE", &url);
                let notes = ["kiln", "glaze", "clay"].map(|word| format!("{word} of {schema}"));
                for note in &notes {
                    shop.remember(note, "");
                }
                assert_eq!(shop.listed("content"), notes);
                assert_eq!(shop.recall("glaze"), [notes[1].clone()]);
            });
        }
    });
}
