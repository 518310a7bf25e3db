# Written by `go test ./rules -update`, with Secrets decoded and Patroni's JSON indented.
# A change to a pod template makes the members of existing clusters outdated.
---
apiVersion: v1
data:
  purpose: While PostgresRole billing-app owns this, deleting it drops what it stands
    for.
kind: ConfigMap
metadata:
  annotations:
    pgsteady.io/resource: PostgresRole/billing-app
  labels:
    app.kubernetes.io/managed-by: pgsteady
  name: billing-app.postgresrole
  namespace: default
---
apiVersion: v1
data:
  DSN: host=shop-rw.default.svc user=billing_app password=GENERATED dbname=billing
  ca.crt: GENERATED
  dbname: billing
  host: shop-rw.default.svc
  jdbc-uri: jdbc:postgresql://shop-rw.default.svc:5432/billing?sslmode=require&user=billing_app&password=GENERATED
  password: GENERATED
  port: "5432"
  uri: postgresql://billing_app:GENERATED@shop-rw.default.svc:5432/billing?sslmode=require
  username: billing_app
  verified-jdbc-uri: jdbc:postgresql://shop-rw.default.svc:5432/billing?sslmode=verify-full&sslrootcert=/etc/pgsteady/billing-app/ca.crt&user=billing_app&password=GENERATED
  verified-uri: postgresql://billing_app:GENERATED@shop-rw.default.svc:5432/billing?sslmode=verify-full&sslrootcert=/etc/pgsteady/billing-app/ca.crt
kind: Secret
metadata:
  annotations:
    pgsteady.io/resource: PostgresRole/billing-app
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/data: "true"
  name: billing-app
  namespace: default
type: Opaque
