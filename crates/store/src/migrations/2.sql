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

-- A file that merges others takes the place of the first. NULL stands for the file's own id.
ALTER TABLE data_file ADD COLUMN position INTEGER;

CREATE TABLE schedule (
    id INTEGER PRIMARY KEY AUTOINCREMENT, -- names the lock file
    project TEXT NOT NULL,
    name TEXT NOT NULL UNIQUE,
    definition TEXT NOT NULL,
    next_run INTEGER, -- the first run time that has no run yet
    watched_bucket TEXT,
    seen_generation INTEGER NOT NULL DEFAULT 0 -- the objects up to this have been looked at
) STRICT;
CREATE INDEX object_by_generation ON object (bucket, begin_snapshot);

CREATE TABLE schedule_run (
    id INTEGER PRIMARY KEY AUTOINCREMENT, -- orders a schedule's runs
    schedule_id INTEGER NOT NULL REFERENCES schedule,
    due INTEGER, -- NULL once it has ended
    record TEXT NOT NULL
) STRICT;
CREATE INDEX schedule_run_by_schedule ON schedule_run (schedule_id);
CREATE INDEX open_schedule_run ON schedule_run (schedule_id) WHERE due IS NOT NULL;

-- Written in the commit that adds the object's rows, and swept with the object.
CREATE TABLE loaded_object (
    bucket TEXT NOT NULL,
    name TEXT NOT NULL,
    generation INTEGER NOT NULL,
    schedule_id INTEGER NOT NULL,
    PRIMARY KEY (bucket, name, generation, schedule_id)
) STRICT, WITHOUT ROWID;
