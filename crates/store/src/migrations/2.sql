-- A view is a user_table whose options hold its query.

CREATE TABLE routine (
    dataset_id INTEGER NOT NULL REFERENCES dataset,
    name TEXT NOT NULL,
    definition TEXT NOT NULL,
    created INTEGER NOT NULL,
    modified INTEGER NOT NULL,
    PRIMARY KEY (dataset_id, name)
) STRICT, WITHOUT ROWID;

-- The last snapshot in which anything but a plain append changed the table's rows.
ALTER TABLE user_table ADD COLUMN mutated_snapshot INTEGER NOT NULL DEFAULT 0;

ALTER TABLE job ADD COLUMN parent TEXT; -- the name of the script's job that made this one
DROP INDEX job_by_project;
CREATE INDEX job_by_parent ON job (project, parent);

ALTER TABLE work ADD COLUMN scratch_dataset INTEGER; -- ends with the work
