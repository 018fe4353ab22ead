loadbay load hr.staff examples/employees.csv
