apiVersion: pgsteady.io/v1
kind: Postgres
metadata:
  name: shop
spec:
  version: 18
  instances: 3
  storage:
    size: 1Gi
  pooler:
    instances: 2
  monitoring:
    enabled: true
  tenants:
    - namespaceSelector: {matchLabels: {team: shop}}
