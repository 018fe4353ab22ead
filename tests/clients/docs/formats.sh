echo '{"kind": "click"}' > events.json
gzip < events.json > events-1.jsonl.gz
echo '[{"name": "kind", "type": "STRING"}]' > schema.json
loadbay load hr.staff examples/employees.csv
loadbay extract hr.staff t.parquet
loadbay extract --use_avro_logical_types hr.staff t.avro
