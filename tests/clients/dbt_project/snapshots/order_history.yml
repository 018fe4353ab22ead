snapshots:
  - name: order_history
    relation: ref('orders')
    config: { unique_key: id, strategy: check, check_cols: [amount] }
