use std::collections::BTreeSet;
use std::io::{self, Read};

use loadbay_schema::Reason;
use loadbay_store::{Object, Store};

use crate::fixture::{Fixture, START, read};

fn with_bucket(fixture: &Fixture) -> Store {
    let store = fixture.open();
    store.write(|commit| commit.create_bucket("p", "b", "US")).unwrap();
    store
}

fn put(store: &Store, name: &str, text: &str) -> Object {
    store.write_object("b", name, Some("text/csv"), &mut text.as_bytes()).unwrap()
}

#[test]
fn an_object_is_described_and_its_name_is_no_path() {
    let fixture = Fixture::new();
    let object = put(&with_bucket(&fixture), "../../x", "123456789");
    // The check value of CRC-32C.
    assert_eq!((object.size, object.crc32c, object.created), (9, 0xE306_9283, START));
    assert_eq!(object.content_type.as_deref(), Some("text/csv"));
    assert_eq!(object.path.parent().unwrap(), fixture.path().join("objects"));
}

#[test]
fn replacing_an_object_frees_the_old_content_but_not_from_under_a_reader() {
    let fixture = Fixture::new();
    let store = with_bucket(&fixture);
    let old = put(&store, "o", "old");
    let (_, opened) = store.open_object("b", "o").unwrap();
    let load = store.start_writing(None).unwrap();

    let new = put(&fixture.open(), "o", "new");
    assert!(new.generation > old.generation);
    assert_eq!(read(&load.read(|catalog| catalog.object("b", "o")).unwrap().path), "old");
    drop(load);
    assert_eq!(fixture.count("objects"), 1);
    assert_eq!(io::read_to_string(opened).unwrap(), "old");

    store.write(|commit| commit.delete_object("b", "o")).unwrap();
    assert_eq!(fixture.count("objects"), 0);
}

#[test]
fn an_upload_that_breaks_leaves_the_old_object() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("cable cut"))
        }
    }

    let fixture = Fixture::new();
    let store = with_bucket(&fixture);
    let old = put(&store, "o", "old");
    let error = store.write_object("b", "o", None, &mut b"new".chain(Broken)).unwrap_err();
    assert_eq!(error.message, "Cannot store gs://b/o: cable cut");
    assert_eq!(store.open_object("b", "o").unwrap().0, old);
    assert_eq!(fixture.count("objects"), 1);
}

#[test]
fn buckets_are_unique_across_projects_and_go_only_when_empty() {
    let fixture = Fixture::new();
    let store = with_bucket(&fixture);
    let again = store.write(|commit| commit.create_bucket("other", "b", "US"));
    assert_eq!(again.unwrap_err().reason, Reason::Duplicate);

    put(&store, "o", "");
    let drop = || store.write(|commit| commit.drop_bucket("b"));
    assert_eq!(drop().unwrap_err().reason, Reason::ResourceInUse);
    store.write(|commit| commit.delete_object("b", "o")).unwrap();
    drop().unwrap();
    let upload = store.write_object("b", "o", None, &mut io::empty());
    assert_eq!(upload.unwrap_err().reason, Reason::NotFound);
}

#[test]
fn listings_agree_with_a_filter_over_all_names() {
    let mut random = fastrand::Rng::with_seed(7);
    let alphabet = ['a', '/', '0', '%', '\0', 'é', char::MAX];
    let mut text = |longest| -> String {
        (0..random.usize(0..=longest)).map(|_| random.choice(alphabet).unwrap()).collect()
    };
    let fixture = Fixture::new();
    let store = with_bucket(&fixture);
    let names: BTreeSet<_> = (0..80).map(|_| text(4)).collect();
    for name in &names {
        put(&store, name, "");
    }
    for _ in 0..200 {
        let (prefix, delimiter) = (text(2), text(2));
        let (mut objects, mut prefixes) = (Vec::new(), BTreeSet::new());
        for name in names.iter().filter(|name| name.starts_with(&prefix)) {
            match name[prefix.len()..].find(&delimiter).filter(|_| !delimiter.is_empty()) {
                Some(at) => drop(prefixes.insert(&name[..prefix.len() + at + delimiter.len()])),
                None => objects.push(name),
            }
        }
        let found = store.read(|catalog| catalog.objects("b", &prefix, Some(&delimiter))).unwrap();
        assert_eq!(Vec::from_iter(found.objects.iter().map(|object| &object.name)), objects);
        assert_eq!(found.prefixes, Vec::from_iter(prefixes));
    }
}
