//! Which commits get in the way of an edit.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::{iter, thread};

use loadbay_schema::{Error, TableFile};
use loadbay_store::{Store, TableEdit, Work};

use crate::fixture::{Fixture, append, contents, replace, schema, table, write_file};

/// Puts a file that holds `text` in the place of the first `removed` files, or appends it.
fn edit(work: &Work, removed: Option<usize>, text: &str) -> TableEdit {
    work.read(|catalog| {
        let table = catalog.table(&table("t"))?;
        let paths = catalog.table_files(&table)?.into_iter().map(|it| it.file.path);
        let file = write_file(work, text);
        let added = TableFile { file, positions: vec![Some(0)], partition: None };
        let mut edit = catalog.start_edit(table)?;
        edit.swap(removed.map(|count| paths.take(count).collect()), vec![added]);
        Ok(edit)
    })
    .unwrap()
}

fn apply(work: &Work, edit: &TableEdit) -> bool {
    work.commit(|commit| commit.apply(edit)?.then_some(()).ok_or_else(Error::cancelled)).is_ok()
}

fn other_edit(store: &Store, removed: Option<usize>) {
    let work = store.start_writing(None).unwrap();
    assert!(apply(&work, &edit(&work, removed, "other")));
}

#[track_caller]
fn check(removed: Option<usize>, meanwhile: impl FnOnce(&Store), expected: &[&str]) {
    let fixture = Fixture::new();
    let store = fixture.open();
    append(&store, "t", "old");
    let work = store.start_writing(None).unwrap();
    let edit = edit(&work, removed, "new");
    meanwhile(&store);
    assert_eq!(apply(&work, &edit), expected.contains(&"new"));
    assert_eq!(store.read(|catalog| contents(catalog, "t")).unwrap(), expected);
}

#[test]
fn appends_conflict_with_no_change_to_rows() {
    check(Some(1), |store| append(store, "t", "other"), &["other", "new"]);
    check(Some(1), |store| other_edit(store, None), &["other", "new"]);
    check(None, |store| other_edit(store, Some(1)), &["other", "new"]);
    check(None, |store| replace(store, "t", "other"), &["other", "new"]);
}

#[test]
fn the_later_of_two_mutations_fails_even_if_neither_removes_a_file() {
    check(Some(1), |store| other_edit(store, Some(1)), &["other"]);
    check(Some(0), |store| other_edit(store, Some(0)), &["old", "other"]);
    check(Some(0), |store| replace(store, "t", "other"), &["other"]);
}

#[test]
fn an_edit_fits_only_the_table_and_schema_that_it_saw() {
    let widen = |store: &Store| {
        store.write(|it| it.set_schema(&mut it.table(&table("t"))?, schema("a,b"))).unwrap();
    };
    check(None, widen, &["old"]);
    let recreate = |store: &Store| {
        store.write(|commit| commit.drop_table(commit.table(&table("t"))?)).unwrap();
        append(store, "t", "other");
    };
    check(None, recreate, &["other"]);
}

#[test]
fn one_at_a_time_has_the_turn() {
    let fixture = Fixture::new();
    let store = fixture.open();
    append(&store, "t", "old");
    let table = store.read(|catalog| catalog.table(&table("t"))).unwrap();
    let (locks, is_taken) = (fixture.count("locks"), AtomicBool::new(false));
    let take_turns = || {
        for _turn in iter::repeat_with(|| store.take_turn(&table).unwrap()).flatten().take(300) {
            assert!(!is_taken.swap(true, SeqCst));
            assert!(store.take_turn(&table).unwrap().is_none());
            is_taken.store(false, SeqCst);
        }
    };
    thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(take_turns))));
    assert_eq!(fixture.count("locks"), locks);
}
