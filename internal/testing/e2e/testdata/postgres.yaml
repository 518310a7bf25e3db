# A PostgreSQL with no operator, no Patroni and no TLS, whose configuration is outside its data.
apiVersion: v1
kind: Secret
metadata: {name: old-login}
stringData: {username: mover, password: "it's: a \\ secret"}
---
apiVersion: v1
kind: Service
metadata: {name: old}
spec:
  selector: {app: old}
  ports: [{port: 5432}]
---
apiVersion: v1
kind: Pod
metadata:
  name: old
  labels: {app: old}
spec:
  terminationGracePeriodSeconds: 0
  securityContext: {runAsNonRoot: true, runAsUser: 999, seccompProfile: {type: RuntimeDefault}}
  containers:
    - name: postgres
      image: localhost/pgsteady-postgres:17
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
      env:
        - {name: LANG, value: C.UTF-8}
        - {name: PGHOST, value: /tmp}
        - {name: PGDATA, value: /tmp/data}
      readinessProbe: {exec: {command: [pg_isready]}, periodSeconds: 2, timeoutSeconds: 10}
      command:
        - sh
        - -ec
        - |
          initdb --no-sync --auth=trust >/dev/null
          mv $PGDATA/postgresql.conf /tmp
          printf 'host all,replication all all scram-sha-256\nlocal all all trust\n' >/tmp/hba
          exec postgres --config_file=/tmp/postgresql.conf --hba_file=/tmp/hba --listen_addresses='*' -k /tmp
