# Provokes each message that docs/errors.md quotes.
set +e
loadbay load -q hr.staff examples/employees.csv
loadbay storage mb gs://hr-files
loadbay storage cp examples/employees.csv gs://hr-files

# Loads the bytes $1, and prints the job too, which has BigQuery's words.
load() { printf "$1" | loadbay load --format=json "${@:2}"; }

load '1\n' d.t - a:INT64,b:INT64
load '1,2,3\n' d.t - a:INT64,b:INT64
load '1,x\n' d.t - a:INT64,b:INT64
load '1,31.01.2024\n' d.t - a:INT64,b:DATE
load '1,1.234\n' d.t - 'a:INT64,b:NUMERIC(5,2)'
load '1,"a\n' d.t - a:INT64,b
load '1,"a"b\n' d.t - a:INT64,b
load '1,a\0b\n' d.t - a:INT64,b
load '1,caf\351\n' d.t - a:INT64,b
load '1,\n' d.t - a:INT64,b:STRING:REQUIRED
load '1,\n' --null_marker=NA d.t - a:INT64,b:INT64
load '{"a": 1, "c": 2}\n' --source_format=NEWLINE_DELIMITED_JSON d.t - a:INT64
load 'b,a\n1,2\n' d.t - a:INT64,b:INT64
load '' d.t -
load '1,2\n' hr.staff - employee_id:INT64,pay:INT64
load 'x\n' hr.staff - employee_id:STRING
load 'a.b,c\n1,2\n' --exact --autodetect d.t -
gzip < examples/employees.csv | head -c 60 | loadbay load d.t -
loadbay load d.t gs://hr-files/staff.csv
loadbay load --write_disposition=WRITE_EMPTY hr.staff examples/employees.csv
loadbay load --job_id=once d.a examples/employees.csv
loadbay load --job_id=once d.b examples/employees.csv
loadbay rm -f hr

loadbay query 'SELECT FROM hr.staff'
loadbay query 'SELECT nme FROM hr.staff'
loadbay query 'SELECT * FROM staff'
loadbay query 'SELECT * FROM hr.Staff'
loadbay query --location=EU 'SELECT * FROM hr.staff'
loadbay query "SELECT * FROM hr.staff WHERE employee_id = '1'"
loadbay query 'SELECT CAST(name AS INT64) FROM hr.staff'
loadbay query 'SELECT 1 / 0'
loadbay query 'SELECT ST_GEOGPOINT(1, 2)'
loadbay query 'DELETE hr.staff'
loadbay query 'UPDATE hr.staff SET employee_id = n FROM UNNEST([1, 2]) AS n WHERE TRUE'
loadbay query 'CREATE TABLE hr.days (day DATE) PARTITION BY day OPTIONS (require_partition_filter = TRUE); SELECT * FROM hr.days'
loadbay query --query_memory=64MB 'SELECT ARRAY_AGG(REPEAT("x", 1000 + n - n)) FROM UNNEST(GENERATE_ARRAY(1, 200000)) AS n'
loadbay mk --external_table_definition='a:INT64@CSV=gs://hr-files/employees.csv' hr.live
loadbay query 'SELECT * FROM hr.live'

origin=http://127.0.0.1:9050
project=$origin/bigquery/v2/projects/local
curl $project/datasets -H 'Host: warehouse'
curl $project/queries -d '{"query": "SELECT 1", "useLegacySql": true}'
curl $project/jobs -d '{"configuration": {"load": {"copyFilesOnly": true}}}'
loadbay serve --port "${origin##*:}"
