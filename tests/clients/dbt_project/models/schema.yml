models:
  - name: big_orders
    description: Orders of 10 or more
    columns:
      - name: customer
        description: Who ordered
        data_tests:
          - relationships: { arguments: { to: ref('customers'), field: customer } }
  - name: customers
    config: { contract: { enforced: true } }
    columns:
      - name: customer
        data_type: string
        constraints: [{ type: not_null }, { type: primary_key, warn_unenforced: false }]
        data_tests: [unique, not_null]
      - name: spent
        data_type: float64
