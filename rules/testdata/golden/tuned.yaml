# Written by `go test ./rules -update`, with Secrets decoded and Patroni's JSON indented.
# A change to a pod template makes the members of existing clusters outdated.
---
apiVersion: v1
data:
  encoding: UTF8
  gate: Closed
  locale: en_US.UTF-8
  patroni.yaml: |
    scope: ledger-patroni
    kubernetes:
      namespace: default
      labels:
        pgsteady.io/cluster: ledger
        pgsteady.io/component: postgres
      scope_label: pgsteady.io/patroni-scope
      role_label: pgsteady.io/role
    log:
      deduplicate_heartbeat_logs: true
    restapi:
      listen: '*:8008'
      cafile: /pgsteady/secrets/ca.crt
      certfile: /pgsteady/secrets/tls.crt
      keyfile: /pgsteady/secrets/tls.key
      verify_client: optional
    ctl:
      cacert: /pgsteady/secrets/ca.crt
      certfile: /pgsteady/secrets/tls.crt
      keyfile: /pgsteady/secrets/tls.key
      insecure: true
    postgresql:
      listen: '*:5432'
      data_dir: /pgsteady/data/18
      pgpass: /tmp/pgpass
      use_unix_socket: true
      use_unix_socket_repl: true
      authentication:
        superuser:
          username: postgres
        replication:
          username: pgsteady_replication
          sslmode: verify-ca
          sslrootcert: /pgsteady/secrets/server-ca.crt
          sslcert: /pgsteady/secrets/tls.crt
          sslkey: /pgsteady/secrets/tls.key
        rewind:
          username: pgsteady_replication
          sslmode: verify-ca
          sslrootcert: /pgsteady/secrets/server-ca.crt
          sslcert: /pgsteady/secrets/tls.crt
          sslkey: /pgsteady/secrets/tls.key
      create_replica_methods:
        - clone
      clone:
        command: /pgsteady/bin/pgsteady member clone
      parameters:
        archive_mode: "on"
        archive_command: "true"
        ssl: "on"
        ssl_ca_file: /pgsteady/secrets/ca.crt
        ssl_cert_file: /pgsteady/secrets/server.crt
        ssl_key_file: /pgsteady/secrets/server.key
        unix_socket_directories: /run/postgresql
    watchdog:
      mode: "off"
  settings: '{"hba":["hostssl all all 10.0.0.0/8 scram-sha-256"],"parameters":{"effective_cache_size":"6144MB","huge_pages":"off","jit":"off","log_line_prefix":"%m
    [%p] %q%u@%d ","max_connections":"200","max_replication_slots":"70","max_slot_wal_keep_size":"25600MB","max_wal_senders":"70","random_page_cost":"1.1","shared_buffers":"2048MB","superuser_reserved_connections":"10","wal_receiver_timeout":"15s","wal_sender_timeout":"15s","work_mem":"8MB"},"memoryMegabytes":8192}'
kind: ConfigMap
metadata:
  annotations:
    pgsteady.io/resource: Postgres/ledger
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: ledger
  name: ledger-members
  namespace: default
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    config: |-
      {
        "ttl": 20,
        "loop_wait": 2,
        "retry_timeout": 5,
        "maximum_lag_on_failover": 1048576,
        "check_timeline": true,
        "failsafe_mode": true,
        "postgresql": {
          "use_pg_rewind": true,
          "use_slots": true,
          "parameters": {
            "effective_cache_size": "6144MB",
            "huge_pages": "off",
            "jit": "off",
            "log_line_prefix": "%m [%p] %q%u@%d ",
            "max_connections": "200",
            "max_replication_slots": "70",
            "max_slot_wal_keep_size": "25600MB",
            "max_wal_senders": "70",
            "random_page_cost": "1.1",
            "shared_buffers": "2048MB",
            "superuser_reserved_connections": "10",
            "wal_receiver_timeout": "15s",
            "wal_sender_timeout": "15s",
            "work_mem": "8MB"
          },
          "pg_hba": [
            "local all postgres peer",
            "local replication pgsteady_replication peer map=pgsteady",
            "local postgres pgsteady_monitor peer map=pgsteady",
            "hostssl all pgsteady all cert",
            "hostssl postgres pgsteady_pooler all cert",
            "hostssl replication,postgres pgsteady_replication all cert",
            "host all,replication pgsteady,pgsteady_monitor,pgsteady_pooler,pgsteady_replication all reject",
            "hostssl all all 10.0.0.0/8 scram-sha-256"
          ],
          "pg_ident": [
            "pgsteady postgres pgsteady_replication",
            "pgsteady postgres pgsteady_monitor"
          ]
        },
        "synchronous_mode": "quorum",
        "synchronous_node_count": 1,
        "synchronous_mode_strict": false
      }
    pgsteady.io/resource: Postgres/ledger
    pgsteady.io/settings: '{"hba":["hostssl all all 10.0.0.0/8 scram-sha-256"],"parameters":{"effective_cache_size":"6144MB","huge_pages":"off","jit":"off","log_line_prefix":"%m
      [%p] %q%u@%d ","max_connections":"200","max_replication_slots":"70","max_slot_wal_keep_size":"25600MB","max_wal_senders":"70","random_page_cost":"1.1","shared_buffers":"2048MB","superuser_reserved_connections":"10","wal_receiver_timeout":"15s","wal_sender_timeout":"15s","work_mem":"8MB"},"memoryMegabytes":8192}'
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: ledger
    pgsteady.io/component: postgres
    pgsteady.io/data: "true"
    pgsteady.io/patroni-scope: ledger-patroni
  name: ledger-patroni-config
  namespace: default
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    pgsteady.io/resource: Postgres/ledger
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: ledger
    pgsteady.io/component: postgres
    pgsteady.io/data: "true"
    pgsteady.io/patroni-scope: ledger-patroni
  name: ledger-patroni-failover
  namespace: default
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    pgsteady.io/resource: Postgres/ledger
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: ledger
    pgsteady.io/component: postgres
    pgsteady.io/data: "true"
    pgsteady.io/patroni-scope: ledger-patroni
  name: ledger-patroni-leader
  namespace: default
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    pgsteady.io/resource: Postgres/ledger
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: ledger
    pgsteady.io/component: postgres
    pgsteady.io/data: "true"
    pgsteady.io/patroni-scope: ledger-patroni
  name: ledger-patroni-sync
  namespace: default
---
apiVersion: v1
data:
  extensions: '{}'
  image: localhost/pgsteady-postgres:18
  version: "18"
kind: ConfigMap
metadata:
  annotations:
    pgsteady.io/resource: Postgres/ledger
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: ledger
    pgsteady.io/data: "true"
  name: ledger-pins
  namespace: default
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    pgsteady.io/resource: Postgres/ledger
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: ledger
    pgsteady.io/component: postgres
    pgsteady.io/data: "true"
  name: pgsteady-ledger-0
  namespace: default
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 100Gi
  storageClassName: fast
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    pgsteady.io/resource: Postgres/ledger
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: ledger
    pgsteady.io/component: postgres
    pgsteady.io/data: "true"
  name: pgsteady-ledger-1
  namespace: default
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 100Gi
  storageClassName: fast
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  annotations:
    pgsteady.io/resource: Postgres/ledger
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: ledger
  name: ledger-members
  namespace: default
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      pgsteady.io/cluster: ledger
      pgsteady.io/component: postgres
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: pgsteady.io/v1
kind: PostgresDatabase
metadata:
  annotations:
    pgsteady.io/resource: Postgres/ledger
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: ledger
  name: ledger-ledger
  namespace: default
spec:
  deletionPolicy: Retain
  extensions:
  - name: pgcrypto
  name: ledger
  server:
    kind: Postgres
    name: ledger
---
apiVersion: pgsteady.io/v1
kind: PostgresRole
metadata:
  annotations:
    pgsteady.io/resource: Postgres/ledger
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: ledger
  name: ledger-auditor
  namespace: default
spec:
  access:
  - database: ledger
    level: Read
  connectionLimit: 5
  login: true
  name: auditor
  server:
    kind: Postgres
    name: ledger
---
apiVersion: pgsteady.io/v1
kind: PostgresRole
metadata:
  annotations:
    pgsteady.io/resource: Postgres/ledger
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: ledger
  name: ledger-ledger-app
  namespace: default
spec:
  access:
  - database: ledger
    level: Owner
  login: true
  name: ledger_app
  server:
    kind: Postgres
    name: ledger
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  annotations:
    pgsteady.io/resource: Postgres/ledger
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: ledger
  name: ledger-members
  namespace: default
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  - pods
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resourceNames:
  - ledger-members
  resources:
  - configmaps
  verbs:
  - get
- apiGroups:
  - ""
  resourceNames:
  - ledger-patroni-config
  - ledger-patroni-failover
  - ledger-patroni-leader
  - ledger-patroni-sync
  resources:
  - configmaps
  verbs:
  - get
  - patch
- apiGroups:
  - ""
  resourceNames:
  - ledger-0
  - ledger-1
  resources:
  - pods
  verbs:
  - get
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  annotations:
    pgsteady.io/resource: Postgres/ledger
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: ledger
  name: ledger-members
  namespace: default
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: ledger-members
subjects:
- kind: ServiceAccount
  name: ledger-members
  namespace: default
---
apiVersion: v1
data:
  ca.crt: GENERATED
  server-ca.crt: GENERATED
  server.crt: GENERATED
  server.key: GENERATED
  superuser-password: GENERATED
  tls.crt: GENERATED
  tls.key: GENERATED
kind: Secret
metadata:
  annotations:
    pgsteady.io/resource: Postgres/ledger
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: ledger
  name: ledger-members
  namespace: default
type: Opaque
---
apiVersion: v1
data:
  tls.crt: GENERATED
  tls.key: GENERATED
kind: Secret
metadata:
  annotations:
    pgsteady.io/resource: Postgres/ledger
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: ledger
    pgsteady.io/data: "true"
  name: ledger-members-ca
  namespace: default
type: Opaque
---
apiVersion: v1
data:
  ca.crt: GENERATED
  dbname: postgres
  host: ledger-rw.default.svc
  jdbc-uri: jdbc:postgresql://ledger-rw.default.svc:5432/postgres?sslmode=require&user=postgres&password=GENERATED
  password: GENERATED
  port: "5432"
  uri: postgresql://postgres:GENERATED@ledger-rw.default.svc:5432/postgres?sslmode=require
  username: postgres
  verified-jdbc-uri: jdbc:postgresql://ledger-rw.default.svc:5432/postgres?sslmode=verify-full&sslrootcert=/etc/pgsteady/ledger-superuser/ca.crt&user=postgres&password=GENERATED
  verified-uri: postgresql://postgres:GENERATED@ledger-rw.default.svc:5432/postgres?sslmode=verify-full&sslrootcert=/etc/pgsteady/ledger-superuser/ca.crt
kind: Secret
metadata:
  annotations:
    pgsteady.io/resource: Postgres/ledger
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: ledger
    pgsteady.io/data: "true"
  name: ledger-superuser
  namespace: default
type: Opaque
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    pgsteady.io/resource: Postgres/ledger
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: ledger
  name: ledger-members
  namespace: default
spec:
  clusterIP: None
  ports:
  - name: postgres
    port: 5432
    protocol: TCP
    targetPort: 5432
  publishNotReadyAddresses: true
  selector:
    pgsteady.io/cluster: ledger
    pgsteady.io/component: postgres
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    pgsteady.io/resource: Postgres/ledger
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: ledger
  name: ledger-ro
  namespace: default
spec:
  ports:
  - name: postgres
    port: 5432
    protocol: TCP
    targetPort: 5432
  selector:
    pgsteady.io/cluster: ledger
    pgsteady.io/component: postgres
    pgsteady.io/role: replica
  type: ClusterIP
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    example.com/internal: "true"
    pgsteady.io/resource: Postgres/ledger
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: ledger
  name: ledger-rw
  namespace: default
spec:
  loadBalancerSourceRanges:
  - 10.0.0.0/8
  ports:
  - name: postgres
    port: 5432
    protocol: TCP
    targetPort: 5432
  selector:
    pgsteady.io/cluster: ledger
    pgsteady.io/component: postgres
    pgsteady.io/role: primary
  type: LoadBalancer
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    pgsteady.io/resource: Postgres/ledger
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: ledger
  name: ledger-members
  namespace: default
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  annotations:
    pgsteady.io/pins: '{"extensions":"{}","image":"localhost/pgsteady-postgres:18","version":"18"}'
    pgsteady.io/resource: Postgres/ledger
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: ledger
  name: ledger
  namespace: default
spec:
  persistentVolumeClaimRetentionPolicy:
    whenDeleted: Retain
    whenScaled: Retain
  podManagementPolicy: Parallel
  replicas: 2
  selector:
    matchLabels:
      pgsteady.io/cluster: ledger
      pgsteady.io/component: postgres
  serviceName: ledger-members
  template:
    metadata:
      annotations:
        pgsteady.io/resource: Postgres/ledger
      labels:
        app.kubernetes.io/managed-by: pgsteady
        pgsteady.io/cluster: ledger
        pgsteady.io/component: postgres
        pgsteady.io/patroni-scope: ledger-patroni
    spec:
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - podAffinityTerm:
              labelSelector:
                matchLabels:
                  pgsteady.io/cluster: ledger
                  pgsteady.io/component: postgres
              topologyKey: kubernetes.io/hostname
            weight: 100
          - podAffinityTerm:
              labelSelector:
                matchLabels:
                  pgsteady.io/cluster: ledger
                  pgsteady.io/component: postgres
              topologyKey: topology.kubernetes.io/zone
            weight: 100
      containers:
      - command:
        - /pgsteady/bin/pgsteady
        - member
        - run
        env:
        - name: PGSTEADY_CLUSTER
          value: ledger
        - name: PGSTEADY_NAMESPACE
          valueFrom:
            fieldRef:
              fieldPath: metadata.namespace
        - name: PGSTEADY_POD
          valueFrom:
            fieldRef:
              fieldPath: metadata.name
        - name: PGSTEADY_POD_IP
          valueFrom:
            fieldRef:
              fieldPath: status.podIP
        - name: PGDATA
          value: /pgsteady/data/18
        - name: PGHOST
          value: /run/postgresql
        - name: PGUSER
          value: postgres
        - name: PATRONICTL_CONFIG_FILE
          value: /pgsteady/config/patroni.yaml
        - name: PGBACKREST_CONFIG
          value: /tmp/pgbackrest/pgbackrest.conf
        - name: PGBACKREST_STANZA
          value: pgsteady
        image: localhost/pgsteady-postgres:18
        livenessProbe:
          failureThreshold: 6
          httpGet:
            path: /livez
            port: 8009
          periodSeconds: 10
          timeoutSeconds: 5
        name: postgres
        ports:
        - containerPort: 5432
          name: postgres
          protocol: TCP
        - containerPort: 8008
          name: patroni
          protocol: TCP
        - containerPort: 8009
          name: pgsteady
          protocol: TCP
        readinessProbe:
          failureThreshold: 3
          httpGet:
            path: /readyz
            port: 8009
          periodSeconds: 2
          timeoutSeconds: 5
        resources:
          limits:
            memory: 8Gi
          requests:
            cpu: "2"
            memory: 8Gi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /pgsteady/data
          name: pgsteady
        - mountPath: /pgsteady/bin
          name: pgsteady-bin
        - mountPath: /pgsteady/config
          name: pgsteady-config
          readOnly: true
        - mountPath: /pgsteady/secrets
          name: pgsteady-secrets
          readOnly: true
        - mountPath: /pgsteady/backup
          name: pgsteady-backup
          readOnly: true
        - mountPath: /run/postgresql
          name: pgsteady-sockets
        - mountPath: /tmp
          name: pgsteady-tmp
        - mountPath: /dev/shm
          name: pgsteady-shm
        - mountPath: /etc/passwd
          name: pgsteady-bin
          readOnly: true
          subPath: passwd
      enableServiceLinks: false
      initContainers:
      - args:
        - member
        - install
        - /install
        image: localhost/pgsteady:dev
        name: pgsteady
        resources:
          limits:
            memory: 8Gi
          requests:
            cpu: "2"
            memory: 8Gi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /install
          name: pgsteady-bin
      securityContext:
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        runAsGroup: 999
        runAsNonRoot: true
        runAsUser: 999
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: ledger-members
      terminationGracePeriodSeconds: 120
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            pgsteady.io/cluster: ledger
            pgsteady.io/component: postgres
        maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: ScheduleAnyway
      volumes:
      - emptyDir: {}
        name: pgsteady-bin
      - configMap:
          name: ledger-members
        name: pgsteady-config
      - name: pgsteady-secrets
        secret:
          defaultMode: 288
          secretName: ledger-members
      - name: pgsteady-backup
        secret:
          defaultMode: 288
          optional: true
          secretName: ledger-members-backup
      - emptyDir: {}
        name: pgsteady-sockets
      - emptyDir: {}
        name: pgsteady-tmp
      - emptyDir:
          medium: Memory
        name: pgsteady-shm
  updateStrategy:
    type: OnDelete
  volumeClaimTemplates:
  - metadata:
      annotations:
        pgsteady.io/resource: Postgres/ledger
      labels:
        app.kubernetes.io/managed-by: pgsteady
        pgsteady.io/cluster: ledger
        pgsteady.io/data: "true"
      name: pgsteady
    spec:
      accessModes:
      - ReadWriteOnce
      resources:
        requests:
          storage: 100Gi
      storageClassName: fast
