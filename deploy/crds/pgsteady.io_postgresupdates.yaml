# Generated from api/v1 by `make generate`. DO NOT EDIT.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: postgresupdates.pgsteady.io
spec:
  group: pgsteady.io
  names:
    categories:
    - pgsteady
    kind: PostgresUpdate
    listKind: PostgresUpdateList
    plural: postgresupdates
    shortNames:
    - pgupdate
    singular: postgresupdate
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.clusters
      name: Clusters
      type: integer
    - jsonPath: .status.upToDate
      name: Up-To-Date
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
        description: PostgresUpdate brings clusters to the current image of their
          major version, and releases their held restarts, wave by wave.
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
            description: The images, and the order of the clusters.
            properties:
              images:
                additionalProperties:
                  description: ImageName is the name of a container image.
                  maxLength: 512
                  pattern: ^\S+$
                  type: string
                description: The current image, by major version. A version that is
                  not named gets the operator's own.
                maxProperties: 32
                type: object
                x-kubernetes-validations:
                - message: each key must be a major version, 14 or later, such as
                    "17"
                  rule: self.all(version, version.matches('^(1[4-9]|[2-9][0-9])$'))
              paused:
                description: While true, no further cluster begins.
                type: boolean
              timeout:
                default: 30m
                description: How long a cluster may go without a new pod before its
                  update has failed, and how long a wave waits for one that is not
                  ready.
                maxLength: 20
                pattern: ^([0-9]{1,4}[dhms]){1,4}$
                type: string
                x-kubernetes-validations:
                - message: must be more than zero
                  rule: self.matches('[1-9]')
              waves:
                description: A cluster belongs to the first wave that selects it.
                  In none, it is left alone.
                items:
                  description: Wave is a group of clusters that update before those
                    of the next.
                  properties:
                    maxConcurrent:
                      default: 1
                      description: How many of them update at once.
                      format: int32
                      minimum: 1
                      type: integer
                    selector:
                      description: Selects clusters of all namespaces by their labels.
                        {} selects all.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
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
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                    soak:
                      description: How long the next wave waits after the last of
                        them, such as 24h.
                      maxLength: 20
                      pattern: ^([0-9]{1,4}[dhms]){1,4}$
                      type: string
                  required:
                  - selector
                  type: object
                maxItems: 32
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
            required:
            - waves
            type: object
          status:
            default: {}
            description: How far it is.
            properties:
              behind:
                description: The others.
                items:
                  description: Behind is a cluster that lacks the current image, or
                    a restart.
                  properties:
                    cause:
                      description: Why it is behind, such as Queued, Window or Manual.
                      type: string
                    lacks:
                      description: The image that it lacks. Without it, only a restart
                        is pending.
                      type: string
                    name:
                      description: The cluster's name.
                      type: string
                    namespace:
                      description: The cluster's namespace.
                      type: string
                    wave:
                      description: Its wave, counted from 1.
                      format: int32
                      type: integer
                  required:
                  - cause
                  - name
                  - namespace
                  - wave
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              clusters:
                description: The number of clusters that the waves select.
                format: int32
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
              failures:
                description: What has halted the update.
                items:
                  description: UpdateFailure is a cluster whose update has failed.
                  properties:
                    attempt:
                      description: Names what was tried. The failure counts for as
                        long as that would be tried again.
                      type: string
                    message:
                      description: What went wrong.
                      type: string
                    name:
                      description: The cluster's name.
                      type: string
                    namespace:
                      description: The cluster's namespace.
                      type: string
                  required:
                  - attempt
                  - message
                  - name
                  - namespace
                  type: object
                type: array
                x-kubernetes-list-type: atomic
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
              round:
                description: Names the images, the operator and the selectors. When
                  it changes, the waves start again.
                type: string
              turns:
                description: The clusters that may begin now.
                items:
                  description: Turn lets one cluster begin.
                  properties:
                    name:
                      description: The cluster's name.
                      type: string
                    namespace:
                      description: The cluster's namespace.
                      type: string
                    since:
                      description: When it got the turn.
                      format: date-time
                      type: string
                    uid:
                      description: The cluster's uid.
                      type: string
                  required:
                  - name
                  - namespace
                  - since
                  - uid
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              upToDate:
                description: The number of those that run the current image, and have
                  no restart pending.
                format: int32
                type: integer
              waves:
                description: How far each wave is in this round.
                items:
                  description: WaveStatus is how far a wave is.
                  properties:
                    finished:
                      description: When its soak began.
                      format: date-time
                      type: string
                    passed:
                      description: True once the next wave may begin.
                      type: boolean
                  type: object
                type: array
                x-kubernetes-list-type: atomic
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
