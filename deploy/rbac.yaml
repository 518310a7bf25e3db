apiVersion: v1
kind: ServiceAccount
metadata:
  name: pgsteady
  namespace: pgsteady-system
---
# What the operator needs in each namespace that it serves.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pgsteady
rules:
  - apiGroups: [pgsteady.io]
    resources: [postgresbackups]
    verbs: [get, list, watch]
  - apiGroups: [pgsteady.io]
    resources: [postgreses/status, postgresbackups/status, postgresdatabases/status, postgresroles/status]
    verbs: [patch]
  # For owner references that block a foreground deletion.
  - apiGroups: [pgsteady.io]
    resources: [postgreses/finalizers, postgresdatabases/finalizers, postgresroles/finalizers]
    verbs: [update]
  - apiGroups: [""]
    resources: [configmaps, persistentvolumeclaims, secrets, serviceaccounts, services]
    verbs: &rendered [get, list, watch, create, patch, delete]
  - apiGroups: [pgsteady.io]
    resources: [postgreses, postgresdatabases, postgresroles]
    verbs: *rendered
  - apiGroups: [apps]
    resources: [deployments, statefulsets]
    verbs: *rendered
  - apiGroups: [batch]
    resources: [jobs]
    verbs: *rendered
  - apiGroups: [monitoring.coreos.com]
    resources: [podmonitors]
    verbs: *rendered
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: *rendered
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: *rendered
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    verbs: *rendered
  # To order and replace members, and to run them while they move to new volumes.
  - apiGroups: [""]
    resources: [pods]
    verbs: *rendered
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
  # Only Events say why a pod was refused, or a volume is not mounted.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  # For a takeover, since Zalando's Patroni can keep its configuration there.
  - apiGroups: [""]
    resources: [endpoints]
    verbs: [get, patch]
  # Only for --serve, and a takeover.
  - apiGroups: [acid.zalan.do]
    resources: [postgresqls]
    verbs: [get, list, watch, patch]
  - apiGroups: [acid.zalan.do]
    resources: [postgresqls/status]
    verbs: [patch]
  - apiGroups: [acid.zalan.do]
    resources: [postgresqls/finalizers]
    verbs: [update]
  - apiGroups: [db.movetokube.com]
    resources: [postgres]
    verbs: [get, list, watch, patch]
  # Only who may delete a user may give it an owner.
  - apiGroups: [db.movetokube.com]
    resources: [postgresusers]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [db.movetokube.com]
    resources: [postgres/status, postgresusers/status]
    verbs: [patch]
  - apiGroups: [db.movetokube.com]
    resources: [postgres/finalizers, postgresusers/finalizers]
    verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: pgsteady
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: pgsteady}
subjects:
  - {kind: ServiceAccount, name: pgsteady, namespace: pgsteady-system}
---
# What it needs outside namespaces, also when it serves only some.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pgsteady-global
rules:
  # A finalizer destroys nothing while the CRD itself is being deleted.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames:
      - postgreses.pgsteady.io
      - postgresdatabases.pgsteady.io
      - postgresroles.pgsteady.io
      - postgresqls.acid.zalan.do
      - postgres.db.movetokube.com
      - postgresusers.db.movetokube.com
    verbs: [get]
  # A PodMonitor is rendered as soon as that kind exists.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [podmonitors.monitoring.coreos.com]
    verbs: [list, watch]
  - apiGroups: [pgsteady.io]
    resources: [postgresservers, postgresupdates]
    verbs: [get, list, watch]
  - apiGroups: [pgsteady.io]
    resources: [postgresservers/status, postgresupdates/status]
    verbs: [patch]
  # A namespace's labels decide who is a tenant, and a node's cordon moves a primary.
  - apiGroups: [""]
    resources: [namespaces, nodes]
    verbs: [list, watch]
  # A class says whether its volumes can grow.
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [list, watch]
  # A volume that was made by hand needs no class.
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: pgsteady-global
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: pgsteady-global}
subjects:
  - {kind: ServiceAccount, name: pgsteady, namespace: pgsteady-system}
---
# Leader election, the operator's own pod, for its image, and the settings that it publishes for pgsteady plan.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: pgsteady
  namespace: pgsteady-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [pgsteady]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [pgsteady-operator]
    verbs: [get, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: pgsteady
  namespace: pgsteady-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: pgsteady}
subjects:
  - {kind: ServiceAccount, name: pgsteady, namespace: pgsteady-system}
