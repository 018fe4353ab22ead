use std::collections::BTreeSet;
use std::io::{self, Read};

use loadbay_schema::Reason;
use loadbay_store::{Object, ObjectQuery, Store};

use crate::fixture::{Fixture, START, read};

fn with_bucket(fixture: &Fixture) -> Store {
    let store = fixture.open();
    store.write(|commit| commit.create_bucket("p", "b", "US", "")).unwrap();
    store
}

fn put(store: &Store, name: &str, text: &str) -> Object {
    let mut upload = store.start_upload().unwrap();
    upload.append(&mut text.as_bytes()).unwrap();
    upload.into_object("b", name, |_| Ok("attributes".into())).unwrap()
}

#[test]
fn an_object_is_described_and_its_name_is_no_path() {
    let fixture = Fixture::new();
    let object = put(&with_bucket(&fixture), "../../x", "123456789");
    // The check value of CRC-32C.
    assert_eq!((object.size, object.crc32c, object.created), (9, 0xE306_9283, START));
    // From md5sum.
    assert_eq!(u128::from_be_bytes(object.md5), 0x25f9e794323b453885f5181f1b624d0b);
    assert_eq!(object.attributes, "attributes");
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
    let mut upload = store.start_upload().unwrap();
    upload.append(&mut b"new".chain(Broken)).unwrap_err();
    assert_eq!((upload.size(), read(&upload.path())), (3, "new".into()));
    drop(upload);
    assert_eq!(store.open_object("b", "o").unwrap().0, old);
    assert_eq!(fixture.count("objects"), 1);
}

#[test]
fn an_idle_upload_keeps_its_own_file_and_no_other() {
    let fixture = Fixture::new();
    let store = with_bucket(&fixture);
    put(&store, "o", "old");
    let upload = store.start_upload().unwrap();
    fixture.open().write(|commit| commit.delete_object("b", "o")).unwrap();
    assert_eq!((fixture.count("objects"), upload.path().exists()), (1, true));
}

#[test]
fn buckets_are_unique_across_projects_and_go_only_when_empty() {
    let fixture = Fixture::new();
    let store = with_bucket(&fixture);
    let again = store.write(|commit| commit.create_bucket("other", "b", "US", ""));
    assert_eq!(again.unwrap_err().reason, Reason::Duplicate);

    put(&store, "o", "");
    let drop = || store.write(|commit| commit.drop_bucket("b"));
    assert_eq!(drop().unwrap_err().reason, Reason::ResourceInUse);
    store.write(|commit| commit.delete_object("b", "o")).unwrap();
    drop().unwrap();
    let upload = store.start_upload().unwrap().into_object("b", "o", |_| Ok(String::new()));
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
    for round in 0..200 {
        let (prefix, delimiter) = (text(2), text(2));
        let (mut objects, mut prefixes) = (Vec::new(), BTreeSet::new());
        for name in names.iter().filter(|name| name.starts_with(&prefix)) {
            match name[prefix.len()..].find(&delimiter).filter(|_| !delimiter.is_empty()) {
                Some(at) => drop(prefixes.insert(&name[..prefix.len() + at + delimiter.len()])),
                None => objects.push(name),
            }
        }
        let limit = [None, Some(1), Some(7)][round % 3];
        let mut query =
            ObjectQuery { prefix, delimiter: Some(delimiter), limit, ..Default::default() };
        let (mut found_objects, mut found_prefixes) = (Vec::new(), Vec::new());
        loop {
            let page = store.read(|catalog| catalog.objects("b", &query)).unwrap();
            assert!(limit.is_none_or(|limit| page.objects.len() + page.prefixes.len() <= limit));
            found_objects.extend(page.objects.into_iter().map(|object| object.name));
            found_prefixes.extend(page.prefixes);
            let Some(next) = page.next else { break };
            query.start = next;
        }
        assert_eq!(Vec::from_iter(&found_objects), objects);
        assert_eq!(found_prefixes, Vec::from_iter(prefixes));
    }
}
