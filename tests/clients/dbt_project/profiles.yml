shop:
  target: local
  outputs:
    local:
      type: bigquery
      method: oauth-secrets
      token: any
      project: shop
      dataset: analytics
      api_endpoint: "{{ env_var('LOADBAY_ORIGIN') }}"
      threads: 4
