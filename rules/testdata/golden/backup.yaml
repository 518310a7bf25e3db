# Written by `go test ./rules -update`, with Secrets decoded and Patroni's JSON indented.
# A change to a pod template makes the members of existing clusters outdated.
---
apiVersion: v1
data:
  encoding: UTF8
  gate: Closed
  locale: C.UTF-8
  origin: GENERATED
  patroni.yaml: |
    scope: vault-patroni
    kubernetes:
      namespace: default
      labels:
        pgsteady.io/cluster: vault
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
        archive_command: pgbackrest --config=/tmp/pgbackrest/archive.conf --stanza=pgsteady archive-push %p
        ssl: "on"
        ssl_ca_file: /pgsteady/secrets/ca.crt
        ssl_cert_file: /pgsteady/secrets/server.crt
        ssl_key_file: /pgsteady/secrets/server.key
        unix_socket_directories: /run/postgresql
    watchdog:
      mode: "off"
kind: ConfigMap
metadata:
  annotations:
    pgsteady.io/resource: Postgres/vault
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: vault
  name: vault-members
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
            "archive_timeout": "60s",
            "huge_pages": "off",
            "log_line_prefix": "%m [%p] %q%u@%d ",
            "max_replication_slots": "70",
            "max_slot_wal_keep_size": "2560MB",
            "max_wal_senders": "70",
            "superuser_reserved_connections": "10",
            "wal_receiver_timeout": "15s",
            "wal_sender_timeout": "15s"
          },
          "pg_hba": [
            "local all postgres peer",
            "local replication pgsteady_replication peer map=pgsteady",
            "local postgres pgsteady_monitor peer map=pgsteady",
            "hostssl all pgsteady all cert",
            "hostssl postgres pgsteady_pooler all cert",
            "hostssl replication,postgres pgsteady_replication all cert",
            "host all,replication pgsteady,pgsteady_monitor,pgsteady_pooler,pgsteady_replication all reject",
            "hostssl all all all scram-sha-256"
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
    pgsteady.io/resource: Postgres/vault
    pgsteady.io/settings: '{"hba":["hostssl all all all scram-sha-256"],"parameters":{"archive_timeout":"60s","huge_pages":"off","log_line_prefix":"%m
      [%p] %q%u@%d ","max_replication_slots":"70","max_slot_wal_keep_size":"2560MB","max_wal_senders":"70","superuser_reserved_connections":"10","wal_receiver_timeout":"15s","wal_sender_timeout":"15s"},"memoryMegabytes":0}'
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: vault
    pgsteady.io/component: postgres
    pgsteady.io/data: "true"
    pgsteady.io/patroni-scope: vault-patroni
  name: vault-patroni-config
  namespace: default
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    pgsteady.io/resource: Postgres/vault
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: vault
    pgsteady.io/component: postgres
    pgsteady.io/data: "true"
    pgsteady.io/patroni-scope: vault-patroni
  name: vault-patroni-failover
  namespace: default
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    pgsteady.io/resource: Postgres/vault
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: vault
    pgsteady.io/component: postgres
    pgsteady.io/data: "true"
    pgsteady.io/patroni-scope: vault-patroni
  name: vault-patroni-leader
  namespace: default
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    pgsteady.io/resource: Postgres/vault
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: vault
    pgsteady.io/component: postgres
    pgsteady.io/data: "true"
    pgsteady.io/patroni-scope: vault-patroni
  name: vault-patroni-sync
  namespace: default
---
apiVersion: v1
data:
  backup: '{"repository":{"s3":{"bucket":"backups","endpoint":"s3.example","path":"/vault","region":"us-east-1","secretName":"s3-keys"}}}'
  extensions: '{}'
  image: localhost/pgsteady-postgres:18
  version: "18"
kind: ConfigMap
metadata:
  annotations:
    pgsteady.io/resource: Postgres/vault
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: vault
    pgsteady.io/data: "true"
  name: vault-pins
  namespace: default
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    pgsteady.io/resource: Postgres/vault
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: vault
    pgsteady.io/component: postgres
    pgsteady.io/data: "true"
  name: pgsteady-vault-0
  namespace: default
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 10Gi
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    pgsteady.io/resource: Postgres/vault
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: vault
    pgsteady.io/component: postgres
    pgsteady.io/data: "true"
  name: pgsteady-vault-1
  namespace: default
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 10Gi
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  annotations:
    pgsteady.io/resource: Postgres/vault
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: vault
  name: vault-members
  namespace: default
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      pgsteady.io/cluster: vault
      pgsteady.io/component: postgres
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  annotations:
    pgsteady.io/resource: Postgres/vault
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: vault
  name: vault-members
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
  - vault-members
  resources:
  - configmaps
  verbs:
  - get
- apiGroups:
  - ""
  resourceNames:
  - vault-patroni-config
  - vault-patroni-failover
  - vault-patroni-leader
  - vault-patroni-sync
  resources:
  - configmaps
  verbs:
  - get
  - patch
- apiGroups:
  - ""
  resourceNames:
  - vault-0
  - vault-1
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
    pgsteady.io/resource: Postgres/vault
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: vault
  name: vault-members
  namespace: default
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: vault-members
subjects:
- kind: ServiceAccount
  name: vault-members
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
    pgsteady.io/resource: Postgres/vault
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: vault
  name: vault-members
  namespace: default
type: Opaque
---
apiVersion: v1
data:
  backups.json: GENERATED
  origin.json: GENERATED
kind: Secret
metadata:
  annotations:
    pgsteady.io/resource: Postgres/vault
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: vault
  name: vault-members-backup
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
    pgsteady.io/resource: Postgres/vault
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: vault
    pgsteady.io/data: "true"
  name: vault-members-ca
  namespace: default
type: Opaque
---
apiVersion: v1
data:
  ca.crt: GENERATED
  dbname: postgres
  host: vault-rw.default.svc
  jdbc-uri: jdbc:postgresql://vault-rw.default.svc:5432/postgres?sslmode=require&user=postgres&password=GENERATED
  password: GENERATED
  port: "5432"
  uri: postgresql://postgres:GENERATED@vault-rw.default.svc:5432/postgres?sslmode=require
  username: postgres
  verified-jdbc-uri: jdbc:postgresql://vault-rw.default.svc:5432/postgres?sslmode=verify-full&sslrootcert=/etc/pgsteady/vault-superuser/ca.crt&user=postgres&password=GENERATED
  verified-uri: postgresql://postgres:GENERATED@vault-rw.default.svc:5432/postgres?sslmode=verify-full&sslrootcert=/etc/pgsteady/vault-superuser/ca.crt
kind: Secret
metadata:
  annotations:
    pgsteady.io/resource: Postgres/vault
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: vault
    pgsteady.io/data: "true"
  name: vault-superuser
  namespace: default
type: Opaque
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    pgsteady.io/resource: Postgres/vault
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: vault
  name: vault-members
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
    pgsteady.io/cluster: vault
    pgsteady.io/component: postgres
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    pgsteady.io/resource: Postgres/vault
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: vault
  name: vault-ro
  namespace: default
spec:
  ports:
  - name: postgres
    port: 5432
    protocol: TCP
    targetPort: 5432
  selector:
    pgsteady.io/cluster: vault
    pgsteady.io/component: postgres
    pgsteady.io/role: replica
  type: ClusterIP
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    pgsteady.io/resource: Postgres/vault
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: vault
  name: vault-rw
  namespace: default
spec:
  ports:
  - name: postgres
    port: 5432
    protocol: TCP
    targetPort: 5432
  selector:
    pgsteady.io/cluster: vault
    pgsteady.io/component: postgres
    pgsteady.io/role: primary
  type: ClusterIP
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    pgsteady.io/resource: Postgres/vault
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: vault
  name: vault-members
  namespace: default
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  annotations:
    pgsteady.io/pins: '{"backup":"{\"repository\":{\"s3\":{\"bucket\":\"backups\",\"endpoint\":\"s3.example\",\"path\":\"/vault\",\"region\":\"us-east-1\",\"secretName\":\"s3-keys\"}}}","extensions":"{}","image":"localhost/pgsteady-postgres:18","version":"18"}'
    pgsteady.io/resource: Postgres/vault
  labels:
    app.kubernetes.io/managed-by: pgsteady
    pgsteady.io/cluster: vault
  name: vault
  namespace: default
spec:
  persistentVolumeClaimRetentionPolicy:
    whenDeleted: Retain
    whenScaled: Retain
  podManagementPolicy: Parallel
  replicas: 2
  selector:
    matchLabels:
      pgsteady.io/cluster: vault
      pgsteady.io/component: postgres
  serviceName: vault-members
  template:
    metadata:
      annotations:
        pgsteady.io/resource: Postgres/vault
      labels:
        app.kubernetes.io/managed-by: pgsteady
        pgsteady.io/cluster: vault
        pgsteady.io/component: postgres
        pgsteady.io/patroni-scope: vault-patroni
    spec:
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - podAffinityTerm:
              labelSelector:
                matchLabels:
                  pgsteady.io/cluster: vault
                  pgsteady.io/component: postgres
              topologyKey: kubernetes.io/hostname
            weight: 100
          - podAffinityTerm:
              labelSelector:
                matchLabels:
                  pgsteady.io/cluster: vault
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
          value: vault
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
      serviceAccountName: vault-members
      terminationGracePeriodSeconds: 120
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            pgsteady.io/cluster: vault
            pgsteady.io/component: postgres
        maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: ScheduleAnyway
      volumes:
      - emptyDir: {}
        name: pgsteady-bin
      - configMap:
          name: vault-members
        name: pgsteady-config
      - name: pgsteady-secrets
        secret:
          defaultMode: 288
          secretName: vault-members
      - name: pgsteady-backup
        secret:
          defaultMode: 288
          optional: true
          secretName: vault-members-backup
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
        pgsteady.io/resource: Postgres/vault
      labels:
        app.kubernetes.io/managed-by: pgsteady
        pgsteady.io/cluster: vault
        pgsteady.io/data: "true"
      name: pgsteady
    spec:
      accessModes:
      - ReadWriteOnce
      resources:
        requests:
          storage: 10Gi
