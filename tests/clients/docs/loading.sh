printf 'id,name\n1,Ada\n' > staff.csv
