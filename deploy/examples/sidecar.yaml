apiVersion: pgsteady.io/v1
kind: Postgres
metadata:
  name: reports
spec:
  version: 18
  storage: {size: 5Gi}
  deletionPolicy: Delete
  sidecars:
    - name: agent
      image: registry.example/agent:1
      ports: [{name: http, containerPort: 9114}]
      env:
        - name: DATABASE_URL
          valueFrom:
            secretKeyRef: {name: reports-superuser, key: uri}
  podTemplate:
    metadata:
      labels: {team: reports}
    spec:
      tolerations: [{key: db, operator: Exists}]
      containers:
        - name: postgres
          env: [{name: TZ, value: Europe/Paris}]
          readinessProbe: {periodSeconds: 5}
