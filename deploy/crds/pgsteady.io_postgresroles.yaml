# Generated from api/v1 by `make generate`. DO NOT EDIT.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: postgresroles.pgsteady.io
spec:
  group: pgsteady.io
  names:
    categories:
    - pgsteady
    kind: PostgresRole
    listKind: PostgresRoleList
    plural: postgresroles
    shortNames:
    - pgrole
    singular: postgresrole
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.server.name
      name: Server
      type: string
    - jsonPath: .status.name
      name: Role
      type: string
    - jsonPath: .status.secretName
      name: Secret
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Status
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
        description: PostgresRole is a role, usually a login with a Secret for its
          application.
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
            description: The role as it should be.
            properties:
              access:
                description: |-
                  What the role may do, in databases that its own namespace declares. The first is the one in
                  the Secret. Access that is lowered or removed is revoked.
                items:
                  description: Access is a level of access to one database.
                  properties:
                    database:
                      description: The name of the database in SQL.
                      maxLength: 63
                      minLength: 1
                      pattern: ^[^\x00-\x1f\x7f]*$
                      type: string
                    level:
                      description: Owner may change the schema, Write the rows, and
                        Read nothing.
                      enum:
                      - Owner
                      - Write
                      - Read
                      type: string
                  required:
                  - database
                  - level
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-map-keys:
                - database
                x-kubernetes-list-type: map
              actAsGroup:
                description: |-
                  True has every session act as the group of the first access, as after SET ROLE. Otherwise only
                  an owner's do, and only in its databases.
                type: boolean
              adopt:
                description: |-
                  True takes over a role that already exists, and replaces its password, unless secret.passwordKey
                  says where that is. It needs a privileged tenant.
                type: boolean
              attributes:
                description: Powers of the role. They need a privileged tenant.
                items:
                  enum:
                  - superuser
                  - createdb
                  - createrole
                  - replication
                  - bypassrls
                  type: string
                maxItems: 5
                type: array
                x-kubernetes-list-type: set
              connectionLimit:
                description: The most sessions at once. The default, like -1, sets
                  no limit.
                format: int32
                minimum: -1
                type: integer
              deletionPolicy:
                description: |-
                  Delete drops the role and removes its Secret when this resource is deleted; its tables pass
                  to the owner of their database. Retain keeps both, and the login goes on working. The default is
                  Delete, except that an adopted role only loses its login, its groups and its Secret.
                enum:
                - Retain
                - Delete
                type: string
              keepManualChanges:
                description: |-
                  True leaves an adopted role the attributes, memberships, parameters and limits that this spec does
                  not name. A role is then adopted only if it is already in a group of a database in access.
                type: boolean
              login:
                default: true
                description: False makes a group role, with no password and no Secret.
                type: boolean
              memberOf:
                description: Further roles whose rights this one has. They need a
                  privileged tenant.
                items:
                  description: SQLName is the name of something in PostgreSQL, taken
                    as it is written.
                  maxLength: 63
                  minLength: 1
                  pattern: ^[^\x00-\x1f\x7f]*$
                  type: string
                maxItems: 256
                type: array
                x-kubernetes-list-type: set
              name:
                description: The name in SQL. The default is metadata.name. It cannot
                  change.
                maxLength: 63
                minLength: 1
                pattern: ^[^\x00-\x1f\x7f]*$
                type: string
              parameters:
                additionalProperties:
                  maxItems: 0
                  maxLength: 8192
                  maxProperties: 0
                  minItems: 1
                  minProperties: 1
                  pattern: ^[^\x00-\x08\x0a-\x1f\x7f]*$
                  x-kubernetes-preserve-unknown-fields: true
                description: 'Settings of the role''s sessions: strings, numbers or
                  booleans.'
                maxProperties: 128
                type: object
              password:
                description: Where the password comes from, and when it changes. The
                  default is to generate it once.
                properties:
                  rotation:
                    description: When a generated password is replaced. Without it,
                      that happens only with pgsteady rotate.
                    properties:
                      every:
                        description: The time between two rotations, such as 30d.
                          Without it, there is one only on request.
                        maxLength: 20
                        pattern: ^([0-9]{1,4}[dhms]){1,4}$
                        type: string
                        x-kubernetes-validations:
                        - message: must be more than zero
                          rule: self.matches('[1-9]')
                      grace:
                        default: 24h
                        description: |-
                          For how long the former username and password go on working. The next rotation waits for that.
                          With 0s the username stays, and the former password fails at once.
                        maxLength: 20
                        pattern: ^([0-9]{1,4}[dhms]){1,4}$
                        type: string
                    type: object
                  secretKeyRef:
                    description: |-
                      A key of a Secret in the role's namespace. The role follows it when it changes. The Secret must name
                      a PostgresRole in its annotation pgsteady.io/allow-roles; a cluster's own list needs no such consent.
                    properties:
                      key:
                        default: password
                        description: The key of the value.
                        pattern: ^[-._A-Za-z0-9]{1,253}$
                        type: string
                      name:
                        description: The name of the Secret.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                    required:
                    - name
                    type: object
                type: object
                x-kubernetes-validations:
                - fieldPath: .rotation
                  message: 'needs a generated password: remove it, or secretKeyRef'
                  rule: '!has(self.secretKeyRef) || !has(self.rotation)'
              secret:
                description: The Secret that an application logs in with.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Further annotations.
                    maxProperties: 64
                    type: object
                  labels:
                    additionalProperties:
                      type: string
                    description: Further labels.
                    maxProperties: 64
                    type: object
                  mountPath:
                    description: Where the application mounts this Secret. The verified
                      URIs expect ca.crt there. The default is /etc/pgsteady/NAME.
                    maxLength: 512
                    pattern: ^(/[-._A-Za-z0-9]+)+/?$
                    type: string
                  name:
                    description: The default is the name of the PostgresRole.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  passwordKey:
                    description: |-
                      Replaces the usual keys: the Secret has the password under this key, and the templates.
                      With adopt, a Secret that already exists is taken over, with the password that it has there.
                    pattern: ^[-._A-Za-z0-9]{1,253}$
                    type: string
                  templates:
                    additionalProperties:
                      description: Template is text with placeholders.
                      maxLength: 4096
                      type: string
                    description: |-
                      Further keys. In their text, {{.Host}}, {{.Port}}, {{.Username}}, {{.Password}} and
                      {{.Database}} are filled in, and {{.Address}}: the host, with its port unless that is 5432.
                      Inside a URI or a libpq connection string they are escaped to
                      suit it; {{.Password | json}} chooses among uri, conninfo, json and raw.
                    maxProperties: 64
                    type: object
                type: object
              server:
                description: Where the role is. It cannot change.
                properties:
                  kind:
                    default: Postgres
                    description: Postgres for one of pgsteady's clusters, PostgresServer
                      for a server that runs elsewhere.
                    enum:
                    - Postgres
                    - PostgresServer
                    type: string
                  name:
                    description: The name of that resource.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  namespace:
                    description: The namespace of a Postgres. The default is this
                      resource's own.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
                x-kubernetes-validations:
                - message: cannot change, because data does not move with it
                  rule: self == oldSelf
                - fieldPath: .namespace
                  message: a PostgresServer has no namespace
                  rule: self.kind == 'Postgres' || !has(self.__namespace__)
            required:
            - server
            type: object
          status:
            default: {}
            description: The role as the operator last saw it.
            properties:
              adopted:
                description: True if it existed before this resource did.
                type: boolean
              appliedGeneration:
                description: The last generation that took full effect on the server.
                format: int64
                type: integer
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
              name:
                description: The name in SQL.
                type: string
              observedGeneration:
                default: -1
                description: The generation that this status describes; -1 until the
                  operator has seen the resource.
                format: int64
                type: integer
              rotation:
                description: The rotation of the password.
                properties:
                  last:
                    description: The last rotation.
                    format: date-time
                    type: string
                  next:
                    description: The next rotation.
                    format: date-time
                    type: string
                  previousUntil:
                    description: Present while the former username and password work.
                    format: date-time
                    type: string
                  request:
                    description: The last request that was met.
                    type: string
                type: object
              secretName:
                description: The Secret that an application logs in with.
                type: string
              written:
                default: ""
                description: The operator's own record of the objects made for this
                  resource, so that it sends no unchanged one again.
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - fieldPath: .spec.name
          message: cannot change
          rule: 'has(self.spec.name) ? self.spec.name == (has(oldSelf.spec.name) ?
            oldSelf.spec.name : self.metadata.name) : !has(oldSelf.spec.name) || oldSelf.spec.name
            == self.metadata.name'
    served: true
    storage: true
    subresources:
      status: {}
