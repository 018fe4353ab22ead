loadbay storage mb gs://hr-files
loadbay storage cp examples/employees.csv gs://hr-files/staff.csv
