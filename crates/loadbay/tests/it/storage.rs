//! `storage`: buckets, objects and copies.

use std::fs;

use crate::harness::{EMPLOYEES, Sandbox};

/// A bucket `files` in which each object holds its own name.
fn with_objects(names: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok("storage mb gs://files");
    for name in names {
        sandbox.piped(name, &format!("storage cp - gs://files/{name}"));
    }
    sandbox
}

#[track_caller]
fn listed(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let listing = sandbox.ok(&format!("storage ls {arguments}")).stdout;
    listing.lines().map(|uri| uri.trim_start_matches("gs://files/").into()).collect()
}

#[test]
fn buckets() {
    let sandbox = with_objects(&["a"]);
    sandbox.ok("storage mb -l EU gs://empty/").says("Created bucket gs://empty/");
    assert_eq!(sandbox.ok("storage ls").stdout, "gs://empty/\ngs://files/\n");
    assert_eq!(sandbox.json("storage ls")[0]["location"], "EU");
    sandbox.ok("storage ls gs://empty").says("is empty");
    sandbox.fails("storage mb gs://files");
    sandbox.fails("storage mb gs://Capitals");
    sandbox.misused("storage mb files").says("gs://");
    sandbox.misused("storage rb gs://files/a").says("names an object");
    sandbox.fails("storage rb gs://files").says("`loadbay storage rm -r gs://files/`");
    sandbox.ok("storage rb gs://empty");
    sandbox.ok("storage rm -r gs://files");
    sandbox.ok("storage ls").says("no buckets");
}

#[test]
fn ls_shows_one_level_unless_told_otherwise() {
    let sandbox = with_objects(&["a.csv", "in/b.csv", "in/deep/c.txt", "index"]);
    assert_eq!(listed(&sandbox, "gs://files"), ["a.csv", "in/", "index"]);
    assert_eq!(listed(&sandbox, "gs://files/in"), ["in/b.csv", "in/deep/"]);
    assert_eq!(listed(&sandbox, "-r gs://files/in"), ["in/b.csv", "in/deep/c.txt"]);
    assert_eq!(listed(&sandbox, "gs://files/*.csv"), ["a.csv", "in/b.csv"]);
    sandbox.ok("storage ls -l gs://files/a.csv").prints("5 B");
    assert_eq!(sandbox.json("storage ls gs://files/a.csv")[0]["size"], "5");
    sandbox.fails("storage ls gs://files/i").says("Not found");
}

#[test]
fn one_file_goes_up_across_and_down() {
    let sandbox = with_objects(&[]);
    sandbox.ok("storage cp employees.csv gs://files").says("to gs://files/employees.csv");
    sandbox.ok("storage cp gs://files/employees.csv gs://files/old/staff.csv");
    sandbox.write("renamed.csv", EMPLOYEES.repeat(2));
    sandbox.ok("storage cp gs://files/old/staff.csv renamed.csv");
    sandbox.ok("storage cp gs://files/old/staff.csv .");
    let printed = sandbox.ok("storage cp gs://files/old/staff.csv -").stdout;
    assert_eq!([sandbox.read("renamed.csv"), sandbox.read("staff.csv"), printed], [EMPLOYEES; 3]);
    assert_eq!(sandbox.ok("storage cat gs://files/*.csv").stdout, EMPLOYEES.repeat(2));
}

#[test]
fn folders_keep_their_shape() {
    let sandbox = with_objects(&[]);
    sandbox.write("in/a.csv", "a");
    sandbox.write("in/deep/b.csv", "b");
    sandbox.fails("storage cp in gs://files").says("`-r`");
    sandbox.ok("storage cp -r in/ gs://files/up").says("2 files");
    sandbox.ok("storage cp in/*.csv gs://files/glob");
    assert_eq!(
        listed(&sandbox, "-r gs://files"),
        ["glob/a.csv", "up/in/a.csv", "up/in/deep/b.csv"]
    );

    sandbox.fails("storage cp gs://files/up/in out").says("is a folder");
    sandbox.ok("storage cp -r gs://files/up/in out");
    sandbox.ok("storage cp gs://files/up/in/*.csv flat");
    assert_eq!([sandbox.read("out/in/deep/b.csv"), sandbox.read("flat/deep/b.csv")], ["b"; 2]);
}

#[test]
fn cp_refuses_mistakes_before_it_copies() {
    let sandbox = with_objects(&["one/a", "two/a"]);
    sandbox.fails("storage cp gs://files/one/a gs://files/two/a out/").says("More than one source");
    sandbox.fails("storage cp gs://files/one/a gs://files/none out/").says("Not found");
    sandbox.fails("storage cp none.csv gs://files").says("Cannot read none.csv");
    sandbox.fails("storage cp employees.csv gs://none").says("Not found");
    sandbox.misused("storage cp employees.csv out").says("must be a gs:// URI");
    sandbox.misused("storage cp - gs://files").says("no name");
    assert!(!sandbox.path("out").exists());
}

#[test]
fn a_download_stays_inside_its_folder() {
    for name in ["z/../../escaped", "/escaped", "z//escaped", "z/.."] {
        let sandbox = with_objects(&["a", name]);
        sandbox.fails("storage cp -r gs://files out").says("not a file name");
        assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 1, "{name}");
    }
}

#[cfg(unix)]
#[test]
fn a_download_follows_no_link_that_an_object_names() {
    let sandbox = with_objects(&["file", "link/employees.csv"]);
    fs::create_dir(sandbox.path("out")).unwrap();
    std::os::unix::fs::symlink("..", sandbox.path("out/link")).unwrap();
    std::os::unix::fs::symlink("../employees.csv", sandbox.path("out/file")).unwrap();
    sandbox.fails("storage cp -r gs://files out").says("is a link");
    sandbox.ok("storage cp gs://files/file out");
    assert_eq!([sandbox.read("out/file"), sandbox.read("employees.csv")], ["file", EMPLOYEES]);
}

#[test]
fn a_failed_download_leaves_no_partial_file() {
    let sandbox = with_objects(&["taken"]);
    sandbox.write("out/taken/by-a-folder", "");
    sandbox.fails("storage cp gs://files/taken out").says("Cannot write");
    assert_eq!(fs::read_dir(sandbox.path("out")).unwrap().count(), 1);
}

#[test]
fn rm_removes_exactly_what_is_named() {
    let sandbox = with_objects(&["a.csv", "a.csv.bak", "b.tmp", "in/c", "index"]);
    sandbox.fails("storage rm gs://files/a.csv gs://files/none").says("Not found");
    sandbox.fails("storage rm gs://files/in").says("is a folder");
    sandbox.ok("storage rm gs://files/a.csv gs://files/*.tmp gs://files/b.tmp").says("2 objects");
    sandbox.ok("storage rm -r gs://files/in").says("Removed gs://files/in/c");
    sandbox.ok("storage rm -f gs://files/none");
    assert_eq!(listed(&sandbox, "-r gs://files"), ["a.csv.bak", "index"]);
}
