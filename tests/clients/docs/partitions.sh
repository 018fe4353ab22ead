printf 'day,store,amount\n2024-01-01,7,5\n2024-01-02,7,3\n' > sales.csv
head -n 2 sales.csv > corrected.csv
