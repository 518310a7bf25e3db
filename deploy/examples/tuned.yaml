apiVersion: pgsteady.io/v1
kind: Postgres
metadata:
  name: ledger
spec:
  version: "18"
  instances: 2
  storage: {size: 100Gi, storageClassName: fast}
  resources:
    requests: {cpu: "2", memory: 8Gi}
    limits: {memory: 8Gi}
  parameters:
    max_connections: 200
    work_mem: 8MB
    jit: false
    random_page_cost: 1.1
  hba:
    - hostssl all all 10.0.0.0/8 scram-sha-256
  initdb: {locale: en_US.UTF-8}
  services:
    primary:
      type: LoadBalancer
      annotations: {example.com/internal: "true"}
      loadBalancerSourceRanges: [10.0.0.0/8]
  databases:
    - {name: ledger, extensions: [{name: pgcrypto}]}
  roles:
    - {name: ledger_app, access: [{database: ledger, level: Owner}]}
    - {name: auditor, access: [{database: ledger, level: Read}], connectionLimit: 5}
