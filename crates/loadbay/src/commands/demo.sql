-- A year of made-up orders takes the usual way: CSV in a bucket, a table, and a view of it.
CREATE SCHEMA shop OPTIONS (description = 'Made-up orders');

EXPORT DATA OPTIONS (uri = 'gs://demo/orders-*.csv', format = 'CSV', header = true) AS
SELECT
  order_id,
  TIMESTAMP_ADD(TIMESTAMP '2024-01-01', INTERVAL CAST(SQRT(order_id / 20001) * 366 * 86400 AS INT64) SECOND) AS placed,
  ['Berlin', 'Lagos', 'Lima', 'Osaka', 'Toronto'][CAST(FLOOR(POW(RAND(), 2) * 5) AS INT64)] AS city,
  ['Books', 'Games', 'Garden', 'Music'][CAST(FLOOR(RAND() * 4) AS INT64)] AS category,
  ROUND(5 + 200 * RAND() * RAND(), 2) AS amount,
  IF(RAND() < 0.3, NULL, CAST(CEIL(SQRT(RAND()) * 5) AS INT64)) AS rating
FROM UNNEST(GENERATE_ARRAY(1, 20000)) AS order_id;

LOAD DATA INTO shop.orders FROM FILES (format = 'CSV', uris = ['gs://demo/orders-*.csv']);

CREATE VIEW shop.monthly_sales AS
SELECT DATE_TRUNC(DATE(placed), MONTH) AS month, COUNT(*) AS orders, ROUND(SUM(amount), 2) AS sales
FROM shop.orders
GROUP BY month;

CREATE SCHEMA hr;

LOAD DATA INTO hr.staff FROM FILES (format = 'CSV', uris = ['gs://demo/employees.csv']);
