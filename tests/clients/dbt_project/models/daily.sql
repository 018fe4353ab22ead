{{ config(
    materialized='incremental',
    incremental_strategy='insert_overwrite',
    partition_by={'field': 'day', 'data_type': 'date'},
) }}

select day, sum(amount) as total
from {{ ref('orders') }}
{% if is_incremental() %} where day >= _dbt_max_partition {% endif %}
group by day
