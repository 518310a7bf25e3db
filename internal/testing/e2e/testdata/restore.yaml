# A restore by hand: a volume, pgBackRest, and a server that is ready once it has been promoted.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 16Gi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: restore}
spec:
  terminationGracePeriodSeconds: 0
  securityContext: {runAsNonRoot: true, runAsUser: 999, fsGroup: 999, seccompProfile: {type: RuntimeDefault}}
  volumes:
    - {name: data, persistentVolumeClaim: {claimName: data}}
    - {name: files, secret: {secretName: files}}
    - {name: keys, secret: {secretName: s3-keys}}
  containers:
    - name: postgres
      image: localhost/pgsteady-postgres:17
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
      volumeMounts: [{name: data, mountPath: /data}, {name: files, mountPath: /files}, {name: keys, mountPath: /keys}]
      env: [{name: PGHOST, value: /tmp}]
      readinessProbe: {exec: {command: [psql, target_session_attrs=primary, -c, SELECT]}, periodSeconds: 1, timeoutSeconds: 10}
      command:
        - sh
        - -ec
        - |
          pgbackrest --config=/files/pgbackrest.conf --stanza=pgsteady --pg1-path=/data/17 --repo1-storage-ca-file=/keys/ca.crt --process-max=4 restore
          exec postgres -D /data/17 --ssl=off --archive_mode=off -k /tmp --hba_file=/data/17/pg_hba.conf --ident_file=/data/17/pg_ident.conf
