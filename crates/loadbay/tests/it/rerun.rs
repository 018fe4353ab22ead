use std::io::Write;
use std::process::Stdio;

use crate::harness::Sandbox;

#[test]
fn a_load_runs_once_under_its_id_unless_it_was_killed() {
    let (sandbox, line) = (Sandbox::new(), "load --job_id=daily d.t - n:INT64");
    let mut load = sandbox.command(line);
    let mut load = load.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    load.stdin.as_ref().unwrap().write_all(b"1\n").unwrap();
    while sandbox.json("ls -j")[0].is_null() {
        assert_eq!(load.try_wait().unwrap(), None);
    }
    load.kill().and_then(|()| load.wait()).unwrap();

    sandbox.write("t.csv", "2\n");
    let line = "load --job_id=daily d.t t.csv n:INT64";
    sandbox.ok(line).says("Loaded 1 row");
    sandbox.ok(line).says("daily_retry1 was started earlier");
    assert_eq!(sandbox.json("show d.t")["numRows"], "1");
    sandbox.fails(&format!("{line} --replace")).says("does other work");
}

#[test]
fn a_query_gives_its_rows_again() {
    let sandbox = Sandbox::new();
    for _ in 0..2 {
        assert_eq!(sandbox.json("query --job_id=q SELECT 7 AS n")[0]["n"], "7");
    }
}
