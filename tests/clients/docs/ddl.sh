loadbay storage mb gs://exports
printf 'placed|amount\n2024-01-01 09:00:00|5\n' | loadbay storage cp - gs://exports/orders-1.csv
