//! Each test here runs itself again in child processes, which take the other role.

use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::{env, thread};

use loadbay_schema::DatasetRef;
use loadbay_store::{Job, JobState, Store};

use crate::fixture::*;

const CHILD_FOLDER: &str = "LOADBAY_TEST_CHILD_FOLDER";

fn spawn_self(fixture: &Fixture) -> Child {
    Command::new(env::current_exe().unwrap())
        .args([thread::current().name().unwrap(), "--exact"])
        .env(CHILD_FOLDER, fixture.path())
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

fn open(folder: impl AsRef<Path>) -> Store {
    Store::open(folder.as_ref(), Arc::new(|| START)).unwrap()
}

fn wait_for_end_of_input() {
    io::read_to_string(io::stdin()).unwrap();
}

#[test]
fn many_processes_create_and_fill_one_folder_at_once() {
    const PROCESSES: usize = 6;
    const THREADS: usize = 2;
    const APPENDS: usize = 5;

    if let Some(folder) = env::var_os(CHILD_FOLDER) {
        wait_for_end_of_input();
        return thread::scope(|scope| {
            for _ in 0..THREADS {
                scope.spawn(|| (0..APPENDS).for_each(|_| append(&open(&folder), "t", "row")));
            }
        });
    }
    let fixture = Fixture::new();
    let mut children: Vec<_> = (0..PROCESSES).map(|_| spawn_self(&fixture)).collect();
    children.iter_mut().for_each(|child| drop(child.stdin.take()));
    for mut child in children {
        assert!(child.wait().unwrap().success());
    }
    let rows = fixture.open().read(|catalog| contents(catalog, "t")).unwrap();
    assert_eq!(rows, ["row"; PROCESSES * THREADS * APPENDS]);
    assert_eq!(fixture.count("tables"), rows.len());
}

#[test]
fn work_is_left_alone_while_its_process_lives_and_recovered_once_it_is_killed() {
    if let Some(folder) = env::var_os(CHILD_FOLDER) {
        let store = open(folder);
        let committed = store.start_writing(job("committed")).unwrap();
        let file = write_file(&committed, "kept");
        committed
            .commit(|commit| add_file(commit, "t", file).and(committed.finish_in(commit, "done")))
            .unwrap();
        let unfinished = store.start_writing(job("unfinished")).unwrap();
        write_file(&unfinished, "orphan");
        let name = DatasetRef::new("p", "scratch");
        let _scratch = store.start_scratch(&name, "US").unwrap();
        let (columns, file) = (schema("a"), write_file(&committed, "temporary"));
        committed
            .commit(|commit| {
                let dataset = commit.dataset(&name)?;
                let mut table =
                    commit.create_table(&dataset, "t", &columns, &Default::default())?;
                commit.append(&mut table, &columns, &[file])
            })
            .unwrap();
        io::Write::write_all(&mut io::stderr(), b"ready\n").unwrap();
        return wait_for_end_of_input();
    }
    let fixture = Fixture::new();
    let mut child = spawn_self(&fixture);
    let ready = BufReader::new(child.stderr.take().unwrap()).lines().next();
    assert_eq!(ready.unwrap().unwrap(), "ready");

    let store = fixture.open();
    let find = |name| store.find_job("p", name).unwrap().unwrap();
    assert_eq!(find("unfinished").state, JobState::Running);
    assert_eq!(fixture.count("tables"), 3);

    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(find("unfinished").state, JobState::Interrupted { noticed: START });
    assert_eq!(find("committed"), Job { state: JobState::Done, record: "done".into() });
    assert_eq!(store.read(|catalog| contents(catalog, "t")).unwrap(), ["kept"]);
    assert_eq!((fixture.count("tables"), fixture.count("locks")), (1, 1));
    assert_eq!(store.read(|catalog| catalog.datasets("p")).unwrap().len(), 1);
}
