apiVersion: v1
items:
- apiVersion: pgsteady.io/v1
  kind: Postgres
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"pgsteady.io/v1","kind":"Postgres","metadata":{"annotations":{},"name":"shop","namespace":"default"},"spec":{"instances":3,"storage":{"size":"1Gi"},"version":17}}
    creationTimestamp: "2026-01-31T12:00:00Z"
    generation: 2
    labels:
      app.kubernetes.io/instance: shop
    managedFields:
    - apiVersion: pgsteady.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:instances: {}
          f:version: {}
      manager: kubectl-client-side-apply
      operation: Update
      time: "2026-01-31T12:00:00Z"
    - apiVersion: pgsteady.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            k:{"type":"Ready"}: {}
      manager: pgsteady
      operation: Update
      subresource: status
      time: "2026-01-31T12:00:20Z"
    name: shop
    namespace: default
    resourceVersion: "4711"
    uid: 5d0f3c1e-7b52-4f0a-9c55-2a6a4c0e8b11
  spec:
    deletionPolicy: Retain
    hba:
    - hostssl all all all scram-sha-256
    initdb:
      encoding: UTF8
      locale: C.UTF-8
    instances: 3
    storage:
      size: 1Gi
    version: 17
  status:
    addedByANewerOperator: true
    conditions:
    - lastTransitionTime: "2026-01-31T12:00:20Z"
      message: all members are ready, and shop-0 is the primary
      observedGeneration: 2
      reason: Ready
      status: "True"
      type: Ready
    initialized: true
    observedGeneration: 2
    primary: shop-0
    readyInstances: 3
    storageSize: 1Gi
    version: 17
kind: List
metadata:
  resourceVersion: ""
