use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};

use serde_json::json;

use crate::harness::{Run, Sandbox};

struct Demo {
    process: Child,
    origin: String,
}

impl Demo {
    /// Its only programs are in the sandbox's `bin`, and its temporary folder is `tmp`.
    fn start(sandbox: &Sandbox) -> Self {
        fs::create_dir(sandbox.path("tmp")).unwrap();
        let mut command = sandbox.command("demo");
        command.env("PATH", sandbox.path("bin")).env("TMPDIR", sandbox.path("tmp"));
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { process, origin: line.rsplit(' ').next().unwrap().into() }
    }
}

impl Drop for Demo {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

#[test]
fn the_demo_needs_no_browser_and_leaves_nothing_behind() {
    let sandbox = Sandbox::with_staff();
    sandbox.ok("query 'DELETE hr.staff WHERE employee_id > 1'");
    let mut demo = Demo::start(&sandbox);
    let sql = "SELECT SUM(orders) AS orders, (SELECT COUNT(*) FROM hr.staff) AS staff FROM shop.monthly_sales";
    let counts = sandbox.json(&format!("--api {} query '{sql}'", demo.origin));
    assert_eq!(counts, json!([{"orders": "20000", "staff": "3"}]));
    assert_eq!(fs::read_dir(sandbox.path("tmp")).unwrap().count(), 1);

    Run::of(Command::new("sh").arg("-c").arg(format!("kill -INT {}", demo.process.id())), 0);
    assert!(demo.process.wait().unwrap().success());
    assert_eq!(fs::read_dir(sandbox.path("tmp")).unwrap().count(), 0);
    assert_eq!(sandbox.rows("hr.staff"), "1,Ada,Engineering,2020-01-15\n");
    sandbox.fails("show shop").says("Not found");
}

#[test]
fn the_demo_opens_its_table_in_the_browser() {
    let sandbox = Sandbox::new();
    for opener in ["bin/xdg-open", "bin/open"] {
        sandbox.write(opener, "#!/bin/sh\necho \"$1\" > opened\n");
        fs::set_permissions(sandbox.path(opener), Permissions::from_mode(0o700)).unwrap();
    }
    // Reading a named pipe waits for its writer.
    Run::of(Command::new("mkfifo").arg(sandbox.path("opened")), 0);
    let demo = Demo::start(&sandbox);
    let page = format!("{}/#/table/local/shop/orders/preview\n", demo.origin);
    assert_eq!(sandbox.read("opened"), page);
}

#[test]
fn the_demo_cannot_be_pointed_at_a_warehouse() {
    let sandbox = Sandbox::new();
    for flag in ["--data_dir=mine", "--api=http://127.0.0.1:1", "--project_id=mine"] {
        sandbox.misused(&format!("demo --nobrowser {flag}")).says(flag.split('=').next().unwrap());
    }
    assert!(!sandbox.path("mine").exists());
}
