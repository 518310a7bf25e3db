apiVersion: pgsteady.io/v1
kind: Postgres
metadata:
  name: vault
spec:
  version: 18
  instances: 2
  storage: {size: 10Gi}
  backup:
    repository:
      s3: {bucket: backups, path: /vault, endpoint: s3.example, secretName: s3-keys}
    restoreIfPresent: true
---
apiVersion: pgsteady.io/v1
kind: PostgresBackup
metadata:
  name: before-migration
spec:
  cluster: vault
