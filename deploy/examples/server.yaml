apiVersion: pgsteady.io/v1
kind: PostgresServer
metadata:
  name: production
spec:
  host: db.example
  adminSecret: {namespace: pgsteady-system, name: production-admin}
  installation: prod-eu
  tenants:
    - namespaceSelector: {matchLabels: {team: shop}}
