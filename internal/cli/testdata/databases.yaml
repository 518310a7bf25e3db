apiVersion: pgsteady.io/v1
kind: Postgres
metadata: {name: shop}
spec:
  version: 17
  storage: {size: 1Gi}
  databases: [{name: orders, extensions: [{name: pgcrypto}]}, {name: Old Orders, deletionPolicy: Delete}]
  roles:
    - {name: a_b, access: [{database: orders, level: Owner}], password: {secretKeyRef: {name: chosen}}}
    - {name: a-b, login: false, parameters: {jit: false, random_page_cost: 1.1}}
---
apiVersion: pgsteady.io/v1
kind: PostgresDatabase
metadata: {name: billing, namespace: billing}
spec:
  server: {kind: PostgresServer, name: production}
  name: Billing
  owner: accounting
  schemas: [invoices]
  extensions: [{name: pg_trgm, schema: public}]
  adopt: true
  deletionPolicy: Delete
---
apiVersion: pgsteady.io/v1
kind: PostgresRole
metadata: {name: billing-app, namespace: billing}
spec:
  server: {kind: PostgresServer, name: production}
  name: it's é@app
  access: [{database: Billing, level: Write}]
  attributes: [createdb]
  memberOf: [pg_monitor]
  connectionLimit: 50
  parameters: {statement_timeout: 30s}
  password: {secretKeyRef: {name: chosen}}
  secret:
    name: billing-db
    labels: {team: billing}
    annotations: {reload: "true"}
    templates:
      DSN: host={{.Host}} user={{.Username}} password={{.Password}} dbname={{.Database}}
      URL: postgres://{{.Username}}:{{.Password}}@{{.Host}}:{{.Port}}/{{.Database}}
  adopt: true
---
apiVersion: pgsteady.io/v1
kind: PostgresRole
metadata: {name: staff}
spec:
  server: {name: shop}
  login: false
