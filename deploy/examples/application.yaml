# A database and a login for an application, on the cluster of cluster.yaml.
# Its namespace needs the label team=shop, which that cluster admits as a tenant.
apiVersion: pgsteady.io/v1
kind: PostgresDatabase
metadata:
  name: billing
spec:
  server: {name: shop, namespace: default}
  schemas: [invoices]
  extensions: [{name: pg_trgm}]
---
apiVersion: pgsteady.io/v1
kind: PostgresRole
metadata:
  name: billing-app
spec:
  server: {name: shop, namespace: default}
  name: billing_app
  access: [{database: billing, level: Owner}]
  parameters: {statement_timeout: 30s}
  secret:
    templates:
      DSN: host={{.Host}} user={{.Username}} password={{.Password}} dbname={{.Database}}
