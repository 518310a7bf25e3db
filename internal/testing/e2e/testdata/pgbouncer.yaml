# PgBouncer in front of patroni.yaml, and a switchover as a careful person would script it.
apiVersion: v1
kind: ConfigMap
metadata: {name: bouncer}
data:
  pgbouncer.ini: |
    [databases]
    * = host=plain port=5432
    [pgbouncer]
    listen_addr = *
    listen_port = 5432
    unix_socket_dir =
    auth_type = scram-sha-256
    auth_file = /files/users
    admin_users = postgres
    pool_mode = transaction
    server_login_retry = 1
  users: '"postgres" "plain"'
  switchover: |
    export PGPASSWORD=plain PGUSER=postgres PGCONNECT_TIMEOUT=2
    psql -h bouncer -d pgbouncer -c PAUSE
    patronictl switchover --force
    until psql "host=plain target_session_attrs=primary" -c SELECT; do sleep 0.05; done
    psql -h bouncer -d pgbouncer -c RESUME
---
apiVersion: v1
kind: Service
metadata: {name: bouncer}
spec:
  selector: {app: bouncer}
  ports: [{port: 5432}]
---
apiVersion: v1
kind: Pod
metadata:
  name: bouncer
  labels: {app: bouncer}
spec:
  terminationGracePeriodSeconds: 0
  securityContext: {runAsNonRoot: true, runAsUser: 999, seccompProfile: {type: RuntimeDefault}}
  volumes:
    - {name: files, configMap: {name: bouncer}}
  containers:
    - name: pgbouncer
      image: localhost/pgsteady-postgres:17
      command: [pgbouncer, /files/pgbouncer.ini]
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
      volumeMounts: [{name: files, mountPath: /files}]
