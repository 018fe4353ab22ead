loadbay load hr.staff examples/employees.csv
loadbay load air.flights examples/employees.csv
loadbay storage mb gs://air
