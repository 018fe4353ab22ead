echo 'SELECT * FROM hr.staff' > report.sql
