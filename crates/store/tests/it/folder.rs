use std::fs;

use loadbay_store::{Store, system_clock};

use crate::fixture::{Fixture, append, contents};

#[test]
fn a_newer_format_is_refused_even_by_an_open_store() {
    let fixture = Fixture::new();
    let store = fixture.open();
    fixture.sqlite().pragma_update(None, "user_version", 999).unwrap();
    for error in [fixture.try_open().err().unwrap(), store.write(|_| Ok(())).unwrap_err()] {
        assert!(error.message.starts_with("The data folder has format version 999"), "{error}");
    }
}

#[test]
fn the_catalog_is_in_wal_mode() {
    let fixture = Fixture::new();
    fixture.open();
    let mode = fixture.sqlite().pragma_query_value(None, "journal_mode", |row| row.get(0));
    assert_eq!(mode, Ok("wal".to_owned()));
}

#[test]
fn a_creation_that_was_cut_short_is_started_again() {
    let fixture = Fixture::new();
    fs::create_dir_all(fixture.path().join("tables")).unwrap();
    fs::write(fixture.path().join("catalog.new"), "half a catalog").unwrap();
    let store = fixture.open();
    append(&store, "t", "one");
    assert_eq!(store.read(|catalog| contents(catalog, "t")).unwrap(), ["one"]);
}

#[test]
fn a_damaged_catalog_is_reported_and_left_alone() {
    let fixture = Fixture::new();
    fixture.open();
    let path = fixture.path().join("catalog.sqlite");
    fs::write(&path, "x".repeat(4096)).unwrap();
    let error = fixture.try_open().err().unwrap();
    assert!(error.message.starts_with("Cannot use the data folder's catalog"), "{error}");
    assert_eq!(fs::read_to_string(&path).unwrap(), "x".repeat(4096));
}

#[test]
fn a_folder_can_be_moved() {
    let fixture = Fixture::new();
    append(&fixture.open(), "t", "one");
    let moved = fixture.path().with_file_name("moved");
    fs::rename(fixture.path(), &moved).unwrap();
    let store = Store::open(&moved, system_clock()).unwrap();
    assert_eq!(store.read(|catalog| contents(catalog, "t")).unwrap(), ["one"]);
}

#[cfg(unix)]
#[test]
fn a_folder_is_private_unless_it_holds_other_things() {
    use std::os::unix::fs::PermissionsExt;

    for (existing, expected) in [(None, 0o700), (Some(""), 0o700), (Some("photos"), 0o755)] {
        let fixture = Fixture::new();
        if let Some(inside) = existing {
            fs::create_dir_all(fixture.path().join(inside)).unwrap();
            fs::set_permissions(fixture.path(), fs::Permissions::from_mode(0o755)).unwrap();
        }
        let _store = fixture.open();
        let mode =
            |name| fixture.path().join(name).metadata().unwrap().permissions().mode() & 0o777;
        assert_eq!(mode(""), expected);
        assert_eq!(["tables", "objects", "locks"].map(mode), [0o700; 3]);
        assert_eq!(["catalog.sqlite", "catalog.sqlite-wal"].map(mode), [0o600; 2]);
    }
}
