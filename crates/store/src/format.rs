//! The folder's format version, and the migrations that lead to it.

use loadbay_schema::{Error, Reason, Result};
use rusqlite::{Connection, TransactionBehavior};

use crate::database::failed;

/// Migration `n` turns format `n - 1` into format `n`. Once released, a migration never changes.
const MIGRATIONS: &[&str] = &[include_str!("migrations/1.sql"), include_str!("migrations/2.sql")];

/// Brings a catalog, new or old, to the current format.
pub(crate) fn migrate(connection: &mut Connection) -> Result<()> {
    apply(connection, MIGRATIONS)
}

/// Refuses a catalog that a later Loadbay has migrated, as it can while we have it open.
pub(crate) fn check(connection: &Connection) -> Result<()> {
    pending(connection, MIGRATIONS).map(drop)
}

fn apply(connection: &mut Connection, migrations: &[&str]) -> Result<()> {
    if pending(connection, migrations)?.is_empty() {
        return Ok(());
    }
    let transaction =
        connection.transaction_with_behavior(TransactionBehavior::Immediate).map_err(failed)?;
    // Another process may have been first.
    for migration in pending(&transaction, migrations)? {
        transaction.execute_batch(migration).map_err(failed)?;
    }
    transaction.pragma_update(None, "user_version", migrations.len()).map_err(failed)?;
    transaction.commit().map_err(failed)
}

fn pending<'a>(connection: &Connection, migrations: &'a [&'a str]) -> Result<&'a [&'a str]> {
    let version: usize = connection
        .prepare_cached("PRAGMA user_version")
        .and_then(|mut statement| statement.query_row([], |row| row.get(0)))
        .map_err(failed)?;
    migrations.get(version..).ok_or_else(|| {
        let message = format!(
            "The data folder has format version {version}, but this Loadbay reads versions up to \
             {}. Use a newer Loadbay.",
            migrations.len()
        );
        Error::new(Reason::BackendError, message)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pending_migrations_run_once_and_all_or_none() {
        let mut connection = Connection::open_in_memory().unwrap();
        let steps = ["CREATE TABLE t (n)", "INSERT INTO t VALUES (1)", "nonsense"];
        let rows = |connection: &Connection| -> i64 {
            connection.query_row("SELECT count(*) FROM t", [], |row| row.get(0)).unwrap()
        };
        apply(&mut connection, &steps[..1]).unwrap();
        apply(&mut connection, &steps).unwrap_err();
        assert_eq!(rows(&connection), 0);
        apply(&mut connection, &steps[..2]).unwrap();
        apply(&mut connection, &steps[..2]).unwrap();
        assert_eq!(rows(&connection), 1);
    }
}
