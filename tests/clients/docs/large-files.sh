printf 'carrier,delay\nUA,2\nAA,NA\n' > flights.csv
gzip < flights.csv > flights-1.csv.gz
echo '[{"name": "carrier", "type": "STRING"}, {"name": "delay", "type": "INTEGER"}]' > schema.json
