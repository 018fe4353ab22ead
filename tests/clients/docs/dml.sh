loadbay query "
    CREATE SCHEMA shop;
    CREATE TABLE shop.stock AS SELECT 'nut' AS item, 5 AS held;
    CREATE TABLE shop.arrivals AS SELECT 'bolt' AS item, 2 AS amount;
    CREATE TABLE shop.orders AS SELECT DATE '2023-12-31' AS day;
    CREATE TABLE shop.archive LIKE shop.orders"
