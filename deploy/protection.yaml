# spec.deletionProtection. The API server enforces it, so it holds while the operator is down.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: pgsteady-protect-clusters
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [pgsteady.io], apiVersions: ["*"], resources: [postgreses], operations: [DELETE]}
  validations:
    - expression: "!oldObject.spec.?deletionProtection.orValue(false)"
      messageExpression: "'Postgres ' + oldObject.metadata.name + ' is protected; unset spec.deletionProtection first'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: pgsteady-protect-clusters
spec:
  policyName: pgsteady-protect-clusters
  validationActions: [Deny]
---
# It reads the clusters of the claim's namespace, since a label on the claim would need the operator.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: pgsteady-protect-claims
spec:
  paramKind: {apiVersion: pgsteady.io/v1, kind: Postgres}
  matchConstraints:
    objectSelector:
      matchLabels: {app.kubernetes.io/managed-by: pgsteady, pgsteady.io/component: postgres}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [persistentvolumeclaims], operations: [DELETE]}
  validations:
    - expression: >-
        params.metadata.name != oldObject.metadata.labels[?'pgsteady.io/cluster'].orValue('') ||
        !params.spec.?deletionProtection.orValue(false)
      messageExpression: "'it holds data of Postgres ' + params.metadata.name + ', which is protected; unset spec.deletionProtection first'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: pgsteady-protect-claims
spec:
  policyName: pgsteady-protect-claims
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
  validationActions: [Deny]
