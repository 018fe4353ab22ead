-- A view is a user_table whose options hold its query.

CREATE TABLE routine (
    dataset_id INTEGER NOT NULL REFERENCES dataset,
    name TEXT NOT NULL,
    definition TEXT NOT NULL,
    created INTEGER NOT NULL,
    modified INTEGER NOT NULL,
    PRIMARY KEY (dataset_id, name)
) STRICT, WITHOUT ROWID;
