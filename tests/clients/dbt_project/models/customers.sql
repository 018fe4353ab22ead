{{ config(materialized='table', cluster_by='customer', hours_to_expiration=12, labels={'team': 'sales'}) }}

select customer, sum(amount) as spent from {{ ref('orders') }} group by customer
