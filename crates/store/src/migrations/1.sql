-- Times are milliseconds since the Unix epoch. Paths are relative to the data folder.
--
-- A row with a begin_snapshot exists from that snapshot up to, but not in, its end_snapshot.
-- A row that has not ended has the largest integer there, so that one index range finds it.

CREATE TABLE snapshot (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time INTEGER NOT NULL
) STRICT;
CREATE INDEX snapshot_by_time ON snapshot (time);

CREATE TABLE dataset (
    id INTEGER PRIMARY KEY,
    project TEXT NOT NULL,
    name TEXT NOT NULL,
    location TEXT NOT NULL,
    options TEXT NOT NULL, -- JSON
    created INTEGER NOT NULL,
    modified INTEGER NOT NULL,
    begin_snapshot INTEGER NOT NULL,
    end_snapshot INTEGER NOT NULL DEFAULT 9223372036854775807
) STRICT;
CREATE UNIQUE INDEX dataset_by_name ON dataset (project, name, end_snapshot);

CREATE TABLE user_table (
    id INTEGER PRIMARY KEY,
    dataset_id INTEGER NOT NULL REFERENCES dataset,
    name TEXT NOT NULL,
    options TEXT NOT NULL, -- JSON
    expires INTEGER,
    transient INTEGER NOT NULL DEFAULT 0, -- swept as soon as it has ended
    last_column_id INTEGER NOT NULL DEFAULT 0,
    created INTEGER NOT NULL,
    modified INTEGER NOT NULL,
    begin_snapshot INTEGER NOT NULL,
    end_snapshot INTEGER NOT NULL DEFAULT 9223372036854775807
) STRICT;
CREATE UNIQUE INDEX user_table_by_name ON user_table (dataset_id, name, end_snapshot);
CREATE INDEX user_table_by_end ON user_table (end_snapshot, expires);
CREATE INDEX transient_table_by_end ON user_table (end_snapshot) WHERE transient;

CREATE TABLE table_schema (
    table_id INTEGER NOT NULL REFERENCES user_table,
    schema TEXT NOT NULL, -- JSON
    column_ids TEXT NOT NULL, -- JSON: an id for each of the schema's fields
    begin_snapshot INTEGER NOT NULL,
    end_snapshot INTEGER NOT NULL DEFAULT 9223372036854775807
) STRICT;
CREATE INDEX table_schema_by_table ON table_schema (table_id, end_snapshot);
CREATE INDEX table_schema_by_end ON table_schema (end_snapshot);

CREATE TABLE data_file (
    id INTEGER PRIMARY KEY, -- orders a table's files
    table_id INTEGER NOT NULL REFERENCES user_table,
    path TEXT NOT NULL,
    row_count INTEGER NOT NULL,
    logical_bytes INTEGER NOT NULL,
    file_bytes INTEGER NOT NULL,
    partition_id TEXT, -- as a decorator spells it; NULL unless the table is partitioned
    partition_end INTEGER, -- NULL unless it is a partition of time
    expires INTEGER,
    begin_snapshot INTEGER NOT NULL,
    end_snapshot INTEGER NOT NULL DEFAULT 9223372036854775807,
    columns TEXT NOT NULL -- JSON: the id and statistics of each column, in the file's order
) STRICT;
CREATE INDEX data_file_by_table ON data_file (table_id, end_snapshot);
CREATE INDEX data_file_by_end ON data_file (end_snapshot, expires);
CREATE UNIQUE INDEX data_file_by_path ON data_file (path);

CREATE TABLE bucket (
    name TEXT PRIMARY KEY,
    project TEXT NOT NULL,
    location TEXT NOT NULL,
    attributes TEXT NOT NULL,
    metageneration INTEGER NOT NULL DEFAULT 1,
    created INTEGER NOT NULL,
    updated INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE object (
    bucket TEXT NOT NULL,
    name TEXT NOT NULL,
    path TEXT NOT NULL,
    size INTEGER NOT NULL,
    crc32c INTEGER NOT NULL,
    md5 BLOB NOT NULL,
    attributes TEXT NOT NULL,
    metageneration INTEGER NOT NULL DEFAULT 1,
    created INTEGER NOT NULL,
    updated INTEGER NOT NULL,
    begin_snapshot INTEGER NOT NULL, -- also the object's generation
    end_snapshot INTEGER NOT NULL DEFAULT 9223372036854775807
) STRICT;
CREATE UNIQUE INDEX object_by_name ON object (bucket, name, end_snapshot);
CREATE INDEX object_by_end ON object (end_snapshot);
CREATE UNIQUE INDEX object_by_path ON object (path);

CREATE TABLE job (
    id INTEGER PRIMARY KEY, -- orders the history
    project TEXT NOT NULL,
    name TEXT NOT NULL,
    state TEXT NOT NULL, -- running, done, interrupted or deleted
    cancel_requested INTEGER NOT NULL DEFAULT 0,
    created INTEGER NOT NULL,
    ended INTEGER,
    record TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX job_by_name ON job (project, name);
CREATE INDEX job_by_project ON job (project);

CREATE TABLE small_result (
    name TEXT NOT NULL, -- project:dataset.table
    location TEXT NOT NULL,
    schema TEXT NOT NULL, -- JSON
    row_count INTEGER NOT NULL,
    created INTEGER NOT NULL,
    expires INTEGER NOT NULL,
    content BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX small_result_by_name ON small_result (name);
CREATE INDEX small_result_by_expiration ON small_result (expires);

CREATE TABLE work (
    id INTEGER PRIMARY KEY AUTOINCREMENT, -- names the lock file
    snapshot INTEGER, -- no file of this snapshot or a later one is swept; NULL if it reads none
    job_id INTEGER,
    file_prefix TEXT -- starts the name of each file that the work writes; NULL if it only reads
) STRICT;
