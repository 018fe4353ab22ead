cp examples/export.csv .
loadbay storage mb gs://erp
loadbay mk erp
