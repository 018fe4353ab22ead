loadbay mk hr
loadbay storage mb gs://hr-files
loadbay storage mb gs://shop
loadbay storage cp examples/employees.csv gs://hr-files/staff-1.csv
printf 'item,amount\nnut,5\n' | loadbay storage cp - gs://shop/sales/day=2024-01-01/1.csv
