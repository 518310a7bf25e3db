apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - crds/pgsteady.io_postgresbackups.yaml
  - crds/pgsteady.io_postgresdatabases.yaml
  - crds/pgsteady.io_postgreses.yaml
  - crds/pgsteady.io_postgresroles.yaml
  - crds/pgsteady.io_postgresservers.yaml
  - crds/pgsteady.io_postgresupdates.yaml
  - operator.yaml
  - protection.yaml
  - rbac.yaml
labels:
  - pairs:
      app.kubernetes.io/name: pgsteady
