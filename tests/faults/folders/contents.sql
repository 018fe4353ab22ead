CREATE SCHEMA kept OPTIONS (description = 'Kept for later versions');

CREATE TABLE kept.types (
  id INT64 NOT NULL, flag BOOL, ratio FLOAT64, price NUMERIC(10, 2), huge BIGNUMERIC,
  name STRING(20) OPTIONS (description = 'Who'), raw BYTES, day DATE, clock TIME, moment DATETIME,
  instant TIMESTAMP, span INTERVAL, period RANGE<DATE>, document JSON, place GEOGRAPHY,
  tags ARRAY<STRING>, home STRUCT<city STRING, floors ARRAY<INT64>>
);
INSERT kept.types VALUES (
  -9223372036854775808, TRUE, 0.1, 12345678.91,
  BIGNUMERIC '123456789012345678901234567890.00000000000000000000000000000000000001',
  'Zoë', b'\x00\xff', '9999-12-31', '23:59:59.999999', '0001-01-01 00:00:00',
  '1969-12-31 23:59:59.5 UTC', INTERVAL '1-2 3 4:5:6' YEAR TO SECOND,
  RANGE<DATE> '[2024-01-01, UNBOUNDED)', JSON '{"a":[1,null]}', NULL, ['x', ''], ('Oslo', [1, 2])
);
INSERT kept.types (id) VALUES (2);
LOAD DATA INTO kept.types (id INT64 NOT NULL, place GEOGRAPHY)
FROM FILES (format = 'CSV', uris = ['gs://kept/place.csv']);

CREATE TABLE kept.daily (day DATE, n INT64, old STRING, gone STRING) PARTITION BY day CLUSTER BY n;
INSERT kept.daily VALUES
  ('2024-01-01', 1, 'a', 'x'), ('2024-01-01', 2, 'b', 'x'), ('2024-01-02', 3, 'c', 'x'),
  (NULL, 4, 'd', 'x');
DELETE kept.daily WHERE n = 2;
ALTER TABLE kept.daily RENAME COLUMN old TO letter;
ALTER TABLE kept.daily DROP COLUMN gone;
ALTER TABLE kept.daily ADD COLUMN added INT64;
ALTER TABLE kept.daily ALTER COLUMN added SET DEFAULT 7;

CREATE TABLE kept.ranges PARTITION BY RANGE_BUCKET(n, GENERATE_ARRAY(0, 20, 10))
AS SELECT * FROM UNNEST([5, 15, 25]) n;

LOAD DATA INTO kept.loaded FROM FILES (format = 'CSV', uris = ['gs://kept/in/people.csv']);
CREATE TABLE kept.copied CLONE kept.loaded;
CREATE EXTERNAL TABLE kept.outside OPTIONS (format = 'CSV', uris = ['gs://kept/in/*.csv']);

CREATE FUNCTION kept.twice(n INT64) AS (2 * n);
CREATE PROCEDURE kept.add_day(n INT64) BEGIN INSERT kept.daily (day, n) VALUES ('2024-01-03', n); END;
CREATE VIEW kept.doubled AS SELECT kept.twice(SUM(n)) AS total FROM kept.daily;
