loadbay storage mb gs://erp
loadbay mk erp
