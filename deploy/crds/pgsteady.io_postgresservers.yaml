# Generated from api/v1 by `make generate`. DO NOT EDIT.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: postgresservers.pgsteady.io
spec:
  group: pgsteady.io
  names:
    categories:
    - pgsteady
    kind: PostgresServer
    listKind: PostgresServerList
    plural: postgresservers
    shortNames:
    - pgserver
    singular: postgresserver
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.host
      name: Host
      type: string
    - jsonPath: .status.version
      name: Version
      type: integer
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
        description: PostgresServer is a PostgreSQL server that runs elsewhere, and
          on which databases and roles may be declared.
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
            description: How the server is reached, and who may use it.
            properties:
              adminSecret:
                description: |-
                  A Secret with the keys username and password, and optionally ca.crt. The login needs CREATEDB
                  and CREATEROLE.
                properties:
                  name:
                    description: The name of the Secret.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  namespace:
                    description: The namespace of the Secret.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                - namespace
                type: object
              host:
                description: The name or IP address of the primary, for the operator
                  and for applications.
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: must be a host name or an IP address, without a port
                  rule: isIP(self) || self.matches('^[A-Za-z0-9_][-A-Za-z0-9_.]*$')
              installation:
                description: |-
                  Tells apart the Kubernetes clusters that share this server: each leaves alone what another
                  made. The default is the uid of the namespace kube-system, so set it if your Kubernetes
                  cluster may be rebuilt.
                pattern: ^[A-Za-z0-9][-A-Za-z0-9_.]{0,62}$
                type: string
              maintenanceDatabase:
                default: postgres
                description: The database in which the operator runs statements that
                  concern the whole server.
                maxLength: 63
                minLength: 1
                pattern: ^[^\x00-\x1f\x7f]*$
                type: string
              port:
                default: 5432
                description: The TCP port.
                maximum: 65535
                minimum: 1
                type: integer
              sslMode:
                default: verify-full
                description: The operator's sslmode, as in libpq. Applications get
                  at most require, which needs no file.
                enum:
                - disable
                - allow
                - prefer
                - require
                - verify-ca
                - verify-full
                type: string
              tenants:
                description: The namespaces that may declare databases and roles here.
                  The default is none.
                items:
                  description: Tenant admits namespaces to a server.
                  properties:
                    namespaceSelector:
                      description: The namespaces, by their labels. An empty selector
                        admits all.
                      properties:
                        matchExpressions:
                          items:
                            properties:
                              key:
                                type: string
                              operator:
                                type: string
                              values:
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                    privileged:
                      description: |-
                        True allows adopt, attributes, memberOf and untrusted extensions, and so all that the
                        administrator can do.
                      type: boolean
                  required:
                  - namespaceSelector
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
            required:
            - adminSecret
            - host
            type: object
          status:
            default: {}
            description: The server as the operator last saw it.
            properties:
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
              installation:
                description: The installation in effect.
                type: string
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
              version:
                description: The major version of PostgreSQL.
                format: int32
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
