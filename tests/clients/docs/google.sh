loadbay load hr.staff examples/employees.csv
cp examples/employees.csv staff.csv
loadbay show --schema --format=json hr.staff > schema.json
loadbay storage mb gs://hr-files
loadbay storage cp staff.csv gs://hr-files/2024/staff.csv
