cut -d , -f 1,2,4 examples/employees.csv > staff.csv
echo '[{"name": "id", "type": "INTEGER"}, {"name": "name", "type": "STRING"}]' > schema.json
loadbay storage mb gs://hr-files
gzip < staff.csv | loadbay storage cp - gs://hr-files/2024/staff.csv.gz
