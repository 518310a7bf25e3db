# An account for pgsteady plan, with the least rights that it needs. It is no part of the installation.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: pgsteady-plan
  namespace: pgsteady-system
---
# What it needs in each namespace that it plans. RBAC has no verb for a dry run; see the policy below.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pgsteady-plan
rules:
  # Only --delete needs delete.
  - apiGroups: [pgsteady.io]
    resources: [postgreses, postgresbackups, postgresdatabases, postgresroles]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [""]
    resources: [persistentvolumeclaims, services]
    verbs: &tried [get, list, create, patch]
  - apiGroups: [apps]
    resources: [deployments, statefulsets]
    verbs: *tried
  - apiGroups: [batch]
    resources: [jobs]
    verbs: *tried
  - apiGroups: [monitoring.coreos.com]
    resources: [podmonitors]
    verbs: *tried
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: *tried
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: *tried
  - apiGroups: [""]
    resources: [configmaps, secrets, serviceaccounts]
    verbs: [get, list]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [apps]
    resources: [controllerrevisions]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: pgsteady-plan
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: pgsteady-plan}
subjects:
  - {kind: ServiceAccount, name: pgsteady-plan, namespace: pgsteady-system}
---
# What it needs outside those namespaces.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pgsteady-plan-global
rules:
  - apiGroups: [pgsteady.io]
    resources: [postgresservers, postgresupdates]
    verbs: [get, create, patch, delete]
  # The roles of tenants, whose Secrets follow their server.
  - apiGroups: [pgsteady.io]
    resources: [postgresdatabases, postgresroles]
    verbs: [list]
  - apiGroups: [""]
    resources: [namespaces, nodes]
    verbs: [get]
  # A new cluster waits for its storage class, or for a volume that was made by hand.
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [get, list]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames:
      - postgreses.pgsteady.io
      - postgresdatabases.pgsteady.io
      - postgresroles.pgsteady.io
      - podmonitors.monitoring.coreos.com
      - postgresqls.acid.zalan.do
      - postgres.db.movetokube.com
      - postgresusers.db.movetokube.com
    verbs: [get]
  # To find the operator's namespace, and its settings there.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterrolebindings]
    verbs: [list]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [pgsteady-operator]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: pgsteady-plan-global
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: pgsteady-plan-global}
subjects:
  - {kind: ServiceAccount, name: pgsteady-plan, namespace: pgsteady-system}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: pgsteady-plan
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: ["*"]
        apiVersions: ["*"]
        resources: ["*"]
        operations: [CREATE, UPDATE, DELETE]
  matchConditions:
    - name: account
      expression: request.userInfo.username == 'system:serviceaccount:pgsteady-system:pgsteady-plan'
  validations:
    - expression: request.dryRun
      message: this account may send only dry runs
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: pgsteady-plan
spec:
  policyName: pgsteady-plan
  validationActions: [Deny]
