# Three members of Patroni with no operator, and with pgsteady's timings.
apiVersion: v1
kind: ServiceAccount
metadata: {name: plain}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: plain}
rules:
  - {apiGroups: [""], resources: [pods, configmaps], verbs: [get, list, watch, create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: plain}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: plain}
subjects: [{kind: ServiceAccount, name: plain}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: files}
data:
  patroni.yaml: |
    scope: plain
    kubernetes: {labels: {app: plain}, scope_label: scope, role_label: role}
    restapi: {listen: "0.0.0.0:8008"}
    bootstrap:
      dcs: {ttl: 20, loop_wait: 2, retry_timeout: 5, failsafe_mode: true, synchronous_mode: quorum, postgresql: {use_pg_rewind: true}}
      initdb: [data-checksums, {encoding: UTF8}]
    postgresql:
      listen: "0.0.0.0:5432"
      data_dir: /data/postgres
      pgpass: /tmp/pgpass
      parameters: {unix_socket_directories: /tmp}
      pg_hba: [local all all trust, host all all all scram-sha-256, host replication standby all scram-sha-256]
      authentication:
        superuser: {username: postgres, password: plain}
        replication: {username: standby, password: plain}
---
apiVersion: v1
kind: Service
metadata: {name: plain}
spec:
  selector: {app: plain, role: primary}
  ports: [{port: 5432}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: plain}
spec:
  replicas: 3
  podManagementPolicy: Parallel
  updateStrategy: {type: OnDelete}
  selector:
    matchLabels: {app: plain}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  template:
    metadata:
      labels: {app: plain, scope: plain}
    spec:
      serviceAccountName: plain
      securityContext: {runAsNonRoot: true, runAsUser: 999, fsGroup: 999, fsGroupChangePolicy: OnRootMismatch, seccompProfile: {type: RuntimeDefault}}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: plain}}}
      volumes:
        - {name: files, configMap: {name: files}}
      containers:
        - name: postgres
          image: localhost/pgsteady-postgres:17
          command: [patroni, /files/patroni.yaml]
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          readinessProbe: {httpGet: {path: /readiness, port: 8008}, periodSeconds: 2}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: files, mountPath: /files}
          env:
            - {name: PATRONICTL_CONFIG_FILE, value: /files/patroni.yaml}
            - {name: PATRONI_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: PATRONI_KUBERNETES_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: ADDRESS, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: PATRONI_POSTGRESQL_CONNECT_ADDRESS, value: "$(ADDRESS):5432"}
            - {name: PATRONI_RESTAPI_CONNECT_ADDRESS, value: "$(ADDRESS):8008"}
