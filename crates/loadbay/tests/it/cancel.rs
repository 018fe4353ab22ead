use std::io::Write;
use std::process::Stdio;

use crate::harness::Sandbox;

#[test]
fn a_load_in_another_process_is_cancelled_and_leaves_nothing() {
    let sandbox = Sandbox::new();
    let mut load = sandbox.command("load d.t - n:INT64");
    let mut load = load.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut input = load.stdin.take().unwrap();
    input.write_all(b"1\n").unwrap();
    let id = loop {
        assert_eq!(load.try_wait().unwrap(), None);
        if let Some(id) = sandbox.json("ls -j")[0]["jobReference"]["jobId"].as_str() {
            break id.to_owned();
        }
    };
    sandbox.ok(&format!("cancel --nosync {id}")).says("to stop");
    drop(input);
    sandbox.ok(&format!("cancel {id}")).says("Cancelled");
    assert_eq!(load.wait().unwrap().code(), Some(1));
    sandbox.fails("show d").says("Not found");
    sandbox.fails("cancel unknown").says("Not found: Job local:unknown");
}
