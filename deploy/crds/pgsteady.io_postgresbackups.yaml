# Generated from api/v1 by `make generate`. DO NOT EDIT.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: postgresbackups.pgsteady.io
spec:
  group: pgsteady.io
  names:
    categories:
    - pgsteady
    kind: PostgresBackup
    listKind: PostgresBackupList
    plural: postgresbackups
    shortNames:
    - pgbackup
    singular: postgresbackup
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.cluster
      name: Cluster
      type: string
    - jsonPath: .spec.type
      name: Type
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Status
      type: string
    - jsonPath: .status.backup.label
      name: Label
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: PostgresBackup takes one backup of a cluster. Deleting it deletes
          no backup.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: The backup to take.
            properties:
              cluster:
                description: A Postgres in this namespace, which has spec.backup.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              keep:
                description: True exempts it from expiry, also once this resource
                  has gone. False lets it expire again.
                type: boolean
              type:
                default: full
                description: All data, the changes since the last full backup, or
                  those since the last of any type.
                enum:
                - full
                - differential
                - incremental
                type: string
            required:
            - cluster
            type: object
            x-kubernetes-validations:
            - message: cannot change, except for keep; create another PostgresBackup
              rule: self.cluster == oldSelf.cluster && self.type == oldSelf.type
          status:
            default: {}
            description: How far it is.
            properties:
              backup:
                description: The backup, once it is in the repository.
                properties:
                  finished:
                    description: When it ended, which is the moment that it holds.
                    format: date-time
                    type: string
                  keep:
                    description: True while it is exempt from expiry.
                    type: boolean
                  label:
                    description: Its name in the repository.
                    type: string
                  size:
                    description: The size of the database, in bytes.
                    format: int64
                    type: integer
                  started:
                    description: When it began.
                    format: date-time
                    type: string
                  type:
                    description: One of full, differential and incremental.
                    type: string
                required:
                - finished
                - label
                - size
                - started
                - type
                type: object
              conditions:
                description: |-
                  Ready is true when the resource works as specified. Otherwise Reconciling is true while the
                  operator gets there by itself, and Stalled is true when a person must act, as its message says.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              expired:
                description: True once it is no longer there.
                type: boolean
              inventory:
                description: The same as an earlier operator stores it. The first
                  pass moves it to written.
                items:
                  description: InventoryEntry remembers the last write of one object,
                    so that an unchanged one is not sent again.
                  properties:
                    apiVersion:
                      type: string
                    kind:
                      type: string
                    name:
                      type: string
                    resourceVersion:
                      description: The version that the write returned.
                      type: string
                    sent:
                      description: A digest of what was sent. It never covers a Secret's
                        values.
                      type: string
                    stored:
                      description: A digest of the operator's fields as the API server
                        stored them. It never covers a Secret's values.
                      type: string
                    uid:
                      description: Absent while the object could not be written.
                      type: string
                  required:
                  - apiVersion
                  - kind
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              observedGeneration:
                default: -1
                description: The generation that this status describes; -1 until the
                  operator has seen the resource.
                format: int64
                type: integer
              written:
                default: ""
                description: The operator's own record of the objects made for this
                  resource, so that it sends no unchanged one again.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
