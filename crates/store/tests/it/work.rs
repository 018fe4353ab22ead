use loadbay_schema::{Error, Reason, Result};
use loadbay_store::{Job, JobFilter, JobState};

use crate::fixture::*;

#[test]
fn work_sees_one_snapshot_and_keeps_its_files() {
    let fixture = Fixture::new();
    let (store, other) = (fixture.open(), fixture.open());
    append(&store, "t", "old");
    let query = store.start_reading(None).unwrap();

    append(&other, "u", "");
    replace(&other, "t", "new");
    other
        .write(|commit| commit.set_schema(&mut commit.table(&table("t"))?, schema("a,b")))
        .unwrap();
    other.write(|commit| commit.drop_dataset(&commit.dataset(&dataset())?, true)).unwrap();
    fixture.advance(2 * WEEK);
    fixture.open();

    assert_eq!(query.read(|catalog| contents(catalog, "t")).unwrap(), ["old"]);
    assert_eq!(query.read(|catalog| catalog.table(&table("t"))).unwrap().schema, schema("a"));
    assert_eq!(query.read(|catalog| contents(catalog, "u")).unwrap_err().reason, Reason::NotFound);
    drop(query);
    assert_eq!(fixture.count("tables"), 0);
}

#[test]
fn a_failed_commit_changes_nothing_and_its_files_go() {
    let fixture = Fixture::new();
    let store = fixture.open();
    let work = store.start_writing(job("j")).unwrap();
    let file = write_file(&work, "");
    let result: Result<()> = work.commit(|commit| {
        add_file(commit, "t", file)?;
        work.finish_in(commit, "succeeded")?;
        Err(Error::invalid("late"))
    });
    assert_eq!(result, Err(Error::invalid("late")));
    work.finish("failed").unwrap();

    assert_eq!(store.read(|catalog| catalog.datasets("p")).unwrap(), []);
    assert_eq!((fixture.count("tables"), fixture.count("locks")), (0, 1));
    let expected = Job { state: JobState::Done, record: "failed".into() };
    assert_eq!(store.find_job("p", "j"), Ok(Some(expected)));
}

#[test]
fn files_that_a_commit_leaves_out_go() {
    let fixture = Fixture::new();
    let store = fixture.open();
    let work = store.start_writing(None).unwrap();
    let [_, kept] = ["spare", "kept"].map(|text| write_file(&work, text));
    work.new_table_file();
    work.commit(|commit| add_file(commit, "t", kept)).unwrap();
    drop(work);
    assert_eq!(fixture.count("tables"), 1);
    assert_eq!(store.read(|catalog| contents(catalog, "t")).unwrap(), ["kept"]);
}

#[test]
fn jobs_are_listed_newest_first_and_their_names_are_single_use() {
    let fixture = Fixture::new();
    let store = fixture.open();
    store.start_reading(job("z")).unwrap().finish("first").unwrap();
    drop(store.start_reading(job("a")).unwrap());
    let _running = store.start_writing(job("m")).unwrap();

    let states = |limit| -> Vec<_> {
        store
            .jobs("p", JobFilter::default(), limit)
            .unwrap()
            .into_iter()
            .map(|job| job.state)
            .collect()
    };
    let interrupted = JobState::Interrupted { noticed: START };
    assert_eq!(states(u64::MAX), [JobState::Running, interrupted, JobState::Done]);
    assert_eq!(states(1), [JobState::Running]);
    assert_eq!(store.jobs("another", JobFilter::default(), 10).unwrap(), []);
    assert_eq!(store.start_writing(job("z")).err().unwrap().message, "Already Exists: Job p:z");
}

#[test]
fn work_that_reads_the_past_keeps_the_files_of_then() {
    let fixture = Fixture::new();
    let store = fixture.open();
    append(&store, "t", "old");
    fixture.advance(1);
    replace(&store, "t", "new");
    fixture.advance(WEEK - 1);
    let work = store.start_reading(None).unwrap();
    let as_of = |time| work.read_as_of(time, |catalog| contents(catalog, "t")).unwrap();
    assert_eq!(as_of(START - 1), None);
    assert_eq!(as_of(START).unwrap(), ["old"]);
    assert_eq!(as_of(START + 1).unwrap(), ["new"]);

    fixture.advance(HOUR);
    fixture.open();
    assert_eq!(fixture.count("tables"), 2);
    drop(work);
    assert_eq!(fixture.count("tables"), 1);
}
