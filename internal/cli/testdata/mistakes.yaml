# Each line with a mistake says what must be told of it: the field, and a part of the message.
# "offline" is for render and plan, and "live" for plan alone. No other line may be named.
apiVersion: pgsteady.io/v1
kind: Postgres
metadata: {name: memory}
spec:
  version: 17
  storage: {size: 1Gi}
  resources:
    requests:
      cpu: 2 # offline spec.resources.requests.cpu: above the limit of 500m
      memory: 512m # offline spec.resources.requests.memory: did you mean 512Mi?
    limits:
      cpu: 500m
      memroy: 1Gi # offline spec.resources.limits.memroy: did you mean memory?
  sidecars:
    - name: agent
      image: agent:1
      resources:
        limits:
          cpu: 500M # offline spec.sidecars[0].resources.limits.cpu: did you mean 500m?
          memory: 256 # offline spec.sidecars[0].resources.limits.memory: is 256 bytes
  pooler:
    resources:
      requests: {memory: 1Gi} # offline spec.pooler.resources.requests.memory: above the limit of 64Mi
      limits: {memory: 64Mi}
---
apiVersion: pgsteady.io/v1
kind: Postgres
metadata: {name: parameters}
spec:
  version: 17
  storage: {size: 1Gi}
  resources: {limits: {memory: 1Gi}}
  parameters:
    shared_buffers: 8GB # offline spec.parameters.shared_buffers: does not fit in the memory limit of 1Gi
    max_conections: 200 # offline spec.parameters.max_conections: did you mean max_connections?
    no_such_thing_at_all: 1 # offline spec.parameters.no_such_thing_at_all: PostgreSQL 17 has no such parameter
    wal_keep_segments: 64 # offline spec.parameters.wal_keep_segments: did you mean wal_keep_size?
    old_snapshot_threshold: 1h # offline spec.parameters.old_snapshot_threshold: the last version with it was 16
    io_method: worker # offline spec.parameters.io_method: it comes with version 18
    checkpoint_completion_target: 1.5 # offline spec.parameters.checkpoint_completion_target: must be at most 1
    Work_Mem: 1kB # offline spec.parameters.Work_Mem: must be at least 64kB
    maintenance_work_mem: 256Mi # offline spec.parameters.maintenance_work_mem: did you mean 256MB?
    statement_timeout: 5m # offline spec.parameters.statement_timeout: did you mean 5min?
    default_statistics_target: 1kB # offline spec.parameters.default_statistics_target: a number with no unit
    jit: enabled # offline spec.parameters.jit: must be on or off
    log_statement: alll # offline spec.parameters.log_statement: did you mean all?
    block_size: 16384 # offline spec.parameters.block_size: cannot be set
    max_wal_size: 16MB # offline spec.parameters.max_wal_size: at least 32MB
    pg_stat_statements.track: everything # offline spec.parameters.pg_stat_statements.track: one of all, none, top
    shared_preload_libraries: pg_stat_statement # offline spec.parameters.shared_preload_libraries: did you mean pg_stat_statements?
    wal_level: minimal # offline spec.parameters.wal_level: must be replica or logical
    max_connections: 30
    superuser_reserved_connections: 30 # offline spec.parameters.superuser_reserved_connections: leaves none of the 30
    app.tenant: anything
  hba:
    - hostssl all all all scram-sha-256
    - hostssl all all 10.0.0.0/8 scram-sha256 # offline spec.hba[1]: did you mean scram-sha-256?
    - hostssl all all 10.0.0.0/88 reject # offline spec.hba[2]: from 0 to 32
    - hostssl all all 10.0.0.1 reject # offline spec.hba[3]: did you mean 10.0.0.1/32?
    - hostssl all all 10.0.0.0 255.0.0.0 reject
---
apiVersion: pgsteady.io/v1
kind: Postgres
metadata: {name: forms}
spec:
  version: 17.2 # offline spec.version: is 17.2, and must be a major version, 14 or later, such as 17; did you mean 17?
  instanses: 3 # offline spec.instanses: unknown field; did you mean instances?
  storage:
    size: 10GB # offline spec.storage.size: is 10GB, and must be a size of at least 1Mi, such as 10Gi; did you mean 10Gi?
    storageClass: fast # offline spec.storage.storageClass: did you mean storageClassName?
  replication:
    synchronous: true # offline spec.replication.synchronous: is true, and must be a whole number; did you mean 1?
    paused: true # offline spec.replication.paused: did you mean spec.paused?
  locale: C # offline spec.locale: did you mean spec.initdb.locale?
  deletionPolicy: delete # offline spec.deletionPolicy: must be Retain or Delete; did you mean Delete?
  hibernated: "false" # offline spec.hibernated: must be true or false; did you mean false?
  failover: {ttl: 5s} # offline spec.failover.ttl: from 20s to 1h
  resources:
    limits: {memory: 2GB} # offline spec.resources.limits.memory: did you mean 2Gi?
  sidecars:
    - name: agent
      image: agent:1
      args: --verbose # offline spec.sidecars[0].args: must be a list
      env:
        - {name: PORT, value: 80} # offline spec.sidecars[0].env[0].value: must be text; did you mean "80"?
  parameters:
    work_men: 8MB # offline spec.parameters.work_men: did you mean work_mem?
---
apiVersion: pgsteady.io/v1
kind: Postgres
metadata: {name: lists}
spec:
  version: 17
  storage: {size: 1Gi}
  replication: {synchronous: 2} # offline spec.replication.synchronous: takes 3 members; raise spec.instances
  initdb:
    locale: xx_YY.UTF-8 # offline spec.initdb.locale: the image has no locale
    encoding: UTF9 # offline spec.initdb.encoding: did you mean UTF8?
  backup:
    repository: {s3: {bucket: backups}}
    schedule:
      full: every sunday # offline spec.backup.schedule.full: is no schedule
      incremental: 0 0 30 2 * # offline spec.backup.schedule.incremental: no day matches it
  databases:
    - name: orders
      extensions:
        - name: pgcrypto
        - name: pg_trigm # offline spec.databases[orders].extensions[1].name: did you mean pg_trgm?
  roles:
    - name: app
      access:
        - database: order # live spec.roles[app].access[0].database: did you mean orders?
          level: Owner
      parameters:
        max_connections: 5 # offline spec.roles[app].parameters.max_connections: cannot be set for a role
    - name: postgres # offline spec.roles[postgres].name: reserved name
---
apiVersion: pgsteady.io/v1
kind: Postgres
metadata: {name: twice}
spec:
  version: 17
  storage:
    size: 1Gi
    storageClassName: fsat # live spec.storage.storageClassName: did you mean fast?
  parameters: {work_mem: 8MB}
  parameters: {jit: false} # offline spec.parameters: stands in line 128 too
---
apiVersion: pgsteady.io/v1
kind: Postgres
metadata: {name: ours}
spec:
  version: 17
  parameters: {archive_command: cp} # offline spec.parameters: archive_command is set by pgsteady
  storage: {size: 1Gi}
  backup:
    repository:
      s3:
        bucket: backups
        path: shop # offline spec.backup.repository.s3.path: did you mean /shop?
---
apiVersion: pgsteady.io/v1
kind: Postgres
metadata: {name: imageless}
spec: # offline spec.image: there is no default image for PostgreSQL 19
  version: 19
  storage: {size: 1Gi}
---
apiVersion: pgsteady.io/v1
kind: Postgres
metadata:
  name: 1st # offline metadata.name: must start with a letter
spec: {version: 17, storage: {size: 1Gi}}
---
apiVersion: pgsteady.io/v1
kind: Postgres
metadata: {name: sizeless}
spec:
  version: 17
  storage: {} # offline spec.storage.size: is missing
---
apiVersion: pgstedy.io/v1 # offline apiVersion: did you mean pgsteady.io/v1?
kind: Postgres
metadata: {name: group}
---
apiVersion: pgsteady.io/v1
kind: PostgresDatabse # offline kind: did you mean PostgresDatabase?
metadata: {name: kind}
---
apiVersion: pgsteady.io/v1
kind: Postgres
metadata: {name: early}
spec:
  version: 17
  storage: {size: 1Gi}
  source:
    backup:
      cluster: origin
      target:
        time: "2026-01-01T00:00:00Z" # live spec.source.backup.target.time: is before the first backup of origin; choose a time from 2026-03-01T12:05:00Z on
---
apiVersion: pgsteady.io/v1
kind: Postgres
metadata: {name: zoneless}
spec:
  version: 17
  storage: {size: 1Gi}
  source:
    backup:
      cluster: origin
      target:
        time: 2026-04-01 12:00 # offline spec.source.backup.target.time: such as 2026-01-31T12:00:00Z
---
apiVersion: pgsteady.io/v1
kind: Postgres
metadata: {name: keyless}
spec:
  version: 17
  storage: {size: 1Gi}
  backup:
    repository: # live spec.backup.repository: absent
      s3: {bucket: backups, secretName: absent}
---
apiVersion: pgsteady.io/v1
kind: Postgres
metadata: {name: origin}
spec:
  version: 17
  storage:
    size: 2Gi
    autoGrow: {limit: 100Mi} # offline spec.storage.autoGrow.limit: below the size of 2Gi
  backup: {repository: {s3: {bucket: backups}}}
---
apiVersion: pgsteady.io/v1
kind: Postgres
metadata: {name: good}
spec: {version: 17, storage: {size: 1Gi, storageClassName: fast}, resources: {requests: {cpu: 0.5}}}
---
apiVersion: pgsteady.io/v1
kind: PostgresDatabase
metadata: {name: maps}
spec:
  server: {name: good}
  extensions:
    - name: no_such_extension # offline spec.extensions[0].name: the image has no extension "no_such_extension"
    - name: uuid # offline spec.extensions[1].name: did you mean uuid-ossp?
---
apiVersion: pgsteady.io/v1
kind: PostgresDatabase
metadata: {name: german}
spec:
  server: {name: good}
  locale: xx_XX.UTF-8 # offline spec.locale: the image has no locale xx_XX.UTF-8
---
apiVersion: pgsteady.io/v1
kind: PostgresDatabase
metadata: {name: unseeded}
spec:
  server: {name: good}
  init: # live spec.init: seed.sql of ConfigMap absent
    - configMapKeyRef: {name: absent, key: seed.sql}
---
apiVersion: pgsteady.io/v1
kind: PostgresDatabase
metadata: {name: seeded}
spec:
  server: {name: good}
  init: # live spec.init: psql.sql of ConfigMap scripts, line 2
    - configMapKeyRef: {name: scripts, key: psql.sql}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: scripts}
data:
  psql.sql: |
    CREATE TABLE t ();
    \connect other
---
apiVersion: pgsteady.io/v1
kind: PostgresDatabase
metadata: {name: lost}
spec:
  server: {name: godo} # live spec.server.name: did you mean good?
---
apiVersion: pgsteady.io/v1
kind: PostgresRole
metadata: {name: reader}
spec:
  server: {name: good}
  access:
    - {database: maps, level: read} # offline spec.access[0].level: did you mean Read?
    - {database: sales, level: Read} # live spec.access[1].database: no PostgresDatabase of this namespace declares "sales"
  parameters:
    statment_timeout: 5s # offline spec.parameters.statment_timeout: did you mean statement_timeout?
  password:
    rotation: {every: 30 days} # offline spec.password.rotation.every: such as 12h or 30d
---
apiVersion: pgsteady.io/v1
kind: PostgresBackup
metadata: {name: nowhere}
spec:
  cluster: good # live spec.cluster: has no spec.backup
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fast}
provisioner: example.com/none
