# Generated from api/v1 by `make generate`. DO NOT EDIT.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: postgreses.pgsteady.io
spec:
  group: pgsteady.io
  names:
    categories:
    - pgsteady
    kind: Postgres
    listKind: PostgresList
    plural: postgreses
    shortNames:
    - pgs
    singular: postgres
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.version
      name: Version
      type: integer
    - jsonPath: .spec.instances
      name: Instances
      type: integer
    - jsonPath: .status.readyInstances
      name: Ready
      type: integer
    - jsonPath: .status.primary
      name: Primary
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Status
      type: string
    - jsonPath: .status.conditions[?(@.type=="RestartPending")].status
      name: Restart-Pending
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
        description: Postgres is a highly available PostgreSQL cluster.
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
            description: The cluster as it should be.
            properties:
              backup:
                description: Archiving of WAL, and backups. Adding it restarts nothing,
                  and removing it deletes no backup.
                properties:
                  allowRestore:
                    description: |-
                      The other namespaces whose clusters may name this one in source.backup.cluster. They get all of the data,
                      through this cluster's members, and no key to the store.
                    items:
                      description: Namespaces are some namespaces.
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
                      required:
                      - namespaceSelector
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  drill:
                    description: |-
                      Restores the latest state on a schedule, in a scratch pod, and checks it. The repository's
                      files are verified weekly in any case.
                    properties:
                      check:
                        description: A query on the restored data. Pages, tables and
                          indexes are checked in any case.
                        properties:
                          database:
                            description: Where it runs.
                            maxLength: 63
                            minLength: 1
                            pattern: ^[^\x00-\x1f\x7f]*$
                            type: string
                          query:
                            description: One statement, which gives one boolean.
                            maxLength: 8192
                            minLength: 1
                            type: string
                        required:
                        - database
                        - query
                        type: object
                      schedule:
                        default: 0 4 * * 0
                        description: A cron expression, in UTC. A drill also runs
                          when this field or check has changed.
                        maxLength: 128
                        minLength: 1
                        type: string
                    type: object
                  repository:
                    description: Where they go. Only one cluster writes to a path.
                    properties:
                      azure:
                        description: A container of Azure Blob Storage.
                        properties:
                          account:
                            description: The storage account.
                            pattern: ^[a-z0-9]{3,24}$
                            type: string
                          container:
                            description: It must exist.
                            pattern: ^[a-z0-9][-a-z0-9]{2,62}$
                            type: string
                          endpoint:
                            description: |-
                              The domain under which the account has its name; the default is blob.core.windows.net. With a
                              port, it is a host that takes the account in the path, as Azurite does.
                            maxLength: 300
                            type: string
                            x-kubernetes-validations:
                            - message: must be a host or host:port, which speaks HTTPS
                              rule: self.matches('^(https://)?[-.A-Za-z0-9]+(:[0-9]{1,5})?/?$')
                          path:
                            description: The default is /NAMESPACE/NAME, of the cluster.
                            maxLength: 512
                            pattern: ^/[^\x00-\x1f\x7f]*$
                            type: string
                          secretName:
                            description: A Secret with AZURE_STORAGE_KEY or AZURE_STORAGE_SAS_TOKEN,
                              and optionally ca.crt. Without one, the pod's identity
                              is used.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                        required:
                        - account
                        - container
                        type: object
                      encryption:
                        description: Encrypts all that is stored. A repository keeps
                          the passphrase that it began with, and is lost without it.
                        properties:
                          secretKeyRef:
                            description: A key of a Secret in the cluster's namespace.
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
                        required:
                        - secretKeyRef
                        type: object
                      gcs:
                        description: A bucket of Google Cloud Storage.
                        properties:
                          bucket:
                            description: It must exist.
                            pattern: ^[a-z0-9][-._a-z0-9]{1,221}$
                            type: string
                          endpoint:
                            description: A host, or host:port. The default is Google's.
                            maxLength: 300
                            type: string
                            x-kubernetes-validations:
                            - message: must be a host or host:port, which speaks HTTPS
                              rule: self.matches('^(https://)?[-.A-Za-z0-9]+(:[0-9]{1,5})?/?$')
                          path:
                            description: The default is /NAMESPACE/NAME, of the cluster.
                            maxLength: 512
                            pattern: ^/[^\x00-\x1f\x7f]*$
                            type: string
                          secretName:
                            description: A Secret with key.json, the key of a service
                              account, and optionally ca.crt. Without one, the pod's
                              identity is used.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                        required:
                        - bucket
                        type: object
                      s3:
                        description: A bucket of S3, or of a store like it.
                        properties:
                          addressing:
                            description: Where a request names the bucket. The default
                              is Path with an endpoint, and Host without.
                            enum:
                            - Path
                            - Host
                            type: string
                          bucket:
                            description: It must exist, and have no dot in its name.
                            pattern: ^[A-Za-z0-9][-_A-Za-z0-9]{1,254}$
                            type: string
                          endpoint:
                            description: A host, or host:port, which speaks HTTPS
                              unless http:// comes first. The default is that of AWS.
                            maxLength: 300
                            type: string
                            x-kubernetes-validations:
                            - message: must be a host or host:port, with no path
                              rule: self.matches('^(https?://)?[-.A-Za-z0-9]+(:[0-9]{1,5})?/?$')
                          identity:
                            description: |-
                              Whose rights are used: the Secret's keys, the pod's identity, or the node's role. The default is
                              Keys with a secretName, and WebIdentity without.
                            enum:
                            - Keys
                            - WebIdentity
                            - Instance
                            type: string
                          path:
                            description: The default is /NAMESPACE/NAME, of the cluster.
                            maxLength: 512
                            pattern: ^/[^\x00-\x1f\x7f]*$
                            type: string
                          region:
                            default: us-east-1
                            description: The region that requests are signed for.
                            pattern: ^[-_A-Za-z0-9]{1,64}$
                            type: string
                          secretName:
                            description: A Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY,
                              and optionally AWS_SESSION_TOKEN and ca.crt.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                        required:
                        - bucket
                        type: object
                        x-kubernetes-validations:
                        - fieldPath: .secretName
                          message: is needed for the identity Keys
                          rule: '!has(self.identity) || self.identity != ''Keys''
                            || has(self.secretName)'
                    type: object
                    x-kubernetes-validations:
                    - message: needs exactly one of s3, gcs and azure
                      rule: '[has(self.s3), has(self.gcs), has(self.azure)].exists_one(given,
                        given)'
                  restoreIfPresent:
                    description: |-
                      True makes a new, empty cluster restore what its repository holds, and go on archiving there.
                      Otherwise a repository that another cluster has used is refused.
                    type: boolean
                  retention:
                    default: {}
                    description: 'What is kept: whichever of its fields keeps more.'
                    properties:
                      days:
                        default: 14
                        description: Every moment of so many days stays restorable,
                          however many backups are taken.
                        format: int32
                        maximum: 36500
                        minimum: 0
                        type: integer
                      full:
                        default: 2
                        description: The least number of full backups, each with the
                          backups and the WAL that follow it.
                        format: int32
                        maximum: 9999
                        minimum: 1
                        type: integer
                    type: object
                  schedule:
                    default: {}
                    description: When backups are taken. The first is taken at once.
                    properties:
                      full:
                        default: 0 1 * * 0
                        description: When all data is copied.
                        maxLength: 128
                        type: string
                      incremental:
                        default: 0 1 * * 1-6
                        description: When the changes since the last backup are copied.
                        maxLength: 128
                        type: string
                    type: object
                  serviceAccountAnnotations:
                    additionalProperties:
                      type: string
                    description: Annotations of the members' ServiceAccount, by which
                      a cloud gives them an identity.
                    maxProperties: 16
                    type: object
                    x-kubernetes-validations:
                    - message: keys under pgsteady.io/ are set by pgsteady
                      rule: self.all(key, !key.startsWith('pgsteady.io/'))
                required:
                - repository
                type: object
              databases:
                description: Each becomes a PostgresDatabase, such as NAME-a-b for
                  a_b.
                items:
                  description: InlineDatabase is a database that a cluster declares.
                  properties:
                    adopt:
                      description: True takes over a database that already exists.
                        It needs a privileged tenant.
                      type: boolean
                    deletionPolicy:
                      default: Retain
                      description: |-
                        Retain keeps the database when its resource is deleted, and the same manifest takes it back.
                        Delete drops it, with its three group roles.
                      enum:
                      - Retain
                      - Delete
                      type: string
                    extensions:
                      description: |-
                        Extensions to install. One that leaves this list stays in the database. Those that
                        PostgreSQL does not mark as trusted need a privileged tenant.
                      items:
                        description: Extension is an extension of PostgreSQL, at its
                          default version.
                        properties:
                          name:
                            description: The name, as in CREATE EXTENSION.
                            maxLength: 63
                            minLength: 1
                            pattern: ^[^\x00-\x1f\x7f]*$
                            type: string
                          schema:
                            description: The schema of its objects. The default is
                              public, or the one that the extension insists on.
                            maxLength: 63
                            minLength: 1
                            pattern: ^[^\x00-\x1f\x7f]*$
                            type: string
                        required:
                        - name
                        type: object
                      maxItems: 128
                      type: array
                      x-kubernetes-list-map-keys:
                      - name
                      x-kubernetes-list-type: map
                    keepManualChanges:
                      description: |-
                        True revokes nothing in a database that was adopted: its groups and PUBLIC keep what they have
                        beyond this spec.
                      type: boolean
                    name:
                      description: The name in SQL.
                      maxLength: 63
                      minLength: 1
                      pattern: ^[^\x00-\x1f\x7f]*$
                      type: string
                    owner:
                      description: The group role that owns the database. The default
                        is NAME_owner. It cannot change.
                      maxLength: 63
                      minLength: 1
                      pattern: ^[^\x00-\x1f\x7f]*$
                      type: string
                    publicConnect:
                      description: |-
                        True lets every login of the server connect, as after a plain CREATE DATABASE. It needs a
                        privileged tenant.
                      type: boolean
                    reader:
                      description: The group role of those who may read rows. The
                        default is NAME_reader. It cannot change.
                      maxLength: 63
                      minLength: 1
                      pattern: ^[^\x00-\x1f\x7f]*$
                      type: string
                    schemas:
                      description: Schemas to create. One that leaves this list stays
                        in the database.
                      items:
                        description: SQLName is the name of something in PostgreSQL,
                          taken as it is written.
                        maxLength: 63
                        minLength: 1
                        pattern: ^[^\x00-\x1f\x7f]*$
                        type: string
                      maxItems: 256
                      type: array
                      x-kubernetes-list-type: set
                    writer:
                      description: The group role of those who may change rows. The
                        default is NAME_writer. It cannot change.
                      maxLength: 63
                      minLength: 1
                      pattern: ^[^\x00-\x1f\x7f]*$
                      type: string
                    writersCreate:
                      description: True lets writers create objects in the listed
                        schemas.
                      type: boolean
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - fieldPath: .owner
                    message: cannot change
                    rule: '(has(self.owner) ? self.owner : self.name + ''_owner'')
                      == (has(oldSelf.owner) ? oldSelf.owner : self.name + ''_owner'')'
                  - fieldPath: .writer
                    message: cannot change
                    rule: 'has(self.writer) ? has(oldSelf.writer) && self.writer ==
                      oldSelf.writer : !has(oldSelf.writer)'
                  - fieldPath: .reader
                    message: cannot change
                    rule: 'has(self.reader) ? has(oldSelf.reader) && self.reader ==
                      oldSelf.reader : !has(oldSelf.reader)'
                maxItems: 256
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              deletionPolicy:
                default: Retain
                description: |-
                  Retain keeps volumes and credentials when this resource is deleted, and the same manifest
                  brings them back. Delete removes them, and never a backup.
                enum:
                - Retain
                - Delete
                type: string
              deletionProtection:
                description: While true, the API server refuses to delete this resource
                  and its claims.
                type: boolean
              failover:
                default: {}
                description: When a replica takes over from a primary that is gone.
                properties:
                  maximumLag:
                    anyOf:
                    - type: integer
                    - type: string
                    default: 1Mi
                    description: While commits wait for no replica, one that is known
                      to lack more WAL than this does not take over.
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a size, such as 1Mi
                      rule: string(self).matches('^[0-9]{1,12}([KMG]i|[kMG])?$')
                  ttl:
                    default: 20s
                    description: How long a primary may be silent, from 20s to 1h.
                    maxLength: 16
                    type: string
                    x-kubernetes-validations:
                    - message: must be a time from 20s to 1h, in whole seconds
                      rule: self.matches('^([0-9]{1,4}[hms])+$') && duration(self)
                        >= duration('20s') && duration(self) <= duration('1h')
                type: object
              hba:
                default:
                - hostssl all all all scram-sha-256
                description: Lines of pg_hba.conf. They replace the default, and follow
                  the lines that pgsteady needs itself.
                items:
                  maxLength: 2048
                  type: string
                  x-kubernetes-validations:
                  - message: must be a single line
                    rule: '!self.matches(''[\\x00-\\x08\\x0a-\\x1f]|\\\\$'')'
                  - message: must be a line of pg_hba.conf, such as 'hostssl all all
                      10.0.0.0/8 scram-sha-256'
                    rule: self.matches('^\\s*(#|(local|host(no)?(ssl|gssenc)?\\s+\\S+)(\\s+\\S+){3})')
                maxItems: 512
                type: array
                x-kubernetes-list-type: atomic
              hibernated:
                description: While true, the cluster has no pods. Its data is kept.
                type: boolean
              image:
                description: |-
                  An image with PostgreSQL and Patroni. The default is the operator's image for this version,
                  pinned when the cluster is created.
                maxLength: 512
                pattern: ^\S+$
                type: string
              initdb:
                default: {}
                description: How the first data directory is made. Checksums are always
                  on.
                properties:
                  encoding:
                    default: UTF8
                    description: The encoding of the template databases.
                    pattern: ^[A-Za-z0-9_-]{1,32}$
                    type: string
                  locale:
                    default: C.UTF-8
                    description: The locale of the template databases. The image must
                      have it.
                    pattern: ^[A-Za-z0-9_.@-]{1,64}$
                    type: string
                type: object
              instances:
                default: 1
                description: 'The number of members: one primary, and the rest replicas.'
                format: int32
                maximum: 32
                minimum: 1
                type: integer
              monitoring:
                description: Metrics of PostgreSQL, Patroni and the pooler.
                properties:
                  enabled:
                    description: True serves /metrics on port 8009 of each pod, and
                      renders a PodMonitor where that kind exists.
                    type: boolean
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels of the PodMonitor, by which a Prometheus selects
                      it.
                    maxProperties: 32
                    type: object
                    x-kubernetes-validations:
                    - message: app.kubernetes.io/managed-by and keys under pgsteady.io/
                        are set by pgsteady
                      rule: self.all(key, !key.startsWith('pgsteady.io/') && key !=
                        'app.kubernetes.io/managed-by')
                type: object
              networkPolicy:
                description: NetworkPolicies that close members and poolers to all
                  who do not need them. Without it there are none.
                properties:
                  clients:
                    description: |-
                      Who may connect to PostgreSQL, the poolers and the ports of sidecars, as the peers of a NetworkPolicy.
                      The default is nobody.
                    items:
                      description: NetworkPolicyPeer describes a peer to allow traffic
                        to/from
                      properties:
                        ipBlock:
                          description: ipBlock defines policy on a particular IPBlock
                          properties:
                            cidr:
                              type: string
                            except:
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - cidr
                          type: object
                        namespaceSelector:
                          description: namespaceSelector selects namespaces using
                            cluster-scoped labels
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
                        podSelector:
                          description: podSelector is a label selector which selects
                            pods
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
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  monitoring:
                    description: |-
                      Who may read the metrics and the ports of sidecars. The default is the pods with the label
                      app.kubernetes.io/name=prometheus, in any namespace.
                    items:
                      description: NetworkPolicyPeer describes a peer to allow traffic
                        to/from
                      properties:
                        ipBlock:
                          description: ipBlock defines policy on a particular IPBlock
                          properties:
                            cidr:
                              type: string
                            except:
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - cidr
                          type: object
                        namespaceSelector:
                          description: namespaceSelector selects namespaces using
                            cluster-scoped labels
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
                        podSelector:
                          description: podSelector is a label selector which selects
                            pods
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
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              parameters:
                additionalProperties:
                  maxItems: 0
                  maxLength: 8192
                  maxProperties: 0
                  minItems: 1
                  minProperties: 1
                  pattern: ^[^\x00-\x08\x0a-\x1f\x7f]*$
                  x-kubernetes-preserve-unknown-fields: true
                description: |-
                  Settings of postgresql.conf: strings, numbers or booleans. Those that pgsteady must own, such
                  as port and archive_command, are refused.
                maxProperties: 512
                type: object
              paused:
                description: While true, the operator changes nothing but the status.
                  Failover goes on, as Patroni does that.
                type: boolean
              podTemplate:
                description: 'Merged over the pod that pgsteady renders: maps deeply,
                  and named lists by name.'
                properties:
                  metadata:
                    description: Further labels and annotations of the pods.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Further annotations of the pods.
                        maxProperties: 128
                        type: object
                        x-kubernetes-validations:
                        - message: status and keys under pgsteady.io/ are set by Patroni
                            and pgsteady
                          rule: self.all(key, !key.startsWith('pgsteady.io/') && key
                            != 'status')
                      labels:
                        additionalProperties:
                          type: string
                        description: Further labels of the pods.
                        maxProperties: 128
                        type: object
                        x-kubernetes-validations:
                        - message: app.kubernetes.io/managed-by and keys under pgsteady.io/
                            are set by pgsteady
                          rule: self.all(key, !key.startsWith('pgsteady.io/') && key
                            != 'app.kubernetes.io/managed-by')
                    type: object
                  spec:
                    description: Any field of a pod, except those that pgsteady must
                      own.
                    properties:
                      activeDeadlineSeconds:
                        description: Optional duration in seconds the pod may be active
                          on the node relative to StartTime before the system will
                          actively try to mark it failed and kill associated containers
                        format: int64
                        type: integer
                      affinity:
                        description: If specified, the pod's scheduling constraints
                        properties:
                          nodeAffinity:
                            description: Describes node affinity scheduling rules
                              for the pod.
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution:
                                description: The scheduler will prefer to schedule
                                  pods to nodes that satisfy the affinity expressions
                                  specified by this field, but it may choose a node
                                  that violates one or more of the expressions
                                items:
                                  description: An empty preferred scheduling term
                                    matches all objects with implicit weight 0 (i.e
                                  properties:
                                    preference:
                                      description: A node selector term, associated
                                        with the corresponding weight.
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
                                        matchFields:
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
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    weight:
                                      description: Weight associated with matching
                                        the corresponding nodeSelectorTerm, in the
                                        range 1-100.
                                      format: int32
                                      type: integer
                                  required:
                                  - preference
                                  - weight
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                              requiredDuringSchedulingIgnoredDuringExecution:
                                description: If the affinity requirements specified
                                  by this field are not met at scheduling time, the
                                  pod will not be scheduled onto the node
                                properties:
                                  nodeSelectorTerms:
                                    description: Required
                                    items:
                                      description: A null or empty node selector term
                                        matches no objects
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
                                        matchFields:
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
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - nodeSelectorTerms
                                type: object
                                x-kubernetes-map-type: atomic
                            type: object
                          podAffinity:
                            description: Describes pod affinity scheduling rules (e.g
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution:
                                description: The scheduler will prefer to schedule
                                  pods to nodes that satisfy the affinity expressions
                                  specified by this field, but it may choose a node
                                  that violates one or more of the expressions
                                items:
                                  description: The weights of all of the matched WeightedPodAffinityTerm
                                    fields are added per-node to find the most preferred
                                    node(s)
                                  properties:
                                    podAffinityTerm:
                                      description: Required
                                      properties:
                                        labelSelector:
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
                                        matchLabelKeys:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        mismatchLabelKeys:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        namespaceSelector:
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
                                        namespaces:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        topologyKey:
                                          type: string
                                      required:
                                      - topologyKey
                                      type: object
                                    weight:
                                      description: weight associated with matching
                                        the corresponding podAffinityTerm, in the
                                        range 1-100.
                                      format: int32
                                      type: integer
                                  required:
                                  - podAffinityTerm
                                  - weight
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                              requiredDuringSchedulingIgnoredDuringExecution:
                                description: If the affinity requirements specified
                                  by this field are not met at scheduling time, the
                                  pod will not be scheduled onto the node
                                items:
                                  description: Defines a set of pods (namely those
                                    matching the labelSelector relative to the given
                                    namespace(s)) that this pod should be co-located
                                    (affinity) or not co-located (anti-affinity) with,
                                    where co-located is defined as running on a node
                                    whose value of the label with key <topologyKey>
                                    matches that of any node on which a pod of the
                                    set of pods is running
                                  properties:
                                    labelSelector:
                                      description: A label query over a set of resources,
                                        in this case pods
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
                                    matchLabelKeys:
                                      description: MatchLabelKeys is a set of pod
                                        label keys to select which pods will be taken
                                        into consideration
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    mismatchLabelKeys:
                                      description: MismatchLabelKeys is a set of pod
                                        label keys to select which pods will be taken
                                        into consideration
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    namespaceSelector:
                                      description: A label query over the set of namespaces
                                        that the term applies to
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
                                    namespaces:
                                      description: namespaces specifies a static list
                                        of namespace names that the term applies to
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    topologyKey:
                                      description: This pod should be co-located (affinity)
                                        or not co-located (anti-affinity) with the
                                        pods matching the labelSelector in the specified
                                        namespaces, where co-located is defined as
                                        running on a node whose value of the label
                                        with key topologyKey matches that of any node
                                        on which any of the selected pods is running
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                            type: object
                          podAntiAffinity:
                            description: Describes pod anti-affinity scheduling rules
                              (e.g
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution:
                                description: The scheduler will prefer to schedule
                                  pods to nodes that satisfy the anti-affinity expressions
                                  specified by this field, but it may choose a node
                                  that violates one or more of the expressions
                                items:
                                  description: The weights of all of the matched WeightedPodAffinityTerm
                                    fields are added per-node to find the most preferred
                                    node(s)
                                  properties:
                                    podAffinityTerm:
                                      description: Required
                                      properties:
                                        labelSelector:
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
                                        matchLabelKeys:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        mismatchLabelKeys:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        namespaceSelector:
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
                                        namespaces:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        topologyKey:
                                          type: string
                                      required:
                                      - topologyKey
                                      type: object
                                    weight:
                                      description: weight associated with matching
                                        the corresponding podAffinityTerm, in the
                                        range 1-100.
                                      format: int32
                                      type: integer
                                  required:
                                  - podAffinityTerm
                                  - weight
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                              requiredDuringSchedulingIgnoredDuringExecution:
                                description: If the anti-affinity requirements specified
                                  by this field are not met at scheduling time, the
                                  pod will not be scheduled onto the node
                                items:
                                  description: Defines a set of pods (namely those
                                    matching the labelSelector relative to the given
                                    namespace(s)) that this pod should be co-located
                                    (affinity) or not co-located (anti-affinity) with,
                                    where co-located is defined as running on a node
                                    whose value of the label with key <topologyKey>
                                    matches that of any node on which a pod of the
                                    set of pods is running
                                  properties:
                                    labelSelector:
                                      description: A label query over a set of resources,
                                        in this case pods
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
                                    matchLabelKeys:
                                      description: MatchLabelKeys is a set of pod
                                        label keys to select which pods will be taken
                                        into consideration
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    mismatchLabelKeys:
                                      description: MismatchLabelKeys is a set of pod
                                        label keys to select which pods will be taken
                                        into consideration
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    namespaceSelector:
                                      description: A label query over the set of namespaces
                                        that the term applies to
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
                                    namespaces:
                                      description: namespaces specifies a static list
                                        of namespace names that the term applies to
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    topologyKey:
                                      description: This pod should be co-located (affinity)
                                        or not co-located (anti-affinity) with the
                                        pods matching the labelSelector in the specified
                                        namespaces, where co-located is defined as
                                        running on a node whose value of the label
                                        with key topologyKey matches that of any node
                                        on which any of the selected pods is running
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                            type: object
                        type: object
                      automountServiceAccountToken:
                        description: AutomountServiceAccountToken indicates whether
                          a service account token should be automatically mounted.
                        type: boolean
                      containers:
                        description: List of containers belonging to the pod
                        items:
                          description: A single application container that you want
                            to run within a pod.
                          properties:
                            args:
                              description: Arguments to the entrypoint
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            command:
                              description: Entrypoint array
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            env:
                              description: List of environment variables to set in
                                the container
                              items:
                                description: EnvVar represents an environment variable
                                  present in a Container.
                                properties:
                                  name:
                                    description: Name of the environment variable
                                    maxLength: 253
                                    type: string
                                  value:
                                    description: Variable references $(VAR_NAME) are
                                      expanded using the previously defined environment
                                      variables in the container and any service environment
                                      variables
                                    type: string
                                  valueFrom:
                                    description: Source for the environment variable's
                                      value
                                    properties:
                                      configMapKeyRef:
                                        description: Selects a key of a ConfigMap.
                                        properties:
                                          key:
                                            type: string
                                          name:
                                            maxLength: 253
                                            type: string
                                          optional:
                                            type: boolean
                                        required:
                                        - key
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      fieldRef:
                                        description: 'Selects a field of the pod:
                                          supports metadata.name, metadata.namespace,
                                          `metadata.labels[''<KEY>'']`, `metadata.annotations[''<KEY>'']`,
                                          spec.nodeName, spec.serviceAccountName,
                                          status.hostIP, status.podIP, status.podIPs.'
                                        properties:
                                          apiVersion:
                                            type: string
                                          fieldPath:
                                            type: string
                                        required:
                                        - fieldPath
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      fileKeyRef:
                                        description: FileKeyRef selects a key of the
                                          env file
                                        properties:
                                          key:
                                            type: string
                                          optional:
                                            type: boolean
                                          path:
                                            type: string
                                          volumeName:
                                            type: string
                                        required:
                                        - key
                                        - path
                                        - volumeName
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      resourceFieldRef:
                                        description: 'Selects a resource of the container:
                                          only resources limits and requests (limits.cpu,
                                          limits.memory, limits.ephemeral-storage,
                                          requests.cpu, requests.memory and requests.ephemeral-storage)
                                          are currently supported.'
                                        properties:
                                          containerName:
                                            type: string
                                          divisor:
                                            anyOf:
                                            - type: integer
                                            - type: string
                                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                            x-kubernetes-int-or-string: true
                                          resource:
                                            type: string
                                        required:
                                        - resource
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      secretKeyRef:
                                        description: Selects a key of a secret in
                                          the pod's namespace
                                        properties:
                                          key:
                                            type: string
                                          name:
                                            maxLength: 253
                                            type: string
                                          optional:
                                            type: boolean
                                        required:
                                        - key
                                        type: object
                                        x-kubernetes-map-type: atomic
                                    type: object
                                required:
                                - name
                                type: object
                              maxItems: 256
                              type: array
                              x-kubernetes-list-map-keys:
                              - name
                              x-kubernetes-list-type: map
                            envFrom:
                              description: List of sources to populate environment
                                variables in the container
                              items:
                                description: EnvFromSource represents the source of
                                  a set of ConfigMaps or Secrets
                                properties:
                                  configMapRef:
                                    description: The ConfigMap to select from
                                    properties:
                                      name:
                                        description: Name of the referent
                                        maxLength: 253
                                        type: string
                                      optional:
                                        description: Specify whether the ConfigMap
                                          must be defined
                                        type: boolean
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  prefix:
                                    description: Optional text to prepend to the name
                                      of each environment variable
                                    type: string
                                  secretRef:
                                    description: The Secret to select from
                                    properties:
                                      name:
                                        description: Name of the referent
                                        maxLength: 253
                                        type: string
                                      optional:
                                        description: Specify whether the Secret must
                                          be defined
                                        type: boolean
                                    type: object
                                    x-kubernetes-map-type: atomic
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            image:
                              description: Container image name
                              type: string
                            imagePullPolicy:
                              description: Image pull policy
                              type: string
                            lifecycle:
                              description: Actions that the management system should
                                take in response to container lifecycle events
                              properties:
                                postStart:
                                  description: PostStart is called immediately after
                                    a container is created
                                  properties:
                                    exec:
                                      description: Exec specifies a command to execute
                                        in the container.
                                      properties:
                                        command:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                      type: object
                                    httpGet:
                                      description: HTTPGet specifies an HTTP GET request
                                        to perform.
                                      properties:
                                        host:
                                          type: string
                                        httpHeaders:
                                          items:
                                            properties:
                                              name:
                                                maxLength: 253
                                                type: string
                                              value:
                                                type: string
                                            required:
                                            - name
                                            - value
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        path:
                                          type: string
                                        port:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          x-kubernetes-int-or-string: true
                                        protocol:
                                          maxLength: 8
                                          type: string
                                        scheme:
                                          type: string
                                      required:
                                      - port
                                      type: object
                                    sleep:
                                      description: Sleep represents a duration that
                                        the container should sleep.
                                      properties:
                                        seconds:
                                          format: int64
                                          type: integer
                                      required:
                                      - seconds
                                      type: object
                                    tcpSocket:
                                      description: Deprecated
                                      properties:
                                        host:
                                          type: string
                                        port:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          x-kubernetes-int-or-string: true
                                      required:
                                      - port
                                      type: object
                                  type: object
                                preStop:
                                  description: PreStop is called immediately before
                                    a container is terminated due to an API request
                                    or management event such as liveness/startup probe
                                    failure, preemption, resource contention, etc
                                  properties:
                                    exec:
                                      description: Exec specifies a command to execute
                                        in the container.
                                      properties:
                                        command:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                      type: object
                                    httpGet:
                                      description: HTTPGet specifies an HTTP GET request
                                        to perform.
                                      properties:
                                        host:
                                          type: string
                                        httpHeaders:
                                          items:
                                            properties:
                                              name:
                                                maxLength: 253
                                                type: string
                                              value:
                                                type: string
                                            required:
                                            - name
                                            - value
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        path:
                                          type: string
                                        port:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          x-kubernetes-int-or-string: true
                                        protocol:
                                          maxLength: 8
                                          type: string
                                        scheme:
                                          type: string
                                      required:
                                      - port
                                      type: object
                                    sleep:
                                      description: Sleep represents a duration that
                                        the container should sleep.
                                      properties:
                                        seconds:
                                          format: int64
                                          type: integer
                                      required:
                                      - seconds
                                      type: object
                                    tcpSocket:
                                      description: Deprecated
                                      properties:
                                        host:
                                          type: string
                                        port:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          x-kubernetes-int-or-string: true
                                      required:
                                      - port
                                      type: object
                                  type: object
                                stopSignal:
                                  description: StopSignal defines which signal will
                                    be sent to a container when it is being stopped
                                  type: string
                              type: object
                            livenessProbe:
                              description: Periodic probe of container liveness
                              properties:
                                exec:
                                  description: Exec specifies a command to execute
                                    in the container.
                                  properties:
                                    command:
                                      description: Command is the command line to
                                        execute inside the container, the working
                                        directory for the command is root ('/') in
                                        the container's filesystem
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                failureThreshold:
                                  description: Minimum consecutive failures for the
                                    probe to be considered failed after having succeeded
                                  format: int32
                                  type: integer
                                grpc:
                                  description: GRPC specifies a GRPC HealthCheckRequest.
                                  properties:
                                    mode:
                                      description: mode specifies the connection mode
                                        for the gRPC health probe
                                      type: string
                                    port:
                                      description: Port number of the gRPC service
                                      format: int32
                                      type: integer
                                    service:
                                      description: Service is the name of the service
                                        to place in the gRPC HealthCheckRequest (see
                                        https://github.com/grpc/grpc/blob/master/doc/health-checking.md)
                                      type: string
                                  required:
                                  - port
                                  type: object
                                httpGet:
                                  description: HTTPGet specifies an HTTP GET request
                                    to perform.
                                  properties:
                                    host:
                                      description: Host name to connect to, defaults
                                        to the pod IP
                                      type: string
                                    httpHeaders:
                                      description: Custom headers to set in the request
                                      items:
                                        description: HTTPHeader describes a custom
                                          header to be used in HTTP probes
                                        properties:
                                          name:
                                            maxLength: 253
                                            type: string
                                          value:
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    path:
                                      description: Path to access on the HTTP server.
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      description: Name or number of the port to access
                                        on the container
                                      x-kubernetes-int-or-string: true
                                    protocol:
                                      description: Protocol selects the wire protocol
                                        for the probe connection
                                      maxLength: 8
                                      type: string
                                    scheme:
                                      description: Scheme to use for connecting to
                                        the host
                                      type: string
                                  required:
                                  - port
                                  type: object
                                initialDelaySeconds:
                                  description: Number of seconds after the container
                                    has started before liveness probes are initiated
                                  format: int32
                                  type: integer
                                periodSeconds:
                                  description: How often (in seconds) to perform the
                                    probe
                                  format: int32
                                  type: integer
                                successThreshold:
                                  description: Minimum consecutive successes for the
                                    probe to be considered successful after having
                                    failed
                                  format: int32
                                  type: integer
                                tcpSocket:
                                  description: TCPSocket specifies a connection to
                                    a TCP port.
                                  properties:
                                    host:
                                      description: 'Optional: Host name to connect
                                        to, defaults to the pod IP.'
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      description: Number or name of the port to access
                                        on the container
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                                terminationGracePeriodSeconds:
                                  description: Optional duration in seconds the pod
                                    needs to terminate gracefully upon probe failure
                                  format: int64
                                  type: integer
                                timeoutSeconds:
                                  description: Number of seconds after which the probe
                                    times out
                                  format: int32
                                  type: integer
                              type: object
                            name:
                              description: Name of the container specified as a DNS_LABEL
                              maxLength: 253
                              type: string
                            ports:
                              description: List of ports to expose from the container
                              items:
                                description: ContainerPort represents a network port
                                  in a single container.
                                properties:
                                  containerPort:
                                    description: Number of port to expose on the pod's
                                      IP address
                                    format: int32
                                    type: integer
                                  hostIP:
                                    description: What host IP to bind the external
                                      port to.
                                    type: string
                                  hostPort:
                                    description: Number of port to expose on the host
                                    format: int32
                                    type: integer
                                  name:
                                    description: If specified, this must be an IANA_SVC_NAME
                                      and unique within the pod
                                    maxLength: 253
                                    type: string
                                  protocol:
                                    default: TCP
                                    description: Protocol for port
                                    maxLength: 8
                                    type: string
                                required:
                                - containerPort
                                type: object
                              maxItems: 16
                              type: array
                              x-kubernetes-list-map-keys:
                              - containerPort
                              - protocol
                              x-kubernetes-list-type: map
                            readinessProbe:
                              description: Periodic probe of container service readiness
                              properties:
                                exec:
                                  description: Exec specifies a command to execute
                                    in the container.
                                  properties:
                                    command:
                                      description: Command is the command line to
                                        execute inside the container, the working
                                        directory for the command is root ('/') in
                                        the container's filesystem
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                failureThreshold:
                                  description: Minimum consecutive failures for the
                                    probe to be considered failed after having succeeded
                                  format: int32
                                  type: integer
                                grpc:
                                  description: GRPC specifies a GRPC HealthCheckRequest.
                                  properties:
                                    mode:
                                      description: mode specifies the connection mode
                                        for the gRPC health probe
                                      type: string
                                    port:
                                      description: Port number of the gRPC service
                                      format: int32
                                      type: integer
                                    service:
                                      description: Service is the name of the service
                                        to place in the gRPC HealthCheckRequest (see
                                        https://github.com/grpc/grpc/blob/master/doc/health-checking.md)
                                      type: string
                                  required:
                                  - port
                                  type: object
                                httpGet:
                                  description: HTTPGet specifies an HTTP GET request
                                    to perform.
                                  properties:
                                    host:
                                      description: Host name to connect to, defaults
                                        to the pod IP
                                      type: string
                                    httpHeaders:
                                      description: Custom headers to set in the request
                                      items:
                                        description: HTTPHeader describes a custom
                                          header to be used in HTTP probes
                                        properties:
                                          name:
                                            maxLength: 253
                                            type: string
                                          value:
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    path:
                                      description: Path to access on the HTTP server.
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      description: Name or number of the port to access
                                        on the container
                                      x-kubernetes-int-or-string: true
                                    protocol:
                                      description: Protocol selects the wire protocol
                                        for the probe connection
                                      maxLength: 8
                                      type: string
                                    scheme:
                                      description: Scheme to use for connecting to
                                        the host
                                      type: string
                                  required:
                                  - port
                                  type: object
                                initialDelaySeconds:
                                  description: Number of seconds after the container
                                    has started before liveness probes are initiated
                                  format: int32
                                  type: integer
                                periodSeconds:
                                  description: How often (in seconds) to perform the
                                    probe
                                  format: int32
                                  type: integer
                                successThreshold:
                                  description: Minimum consecutive successes for the
                                    probe to be considered successful after having
                                    failed
                                  format: int32
                                  type: integer
                                tcpSocket:
                                  description: TCPSocket specifies a connection to
                                    a TCP port.
                                  properties:
                                    host:
                                      description: 'Optional: Host name to connect
                                        to, defaults to the pod IP.'
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      description: Number or name of the port to access
                                        on the container
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                                terminationGracePeriodSeconds:
                                  description: Optional duration in seconds the pod
                                    needs to terminate gracefully upon probe failure
                                  format: int64
                                  type: integer
                                timeoutSeconds:
                                  description: Number of seconds after which the probe
                                    times out
                                  format: int32
                                  type: integer
                              type: object
                            resizePolicy:
                              description: Resources resize policy for the container
                              items:
                                description: ContainerResizePolicy represents resource
                                  resize policy for the container.
                                properties:
                                  resourceName:
                                    description: Name of the resource to which this
                                      resource resize policy applies
                                    type: string
                                  restartPolicy:
                                    description: Restart policy to apply when specified
                                      resource is resized
                                    type: string
                                required:
                                - resourceName
                                - restartPolicy
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            resources:
                              description: Compute Resources required by this container
                              properties:
                                claims:
                                  description: Claims lists the names of resources,
                                    defined in spec.resourceClaims, that are used
                                    by this container
                                  items:
                                    description: ResourceClaim references one entry
                                      in PodSpec.ResourceClaims.
                                    properties:
                                      name:
                                        description: Name must match the name of one
                                          entry in pod.spec.resourceClaims of the
                                          Pod where this field is used
                                        maxLength: 253
                                        type: string
                                      request:
                                        description: Request is the name chosen for
                                          a request in the referenced claim
                                        type: string
                                    required:
                                    - name
                                    type: object
                                  type: array
                                  x-kubernetes-list-map-keys:
                                  - name
                                  x-kubernetes-list-type: map
                                limits:
                                  additionalProperties:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                    x-kubernetes-int-or-string: true
                                  description: Limits describes the maximum amount
                                    of compute resources allowed
                                  type: object
                                requests:
                                  additionalProperties:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                    x-kubernetes-int-or-string: true
                                  description: Requests describes the minimum amount
                                    of compute resources required
                                  type: object
                              type: object
                            restartPolicy:
                              description: RestartPolicy defines the restart behavior
                                of individual containers in a pod
                              type: string
                            restartPolicyRules:
                              description: Represents a list of rules to be checked
                                to determine if the container should be restarted
                                on exit
                              items:
                                description: ContainerRestartRule describes how a
                                  container exit is handled.
                                properties:
                                  action:
                                    description: Specifies the action taken on a container
                                      exit if the requirements are satisfied
                                    type: string
                                  exitCodes:
                                    description: Represents the exit codes to check
                                      on container exits.
                                    properties:
                                      operator:
                                        description: Represents the relationship between
                                          the container exit code(s) and the specified
                                          values
                                        type: string
                                      values:
                                        description: Specifies the set of values to
                                          check for container exit codes
                                        items:
                                          format: int32
                                          type: integer
                                        type: array
                                        x-kubernetes-list-type: set
                                    required:
                                    - operator
                                    type: object
                                required:
                                - action
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            securityContext:
                              description: SecurityContext defines the security options
                                the container should be run with
                              properties:
                                allowPrivilegeEscalation:
                                  description: AllowPrivilegeEscalation controls whether
                                    a process can gain more privileges than its parent
                                    process
                                  type: boolean
                                appArmorProfile:
                                  description: appArmorProfile is the AppArmor options
                                    to use by this container
                                  properties:
                                    localhostProfile:
                                      description: localhostProfile indicates a profile
                                        loaded on the node that should be used
                                      type: string
                                    type:
                                      description: type indicates which kind of AppArmor
                                        profile will be applied
                                      type: string
                                  required:
                                  - type
                                  type: object
                                capabilities:
                                  description: The capabilities to add/drop when running
                                    containers
                                  properties:
                                    add:
                                      description: Added capabilities
                                      items:
                                        description: Capability represent POSIX capabilities
                                          type
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    drop:
                                      description: Removed capabilities
                                      items:
                                        description: Capability represent POSIX capabilities
                                          type
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                privileged:
                                  description: Run container in privileged mode
                                  type: boolean
                                procMount:
                                  description: procMount denotes the type of proc
                                    mount to use for the containers
                                  type: string
                                readOnlyRootFilesystem:
                                  description: Whether this container has a read-only
                                    root filesystem
                                  type: boolean
                                runAsGroup:
                                  description: The GID to run the entrypoint of the
                                    container process
                                  format: int64
                                  type: integer
                                runAsNonRoot:
                                  description: Indicates that the container must run
                                    as a non-root user
                                  type: boolean
                                runAsUser:
                                  description: The UID to run the entrypoint of the
                                    container process
                                  format: int64
                                  type: integer
                                seLinuxOptions:
                                  description: The SELinux context to be applied to
                                    the container
                                  properties:
                                    level:
                                      description: Level is SELinux level label that
                                        applies to the container.
                                      type: string
                                    role:
                                      description: Role is a SELinux role label that
                                        applies to the container.
                                      type: string
                                    type:
                                      description: Type is a SELinux type label that
                                        applies to the container.
                                      type: string
                                    user:
                                      description: User is a SELinux user label that
                                        applies to the container.
                                      type: string
                                  type: object
                                seccompProfile:
                                  description: The seccomp options to use by this
                                    container
                                  properties:
                                    localhostProfile:
                                      description: localhostProfile indicates a profile
                                        defined in a file on the node should be used
                                      type: string
                                    type:
                                      description: type indicates which kind of seccomp
                                        profile will be applied
                                      type: string
                                  required:
                                  - type
                                  type: object
                                windowsOptions:
                                  description: The Windows specific settings applied
                                    to all containers
                                  properties:
                                    gmsaCredentialSpec:
                                      description: GMSACredentialSpec is where the
                                        GMSA admission webhook (https://github.com/kubernetes-sigs/windows-gmsa)
                                        inlines the contents of the GMSA credential
                                        spec named by the GMSACredentialSpecName field.
                                      type: string
                                    gmsaCredentialSpecName:
                                      description: GMSACredentialSpecName is the name
                                        of the GMSA credential spec to use.
                                      type: string
                                    hostProcess:
                                      description: HostProcess determines if a container
                                        should be run as a 'Host Process' container
                                      type: boolean
                                    runAsUserName:
                                      description: The UserName in Windows to run
                                        the entrypoint of the container process
                                      type: string
                                  type: object
                              type: object
                            startupProbe:
                              description: StartupProbe indicates that the Pod has
                                successfully initialized
                              properties:
                                exec:
                                  description: Exec specifies a command to execute
                                    in the container.
                                  properties:
                                    command:
                                      description: Command is the command line to
                                        execute inside the container, the working
                                        directory for the command is root ('/') in
                                        the container's filesystem
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                failureThreshold:
                                  description: Minimum consecutive failures for the
                                    probe to be considered failed after having succeeded
                                  format: int32
                                  type: integer
                                grpc:
                                  description: GRPC specifies a GRPC HealthCheckRequest.
                                  properties:
                                    mode:
                                      description: mode specifies the connection mode
                                        for the gRPC health probe
                                      type: string
                                    port:
                                      description: Port number of the gRPC service
                                      format: int32
                                      type: integer
                                    service:
                                      description: Service is the name of the service
                                        to place in the gRPC HealthCheckRequest (see
                                        https://github.com/grpc/grpc/blob/master/doc/health-checking.md)
                                      type: string
                                  required:
                                  - port
                                  type: object
                                httpGet:
                                  description: HTTPGet specifies an HTTP GET request
                                    to perform.
                                  properties:
                                    host:
                                      description: Host name to connect to, defaults
                                        to the pod IP
                                      type: string
                                    httpHeaders:
                                      description: Custom headers to set in the request
                                      items:
                                        description: HTTPHeader describes a custom
                                          header to be used in HTTP probes
                                        properties:
                                          name:
                                            maxLength: 253
                                            type: string
                                          value:
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    path:
                                      description: Path to access on the HTTP server.
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      description: Name or number of the port to access
                                        on the container
                                      x-kubernetes-int-or-string: true
                                    protocol:
                                      description: Protocol selects the wire protocol
                                        for the probe connection
                                      maxLength: 8
                                      type: string
                                    scheme:
                                      description: Scheme to use for connecting to
                                        the host
                                      type: string
                                  required:
                                  - port
                                  type: object
                                initialDelaySeconds:
                                  description: Number of seconds after the container
                                    has started before liveness probes are initiated
                                  format: int32
                                  type: integer
                                periodSeconds:
                                  description: How often (in seconds) to perform the
                                    probe
                                  format: int32
                                  type: integer
                                successThreshold:
                                  description: Minimum consecutive successes for the
                                    probe to be considered successful after having
                                    failed
                                  format: int32
                                  type: integer
                                tcpSocket:
                                  description: TCPSocket specifies a connection to
                                    a TCP port.
                                  properties:
                                    host:
                                      description: 'Optional: Host name to connect
                                        to, defaults to the pod IP.'
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      description: Number or name of the port to access
                                        on the container
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                                terminationGracePeriodSeconds:
                                  description: Optional duration in seconds the pod
                                    needs to terminate gracefully upon probe failure
                                  format: int64
                                  type: integer
                                timeoutSeconds:
                                  description: Number of seconds after which the probe
                                    times out
                                  format: int32
                                  type: integer
                              type: object
                            stdin:
                              description: Whether this container should allocate
                                a buffer for stdin in the container runtime
                              type: boolean
                            stdinOnce:
                              description: Whether the container runtime should close
                                the stdin channel after it has been opened by a single
                                attach
                              type: boolean
                            terminationMessagePath:
                              description: 'Optional: Path at which the file to which
                                the container''s termination message will be written
                                is mounted into the container''s filesystem'
                              type: string
                            terminationMessagePolicy:
                              description: Indicate how the termination message should
                                be populated
                              type: string
                            tty:
                              description: Whether this container should allocate
                                a TTY for itself, also requires 'stdin' to be true
                              type: boolean
                            volumeDevices:
                              description: volumeDevices is the list of block devices
                                to be used by the container.
                              items:
                                description: volumeDevice describes a mapping of a
                                  raw block device within a container.
                                properties:
                                  devicePath:
                                    description: devicePath is the path inside of
                                      the container that the device will be mapped
                                      to.
                                    type: string
                                  name:
                                    description: name must match the name of a persistentVolumeClaim
                                      in the pod
                                    maxLength: 253
                                    type: string
                                required:
                                - devicePath
                                - name
                                type: object
                              type: array
                              x-kubernetes-list-map-keys:
                              - devicePath
                              x-kubernetes-list-type: map
                            volumeMounts:
                              description: Pod volumes to mount into the container's
                                filesystem
                              items:
                                description: VolumeMount describes a mounting of a
                                  Volume within a container.
                                properties:
                                  bindMountOptions:
                                    description: bindMountOptions is the list of additional
                                      bind mount options to apply when mounting this
                                      volume into the container
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: set
                                  mountPath:
                                    description: Path within the container at which
                                      the volume should be mounted.
                                    maxLength: 1024
                                    type: string
                                  mountPropagation:
                                    description: mountPropagation determines how mounts
                                      are propagated from the host to container and
                                      the other way around
                                    type: string
                                  name:
                                    description: This must match the Name of a Volume.
                                    maxLength: 253
                                    type: string
                                  readOnly:
                                    description: Mounted read-only if true, read-write
                                      otherwise (false or unspecified)
                                    type: boolean
                                  recursiveReadOnly:
                                    description: RecursiveReadOnly specifies whether
                                      read-only mounts should be handled recursively
                                    type: string
                                  subPath:
                                    description: Path within the volume from which
                                      the container's volume should be mounted
                                    type: string
                                  subPathExpr:
                                    description: Expanded path within the volume from
                                      which the container's volume should be mounted
                                    type: string
                                required:
                                - mountPath
                                - name
                                type: object
                              maxItems: 128
                              type: array
                              x-kubernetes-list-map-keys:
                              - mountPath
                              x-kubernetes-list-type: map
                            workingDir:
                              description: Container's working directory
                              type: string
                          required:
                          - name
                          type: object
                        maxItems: 16
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      dnsConfig:
                        description: Specifies the DNS parameters of a pod
                        properties:
                          nameservers:
                            description: A list of DNS name server IP addresses
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                          options:
                            description: A list of DNS resolver options
                            items:
                              description: PodDNSConfigOption defines DNS resolver
                                options of a pod.
                              properties:
                                name:
                                  description: Name is this DNS resolver option's
                                    name
                                  maxLength: 253
                                  type: string
                                value:
                                  description: Value is this DNS resolver option's
                                    value.
                                  type: string
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          searches:
                            description: A list of DNS search domains for host-name
                              lookup
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                      dnsPolicy:
                        description: Set DNS policy for the pod
                        type: string
                      enableServiceLinks:
                        description: EnableServiceLinks indicates whether information
                          about services should be injected into pod's environment
                          variables, matching the syntax of Docker links
                        type: boolean
                      ephemeralContainers:
                        description: List of ephemeral containers run in this pod
                        items:
                          description: An EphemeralContainer is a temporary container
                            that you may add to an existing Pod for user-initiated
                            activities such as debugging
                          properties:
                            args:
                              description: Arguments to the entrypoint
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            command:
                              description: Entrypoint array
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            env:
                              description: List of environment variables to set in
                                the container
                              items:
                                description: EnvVar represents an environment variable
                                  present in a Container.
                                properties:
                                  name:
                                    description: Name of the environment variable
                                    maxLength: 253
                                    type: string
                                  value:
                                    description: Variable references $(VAR_NAME) are
                                      expanded using the previously defined environment
                                      variables in the container and any service environment
                                      variables
                                    type: string
                                  valueFrom:
                                    description: Source for the environment variable's
                                      value
                                    properties:
                                      configMapKeyRef:
                                        description: Selects a key of a ConfigMap.
                                        properties:
                                          key:
                                            type: string
                                          name:
                                            maxLength: 253
                                            type: string
                                          optional:
                                            type: boolean
                                        required:
                                        - key
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      fieldRef:
                                        description: 'Selects a field of the pod:
                                          supports metadata.name, metadata.namespace,
                                          `metadata.labels[''<KEY>'']`, `metadata.annotations[''<KEY>'']`,
                                          spec.nodeName, spec.serviceAccountName,
                                          status.hostIP, status.podIP, status.podIPs.'
                                        properties:
                                          apiVersion:
                                            type: string
                                          fieldPath:
                                            type: string
                                        required:
                                        - fieldPath
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      fileKeyRef:
                                        description: FileKeyRef selects a key of the
                                          env file
                                        properties:
                                          key:
                                            type: string
                                          optional:
                                            type: boolean
                                          path:
                                            type: string
                                          volumeName:
                                            type: string
                                        required:
                                        - key
                                        - path
                                        - volumeName
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      resourceFieldRef:
                                        description: 'Selects a resource of the container:
                                          only resources limits and requests (limits.cpu,
                                          limits.memory, limits.ephemeral-storage,
                                          requests.cpu, requests.memory and requests.ephemeral-storage)
                                          are currently supported.'
                                        properties:
                                          containerName:
                                            type: string
                                          divisor:
                                            anyOf:
                                            - type: integer
                                            - type: string
                                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                            x-kubernetes-int-or-string: true
                                          resource:
                                            type: string
                                        required:
                                        - resource
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      secretKeyRef:
                                        description: Selects a key of a secret in
                                          the pod's namespace
                                        properties:
                                          key:
                                            type: string
                                          name:
                                            maxLength: 253
                                            type: string
                                          optional:
                                            type: boolean
                                        required:
                                        - key
                                        type: object
                                        x-kubernetes-map-type: atomic
                                    type: object
                                required:
                                - name
                                type: object
                              maxItems: 256
                              type: array
                              x-kubernetes-list-map-keys:
                              - name
                              x-kubernetes-list-type: map
                            envFrom:
                              description: List of sources to populate environment
                                variables in the container
                              items:
                                description: EnvFromSource represents the source of
                                  a set of ConfigMaps or Secrets
                                properties:
                                  configMapRef:
                                    description: The ConfigMap to select from
                                    properties:
                                      name:
                                        description: Name of the referent
                                        maxLength: 253
                                        type: string
                                      optional:
                                        description: Specify whether the ConfigMap
                                          must be defined
                                        type: boolean
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  prefix:
                                    description: Optional text to prepend to the name
                                      of each environment variable
                                    type: string
                                  secretRef:
                                    description: The Secret to select from
                                    properties:
                                      name:
                                        description: Name of the referent
                                        maxLength: 253
                                        type: string
                                      optional:
                                        description: Specify whether the Secret must
                                          be defined
                                        type: boolean
                                    type: object
                                    x-kubernetes-map-type: atomic
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            image:
                              description: Container image name
                              type: string
                            imagePullPolicy:
                              description: Image pull policy
                              type: string
                            lifecycle:
                              description: Lifecycle is not allowed for ephemeral
                                containers.
                              properties:
                                postStart:
                                  description: PostStart is called immediately after
                                    a container is created
                                  properties:
                                    exec:
                                      description: Exec specifies a command to execute
                                        in the container.
                                      properties:
                                        command:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                      type: object
                                    httpGet:
                                      description: HTTPGet specifies an HTTP GET request
                                        to perform.
                                      properties:
                                        host:
                                          type: string
                                        httpHeaders:
                                          items:
                                            properties:
                                              name:
                                                maxLength: 253
                                                type: string
                                              value:
                                                type: string
                                            required:
                                            - name
                                            - value
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        path:
                                          type: string
                                        port:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          x-kubernetes-int-or-string: true
                                        protocol:
                                          maxLength: 8
                                          type: string
                                        scheme:
                                          type: string
                                      required:
                                      - port
                                      type: object
                                    sleep:
                                      description: Sleep represents a duration that
                                        the container should sleep.
                                      properties:
                                        seconds:
                                          format: int64
                                          type: integer
                                      required:
                                      - seconds
                                      type: object
                                    tcpSocket:
                                      description: Deprecated
                                      properties:
                                        host:
                                          type: string
                                        port:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          x-kubernetes-int-or-string: true
                                      required:
                                      - port
                                      type: object
                                  type: object
                                preStop:
                                  description: PreStop is called immediately before
                                    a container is terminated due to an API request
                                    or management event such as liveness/startup probe
                                    failure, preemption, resource contention, etc
                                  properties:
                                    exec:
                                      description: Exec specifies a command to execute
                                        in the container.
                                      properties:
                                        command:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                      type: object
                                    httpGet:
                                      description: HTTPGet specifies an HTTP GET request
                                        to perform.
                                      properties:
                                        host:
                                          type: string
                                        httpHeaders:
                                          items:
                                            properties:
                                              name:
                                                maxLength: 253
                                                type: string
                                              value:
                                                type: string
                                            required:
                                            - name
                                            - value
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        path:
                                          type: string
                                        port:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          x-kubernetes-int-or-string: true
                                        protocol:
                                          maxLength: 8
                                          type: string
                                        scheme:
                                          type: string
                                      required:
                                      - port
                                      type: object
                                    sleep:
                                      description: Sleep represents a duration that
                                        the container should sleep.
                                      properties:
                                        seconds:
                                          format: int64
                                          type: integer
                                      required:
                                      - seconds
                                      type: object
                                    tcpSocket:
                                      description: Deprecated
                                      properties:
                                        host:
                                          type: string
                                        port:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          x-kubernetes-int-or-string: true
                                      required:
                                      - port
                                      type: object
                                  type: object
                                stopSignal:
                                  description: StopSignal defines which signal will
                                    be sent to a container when it is being stopped
                                  type: string
                              type: object
                            livenessProbe:
                              description: Probes are not allowed for ephemeral containers.
                              properties:
                                exec:
                                  description: Exec specifies a command to execute
                                    in the container.
                                  properties:
                                    command:
                                      description: Command is the command line to
                                        execute inside the container, the working
                                        directory for the command is root ('/') in
                                        the container's filesystem
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                failureThreshold:
                                  description: Minimum consecutive failures for the
                                    probe to be considered failed after having succeeded
                                  format: int32
                                  type: integer
                                grpc:
                                  description: GRPC specifies a GRPC HealthCheckRequest.
                                  properties:
                                    mode:
                                      description: mode specifies the connection mode
                                        for the gRPC health probe
                                      type: string
                                    port:
                                      description: Port number of the gRPC service
                                      format: int32
                                      type: integer
                                    service:
                                      description: Service is the name of the service
                                        to place in the gRPC HealthCheckRequest (see
                                        https://github.com/grpc/grpc/blob/master/doc/health-checking.md)
                                      type: string
                                  required:
                                  - port
                                  type: object
                                httpGet:
                                  description: HTTPGet specifies an HTTP GET request
                                    to perform.
                                  properties:
                                    host:
                                      description: Host name to connect to, defaults
                                        to the pod IP
                                      type: string
                                    httpHeaders:
                                      description: Custom headers to set in the request
                                      items:
                                        description: HTTPHeader describes a custom
                                          header to be used in HTTP probes
                                        properties:
                                          name:
                                            maxLength: 253
                                            type: string
                                          value:
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    path:
                                      description: Path to access on the HTTP server.
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      description: Name or number of the port to access
                                        on the container
                                      x-kubernetes-int-or-string: true
                                    protocol:
                                      description: Protocol selects the wire protocol
                                        for the probe connection
                                      maxLength: 8
                                      type: string
                                    scheme:
                                      description: Scheme to use for connecting to
                                        the host
                                      type: string
                                  required:
                                  - port
                                  type: object
                                initialDelaySeconds:
                                  description: Number of seconds after the container
                                    has started before liveness probes are initiated
                                  format: int32
                                  type: integer
                                periodSeconds:
                                  description: How often (in seconds) to perform the
                                    probe
                                  format: int32
                                  type: integer
                                successThreshold:
                                  description: Minimum consecutive successes for the
                                    probe to be considered successful after having
                                    failed
                                  format: int32
                                  type: integer
                                tcpSocket:
                                  description: TCPSocket specifies a connection to
                                    a TCP port.
                                  properties:
                                    host:
                                      description: 'Optional: Host name to connect
                                        to, defaults to the pod IP.'
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      description: Number or name of the port to access
                                        on the container
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                                terminationGracePeriodSeconds:
                                  description: Optional duration in seconds the pod
                                    needs to terminate gracefully upon probe failure
                                  format: int64
                                  type: integer
                                timeoutSeconds:
                                  description: Number of seconds after which the probe
                                    times out
                                  format: int32
                                  type: integer
                              type: object
                            name:
                              description: Name of the ephemeral container specified
                                as a DNS_LABEL
                              maxLength: 253
                              type: string
                            ports:
                              description: Ports are not allowed for ephemeral containers.
                              items:
                                description: ContainerPort represents a network port
                                  in a single container.
                                properties:
                                  containerPort:
                                    description: Number of port to expose on the pod's
                                      IP address
                                    format: int32
                                    type: integer
                                  hostIP:
                                    description: What host IP to bind the external
                                      port to.
                                    type: string
                                  hostPort:
                                    description: Number of port to expose on the host
                                    format: int32
                                    type: integer
                                  name:
                                    description: If specified, this must be an IANA_SVC_NAME
                                      and unique within the pod
                                    maxLength: 253
                                    type: string
                                  protocol:
                                    default: TCP
                                    description: Protocol for port
                                    maxLength: 8
                                    type: string
                                required:
                                - containerPort
                                type: object
                              maxItems: 16
                              type: array
                              x-kubernetes-list-map-keys:
                              - containerPort
                              - protocol
                              x-kubernetes-list-type: map
                            readinessProbe:
                              description: Probes are not allowed for ephemeral containers.
                              properties:
                                exec:
                                  description: Exec specifies a command to execute
                                    in the container.
                                  properties:
                                    command:
                                      description: Command is the command line to
                                        execute inside the container, the working
                                        directory for the command is root ('/') in
                                        the container's filesystem
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                failureThreshold:
                                  description: Minimum consecutive failures for the
                                    probe to be considered failed after having succeeded
                                  format: int32
                                  type: integer
                                grpc:
                                  description: GRPC specifies a GRPC HealthCheckRequest.
                                  properties:
                                    mode:
                                      description: mode specifies the connection mode
                                        for the gRPC health probe
                                      type: string
                                    port:
                                      description: Port number of the gRPC service
                                      format: int32
                                      type: integer
                                    service:
                                      description: Service is the name of the service
                                        to place in the gRPC HealthCheckRequest (see
                                        https://github.com/grpc/grpc/blob/master/doc/health-checking.md)
                                      type: string
                                  required:
                                  - port
                                  type: object
                                httpGet:
                                  description: HTTPGet specifies an HTTP GET request
                                    to perform.
                                  properties:
                                    host:
                                      description: Host name to connect to, defaults
                                        to the pod IP
                                      type: string
                                    httpHeaders:
                                      description: Custom headers to set in the request
                                      items:
                                        description: HTTPHeader describes a custom
                                          header to be used in HTTP probes
                                        properties:
                                          name:
                                            maxLength: 253
                                            type: string
                                          value:
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    path:
                                      description: Path to access on the HTTP server.
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      description: Name or number of the port to access
                                        on the container
                                      x-kubernetes-int-or-string: true
                                    protocol:
                                      description: Protocol selects the wire protocol
                                        for the probe connection
                                      maxLength: 8
                                      type: string
                                    scheme:
                                      description: Scheme to use for connecting to
                                        the host
                                      type: string
                                  required:
                                  - port
                                  type: object
                                initialDelaySeconds:
                                  description: Number of seconds after the container
                                    has started before liveness probes are initiated
                                  format: int32
                                  type: integer
                                periodSeconds:
                                  description: How often (in seconds) to perform the
                                    probe
                                  format: int32
                                  type: integer
                                successThreshold:
                                  description: Minimum consecutive successes for the
                                    probe to be considered successful after having
                                    failed
                                  format: int32
                                  type: integer
                                tcpSocket:
                                  description: TCPSocket specifies a connection to
                                    a TCP port.
                                  properties:
                                    host:
                                      description: 'Optional: Host name to connect
                                        to, defaults to the pod IP.'
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      description: Number or name of the port to access
                                        on the container
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                                terminationGracePeriodSeconds:
                                  description: Optional duration in seconds the pod
                                    needs to terminate gracefully upon probe failure
                                  format: int64
                                  type: integer
                                timeoutSeconds:
                                  description: Number of seconds after which the probe
                                    times out
                                  format: int32
                                  type: integer
                              type: object
                            resizePolicy:
                              description: Resources resize policy for the container.
                              items:
                                description: ContainerResizePolicy represents resource
                                  resize policy for the container.
                                properties:
                                  resourceName:
                                    description: Name of the resource to which this
                                      resource resize policy applies
                                    type: string
                                  restartPolicy:
                                    description: Restart policy to apply when specified
                                      resource is resized
                                    type: string
                                required:
                                - resourceName
                                - restartPolicy
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            resources:
                              description: Resources are not allowed for ephemeral
                                containers
                              properties:
                                claims:
                                  description: Claims lists the names of resources,
                                    defined in spec.resourceClaims, that are used
                                    by this container
                                  items:
                                    description: ResourceClaim references one entry
                                      in PodSpec.ResourceClaims.
                                    properties:
                                      name:
                                        description: Name must match the name of one
                                          entry in pod.spec.resourceClaims of the
                                          Pod where this field is used
                                        maxLength: 253
                                        type: string
                                      request:
                                        description: Request is the name chosen for
                                          a request in the referenced claim
                                        type: string
                                    required:
                                    - name
                                    type: object
                                  type: array
                                  x-kubernetes-list-map-keys:
                                  - name
                                  x-kubernetes-list-type: map
                                limits:
                                  additionalProperties:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                    x-kubernetes-int-or-string: true
                                  description: Limits describes the maximum amount
                                    of compute resources allowed
                                  type: object
                                requests:
                                  additionalProperties:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                    x-kubernetes-int-or-string: true
                                  description: Requests describes the minimum amount
                                    of compute resources required
                                  type: object
                              type: object
                            restartPolicy:
                              description: Restart policy for the container to manage
                                the restart behavior of each container within a pod
                              type: string
                            restartPolicyRules:
                              description: Represents a list of rules to be checked
                                to determine if the container should be restarted
                                on exit
                              items:
                                description: ContainerRestartRule describes how a
                                  container exit is handled.
                                properties:
                                  action:
                                    description: Specifies the action taken on a container
                                      exit if the requirements are satisfied
                                    type: string
                                  exitCodes:
                                    description: Represents the exit codes to check
                                      on container exits.
                                    properties:
                                      operator:
                                        description: Represents the relationship between
                                          the container exit code(s) and the specified
                                          values
                                        type: string
                                      values:
                                        description: Specifies the set of values to
                                          check for container exit codes
                                        items:
                                          format: int32
                                          type: integer
                                        type: array
                                        x-kubernetes-list-type: set
                                    required:
                                    - operator
                                    type: object
                                required:
                                - action
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            securityContext:
                              description: 'Optional: SecurityContext defines the
                                security options the ephemeral container should be
                                run with'
                              properties:
                                allowPrivilegeEscalation:
                                  description: AllowPrivilegeEscalation controls whether
                                    a process can gain more privileges than its parent
                                    process
                                  type: boolean
                                appArmorProfile:
                                  description: appArmorProfile is the AppArmor options
                                    to use by this container
                                  properties:
                                    localhostProfile:
                                      description: localhostProfile indicates a profile
                                        loaded on the node that should be used
                                      type: string
                                    type:
                                      description: type indicates which kind of AppArmor
                                        profile will be applied
                                      type: string
                                  required:
                                  - type
                                  type: object
                                capabilities:
                                  description: The capabilities to add/drop when running
                                    containers
                                  properties:
                                    add:
                                      description: Added capabilities
                                      items:
                                        description: Capability represent POSIX capabilities
                                          type
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    drop:
                                      description: Removed capabilities
                                      items:
                                        description: Capability represent POSIX capabilities
                                          type
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                privileged:
                                  description: Run container in privileged mode
                                  type: boolean
                                procMount:
                                  description: procMount denotes the type of proc
                                    mount to use for the containers
                                  type: string
                                readOnlyRootFilesystem:
                                  description: Whether this container has a read-only
                                    root filesystem
                                  type: boolean
                                runAsGroup:
                                  description: The GID to run the entrypoint of the
                                    container process
                                  format: int64
                                  type: integer
                                runAsNonRoot:
                                  description: Indicates that the container must run
                                    as a non-root user
                                  type: boolean
                                runAsUser:
                                  description: The UID to run the entrypoint of the
                                    container process
                                  format: int64
                                  type: integer
                                seLinuxOptions:
                                  description: The SELinux context to be applied to
                                    the container
                                  properties:
                                    level:
                                      description: Level is SELinux level label that
                                        applies to the container.
                                      type: string
                                    role:
                                      description: Role is a SELinux role label that
                                        applies to the container.
                                      type: string
                                    type:
                                      description: Type is a SELinux type label that
                                        applies to the container.
                                      type: string
                                    user:
                                      description: User is a SELinux user label that
                                        applies to the container.
                                      type: string
                                  type: object
                                seccompProfile:
                                  description: The seccomp options to use by this
                                    container
                                  properties:
                                    localhostProfile:
                                      description: localhostProfile indicates a profile
                                        defined in a file on the node should be used
                                      type: string
                                    type:
                                      description: type indicates which kind of seccomp
                                        profile will be applied
                                      type: string
                                  required:
                                  - type
                                  type: object
                                windowsOptions:
                                  description: The Windows specific settings applied
                                    to all containers
                                  properties:
                                    gmsaCredentialSpec:
                                      description: GMSACredentialSpec is where the
                                        GMSA admission webhook (https://github.com/kubernetes-sigs/windows-gmsa)
                                        inlines the contents of the GMSA credential
                                        spec named by the GMSACredentialSpecName field.
                                      type: string
                                    gmsaCredentialSpecName:
                                      description: GMSACredentialSpecName is the name
                                        of the GMSA credential spec to use.
                                      type: string
                                    hostProcess:
                                      description: HostProcess determines if a container
                                        should be run as a 'Host Process' container
                                      type: boolean
                                    runAsUserName:
                                      description: The UserName in Windows to run
                                        the entrypoint of the container process
                                      type: string
                                  type: object
                              type: object
                            startupProbe:
                              description: Probes are not allowed for ephemeral containers.
                              properties:
                                exec:
                                  description: Exec specifies a command to execute
                                    in the container.
                                  properties:
                                    command:
                                      description: Command is the command line to
                                        execute inside the container, the working
                                        directory for the command is root ('/') in
                                        the container's filesystem
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                failureThreshold:
                                  description: Minimum consecutive failures for the
                                    probe to be considered failed after having succeeded
                                  format: int32
                                  type: integer
                                grpc:
                                  description: GRPC specifies a GRPC HealthCheckRequest.
                                  properties:
                                    mode:
                                      description: mode specifies the connection mode
                                        for the gRPC health probe
                                      type: string
                                    port:
                                      description: Port number of the gRPC service
                                      format: int32
                                      type: integer
                                    service:
                                      description: Service is the name of the service
                                        to place in the gRPC HealthCheckRequest (see
                                        https://github.com/grpc/grpc/blob/master/doc/health-checking.md)
                                      type: string
                                  required:
                                  - port
                                  type: object
                                httpGet:
                                  description: HTTPGet specifies an HTTP GET request
                                    to perform.
                                  properties:
                                    host:
                                      description: Host name to connect to, defaults
                                        to the pod IP
                                      type: string
                                    httpHeaders:
                                      description: Custom headers to set in the request
                                      items:
                                        description: HTTPHeader describes a custom
                                          header to be used in HTTP probes
                                        properties:
                                          name:
                                            maxLength: 253
                                            type: string
                                          value:
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    path:
                                      description: Path to access on the HTTP server.
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      description: Name or number of the port to access
                                        on the container
                                      x-kubernetes-int-or-string: true
                                    protocol:
                                      description: Protocol selects the wire protocol
                                        for the probe connection
                                      maxLength: 8
                                      type: string
                                    scheme:
                                      description: Scheme to use for connecting to
                                        the host
                                      type: string
                                  required:
                                  - port
                                  type: object
                                initialDelaySeconds:
                                  description: Number of seconds after the container
                                    has started before liveness probes are initiated
                                  format: int32
                                  type: integer
                                periodSeconds:
                                  description: How often (in seconds) to perform the
                                    probe
                                  format: int32
                                  type: integer
                                successThreshold:
                                  description: Minimum consecutive successes for the
                                    probe to be considered successful after having
                                    failed
                                  format: int32
                                  type: integer
                                tcpSocket:
                                  description: TCPSocket specifies a connection to
                                    a TCP port.
                                  properties:
                                    host:
                                      description: 'Optional: Host name to connect
                                        to, defaults to the pod IP.'
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      description: Number or name of the port to access
                                        on the container
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                                terminationGracePeriodSeconds:
                                  description: Optional duration in seconds the pod
                                    needs to terminate gracefully upon probe failure
                                  format: int64
                                  type: integer
                                timeoutSeconds:
                                  description: Number of seconds after which the probe
                                    times out
                                  format: int32
                                  type: integer
                              type: object
                            stdin:
                              description: Whether this container should allocate
                                a buffer for stdin in the container runtime
                              type: boolean
                            stdinOnce:
                              description: Whether the container runtime should close
                                the stdin channel after it has been opened by a single
                                attach
                              type: boolean
                            targetContainerName:
                              description: If set, the name of the container from
                                PodSpec that this ephemeral container targets
                              type: string
                            terminationMessagePath:
                              description: 'Optional: Path at which the file to which
                                the container''s termination message will be written
                                is mounted into the container''s filesystem'
                              type: string
                            terminationMessagePolicy:
                              description: Indicate how the termination message should
                                be populated
                              type: string
                            tty:
                              description: Whether this container should allocate
                                a TTY for itself, also requires 'stdin' to be true
                              type: boolean
                            volumeDevices:
                              description: volumeDevices is the list of block devices
                                to be used by the container.
                              items:
                                description: volumeDevice describes a mapping of a
                                  raw block device within a container.
                                properties:
                                  devicePath:
                                    description: devicePath is the path inside of
                                      the container that the device will be mapped
                                      to.
                                    type: string
                                  name:
                                    description: name must match the name of a persistentVolumeClaim
                                      in the pod
                                    maxLength: 253
                                    type: string
                                required:
                                - devicePath
                                - name
                                type: object
                              type: array
                              x-kubernetes-list-map-keys:
                              - devicePath
                              x-kubernetes-list-type: map
                            volumeMounts:
                              description: Pod volumes to mount into the container's
                                filesystem
                              items:
                                description: VolumeMount describes a mounting of a
                                  Volume within a container.
                                properties:
                                  bindMountOptions:
                                    description: bindMountOptions is the list of additional
                                      bind mount options to apply when mounting this
                                      volume into the container
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: set
                                  mountPath:
                                    description: Path within the container at which
                                      the volume should be mounted.
                                    maxLength: 1024
                                    type: string
                                  mountPropagation:
                                    description: mountPropagation determines how mounts
                                      are propagated from the host to container and
                                      the other way around
                                    type: string
                                  name:
                                    description: This must match the Name of a Volume.
                                    maxLength: 253
                                    type: string
                                  readOnly:
                                    description: Mounted read-only if true, read-write
                                      otherwise (false or unspecified)
                                    type: boolean
                                  recursiveReadOnly:
                                    description: RecursiveReadOnly specifies whether
                                      read-only mounts should be handled recursively
                                    type: string
                                  subPath:
                                    description: Path within the volume from which
                                      the container's volume should be mounted
                                    type: string
                                  subPathExpr:
                                    description: Expanded path within the volume from
                                      which the container's volume should be mounted
                                    type: string
                                required:
                                - mountPath
                                - name
                                type: object
                              maxItems: 128
                              type: array
                              x-kubernetes-list-map-keys:
                              - mountPath
                              x-kubernetes-list-type: map
                            workingDir:
                              description: Container's working directory
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      evictionResponders:
                        description: evictionResponders reference responders that
                          react to Evictions based on EvictionRequests
                        items:
                          description: EvictionResponder allows you to specify the
                            responder reacting to an Eviction
                          properties:
                            name:
                              description: name allows you to identify the responder
                                responding to the Eviction
                              maxLength: 253
                              minLength: 1
                              type: string
                            priority:
                              description: priority for this responder
                              format: int32
                              maximum: 100000
                              minimum: 0
                              type: integer
                          required:
                          - name
                          - priority
                          type: object
                          x-kubernetes-map-type: atomic
                        maxItems: 10
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      hostAliases:
                        description: HostAliases is an optional list of hosts and
                          IPs that will be injected into the pod's hosts file if specified.
                        items:
                          description: HostAlias holds the mapping between IP and
                            hostnames that will be injected as an entry in the pod's
                            hosts file.
                          properties:
                            hostnames:
                              description: Hostnames for the above IP address.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            ip:
                              description: IP address of the host file entry.
                              type: string
                          required:
                          - ip
                          type: object
                        type: array
                        x-kubernetes-list-map-keys:
                        - ip
                        x-kubernetes-list-type: map
                      hostIPC:
                        description: Use the host's ipc namespace
                        type: boolean
                      hostNetwork:
                        description: Host networking requested for this pod
                        type: boolean
                      hostPID:
                        description: Use the host's pid namespace
                        type: boolean
                      hostUsers:
                        description: Use the host's user namespace
                        type: boolean
                      hostname:
                        description: Specifies the hostname of the Pod If not specified,
                          the pod's hostname will be set to a system-defined value.
                        type: string
                      hostnameOverride:
                        description: HostnameOverride specifies an explicit override
                          for the pod's hostname as perceived by the pod
                        type: string
                      imagePullSecrets:
                        description: ImagePullSecrets is an optional list of references
                          to secrets in the same namespace to use for pulling any
                          of the images used by this PodSpec
                        items:
                          description: LocalObjectReference contains enough information
                            to let you locate the referenced object inside the same
                            namespace.
                          properties:
                            name:
                              default: ""
                              description: Name of the referent
                              maxLength: 253
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      initContainers:
                        description: List of initialization containers belonging to
                          the pod
                        items:
                          description: A single application container that you want
                            to run within a pod.
                          properties:
                            args:
                              description: Arguments to the entrypoint
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            command:
                              description: Entrypoint array
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            env:
                              description: List of environment variables to set in
                                the container
                              items:
                                description: EnvVar represents an environment variable
                                  present in a Container.
                                properties:
                                  name:
                                    description: Name of the environment variable
                                    maxLength: 253
                                    type: string
                                  value:
                                    description: Variable references $(VAR_NAME) are
                                      expanded using the previously defined environment
                                      variables in the container and any service environment
                                      variables
                                    type: string
                                  valueFrom:
                                    description: Source for the environment variable's
                                      value
                                    properties:
                                      configMapKeyRef:
                                        description: Selects a key of a ConfigMap.
                                        properties:
                                          key:
                                            type: string
                                          name:
                                            maxLength: 253
                                            type: string
                                          optional:
                                            type: boolean
                                        required:
                                        - key
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      fieldRef:
                                        description: 'Selects a field of the pod:
                                          supports metadata.name, metadata.namespace,
                                          `metadata.labels[''<KEY>'']`, `metadata.annotations[''<KEY>'']`,
                                          spec.nodeName, spec.serviceAccountName,
                                          status.hostIP, status.podIP, status.podIPs.'
                                        properties:
                                          apiVersion:
                                            type: string
                                          fieldPath:
                                            type: string
                                        required:
                                        - fieldPath
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      fileKeyRef:
                                        description: FileKeyRef selects a key of the
                                          env file
                                        properties:
                                          key:
                                            type: string
                                          optional:
                                            type: boolean
                                          path:
                                            type: string
                                          volumeName:
                                            type: string
                                        required:
                                        - key
                                        - path
                                        - volumeName
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      resourceFieldRef:
                                        description: 'Selects a resource of the container:
                                          only resources limits and requests (limits.cpu,
                                          limits.memory, limits.ephemeral-storage,
                                          requests.cpu, requests.memory and requests.ephemeral-storage)
                                          are currently supported.'
                                        properties:
                                          containerName:
                                            type: string
                                          divisor:
                                            anyOf:
                                            - type: integer
                                            - type: string
                                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                            x-kubernetes-int-or-string: true
                                          resource:
                                            type: string
                                        required:
                                        - resource
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      secretKeyRef:
                                        description: Selects a key of a secret in
                                          the pod's namespace
                                        properties:
                                          key:
                                            type: string
                                          name:
                                            maxLength: 253
                                            type: string
                                          optional:
                                            type: boolean
                                        required:
                                        - key
                                        type: object
                                        x-kubernetes-map-type: atomic
                                    type: object
                                required:
                                - name
                                type: object
                              maxItems: 256
                              type: array
                              x-kubernetes-list-map-keys:
                              - name
                              x-kubernetes-list-type: map
                            envFrom:
                              description: List of sources to populate environment
                                variables in the container
                              items:
                                description: EnvFromSource represents the source of
                                  a set of ConfigMaps or Secrets
                                properties:
                                  configMapRef:
                                    description: The ConfigMap to select from
                                    properties:
                                      name:
                                        description: Name of the referent
                                        maxLength: 253
                                        type: string
                                      optional:
                                        description: Specify whether the ConfigMap
                                          must be defined
                                        type: boolean
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  prefix:
                                    description: Optional text to prepend to the name
                                      of each environment variable
                                    type: string
                                  secretRef:
                                    description: The Secret to select from
                                    properties:
                                      name:
                                        description: Name of the referent
                                        maxLength: 253
                                        type: string
                                      optional:
                                        description: Specify whether the Secret must
                                          be defined
                                        type: boolean
                                    type: object
                                    x-kubernetes-map-type: atomic
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            image:
                              description: Container image name
                              type: string
                            imagePullPolicy:
                              description: Image pull policy
                              type: string
                            lifecycle:
                              description: Actions that the management system should
                                take in response to container lifecycle events
                              properties:
                                postStart:
                                  description: PostStart is called immediately after
                                    a container is created
                                  properties:
                                    exec:
                                      description: Exec specifies a command to execute
                                        in the container.
                                      properties:
                                        command:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                      type: object
                                    httpGet:
                                      description: HTTPGet specifies an HTTP GET request
                                        to perform.
                                      properties:
                                        host:
                                          type: string
                                        httpHeaders:
                                          items:
                                            properties:
                                              name:
                                                maxLength: 253
                                                type: string
                                              value:
                                                type: string
                                            required:
                                            - name
                                            - value
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        path:
                                          type: string
                                        port:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          x-kubernetes-int-or-string: true
                                        protocol:
                                          maxLength: 8
                                          type: string
                                        scheme:
                                          type: string
                                      required:
                                      - port
                                      type: object
                                    sleep:
                                      description: Sleep represents a duration that
                                        the container should sleep.
                                      properties:
                                        seconds:
                                          format: int64
                                          type: integer
                                      required:
                                      - seconds
                                      type: object
                                    tcpSocket:
                                      description: Deprecated
                                      properties:
                                        host:
                                          type: string
                                        port:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          x-kubernetes-int-or-string: true
                                      required:
                                      - port
                                      type: object
                                  type: object
                                preStop:
                                  description: PreStop is called immediately before
                                    a container is terminated due to an API request
                                    or management event such as liveness/startup probe
                                    failure, preemption, resource contention, etc
                                  properties:
                                    exec:
                                      description: Exec specifies a command to execute
                                        in the container.
                                      properties:
                                        command:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                      type: object
                                    httpGet:
                                      description: HTTPGet specifies an HTTP GET request
                                        to perform.
                                      properties:
                                        host:
                                          type: string
                                        httpHeaders:
                                          items:
                                            properties:
                                              name:
                                                maxLength: 253
                                                type: string
                                              value:
                                                type: string
                                            required:
                                            - name
                                            - value
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        path:
                                          type: string
                                        port:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          x-kubernetes-int-or-string: true
                                        protocol:
                                          maxLength: 8
                                          type: string
                                        scheme:
                                          type: string
                                      required:
                                      - port
                                      type: object
                                    sleep:
                                      description: Sleep represents a duration that
                                        the container should sleep.
                                      properties:
                                        seconds:
                                          format: int64
                                          type: integer
                                      required:
                                      - seconds
                                      type: object
                                    tcpSocket:
                                      description: Deprecated
                                      properties:
                                        host:
                                          type: string
                                        port:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          x-kubernetes-int-or-string: true
                                      required:
                                      - port
                                      type: object
                                  type: object
                                stopSignal:
                                  description: StopSignal defines which signal will
                                    be sent to a container when it is being stopped
                                  type: string
                              type: object
                            livenessProbe:
                              description: Periodic probe of container liveness
                              properties:
                                exec:
                                  description: Exec specifies a command to execute
                                    in the container.
                                  properties:
                                    command:
                                      description: Command is the command line to
                                        execute inside the container, the working
                                        directory for the command is root ('/') in
                                        the container's filesystem
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                failureThreshold:
                                  description: Minimum consecutive failures for the
                                    probe to be considered failed after having succeeded
                                  format: int32
                                  type: integer
                                grpc:
                                  description: GRPC specifies a GRPC HealthCheckRequest.
                                  properties:
                                    mode:
                                      description: mode specifies the connection mode
                                        for the gRPC health probe
                                      type: string
                                    port:
                                      description: Port number of the gRPC service
                                      format: int32
                                      type: integer
                                    service:
                                      description: Service is the name of the service
                                        to place in the gRPC HealthCheckRequest (see
                                        https://github.com/grpc/grpc/blob/master/doc/health-checking.md)
                                      type: string
                                  required:
                                  - port
                                  type: object
                                httpGet:
                                  description: HTTPGet specifies an HTTP GET request
                                    to perform.
                                  properties:
                                    host:
                                      description: Host name to connect to, defaults
                                        to the pod IP
                                      type: string
                                    httpHeaders:
                                      description: Custom headers to set in the request
                                      items:
                                        description: HTTPHeader describes a custom
                                          header to be used in HTTP probes
                                        properties:
                                          name:
                                            maxLength: 253
                                            type: string
                                          value:
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    path:
                                      description: Path to access on the HTTP server.
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      description: Name or number of the port to access
                                        on the container
                                      x-kubernetes-int-or-string: true
                                    protocol:
                                      description: Protocol selects the wire protocol
                                        for the probe connection
                                      maxLength: 8
                                      type: string
                                    scheme:
                                      description: Scheme to use for connecting to
                                        the host
                                      type: string
                                  required:
                                  - port
                                  type: object
                                initialDelaySeconds:
                                  description: Number of seconds after the container
                                    has started before liveness probes are initiated
                                  format: int32
                                  type: integer
                                periodSeconds:
                                  description: How often (in seconds) to perform the
                                    probe
                                  format: int32
                                  type: integer
                                successThreshold:
                                  description: Minimum consecutive successes for the
                                    probe to be considered successful after having
                                    failed
                                  format: int32
                                  type: integer
                                tcpSocket:
                                  description: TCPSocket specifies a connection to
                                    a TCP port.
                                  properties:
                                    host:
                                      description: 'Optional: Host name to connect
                                        to, defaults to the pod IP.'
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      description: Number or name of the port to access
                                        on the container
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                                terminationGracePeriodSeconds:
                                  description: Optional duration in seconds the pod
                                    needs to terminate gracefully upon probe failure
                                  format: int64
                                  type: integer
                                timeoutSeconds:
                                  description: Number of seconds after which the probe
                                    times out
                                  format: int32
                                  type: integer
                              type: object
                            name:
                              description: Name of the container specified as a DNS_LABEL
                              maxLength: 253
                              type: string
                            ports:
                              description: List of ports to expose from the container
                              items:
                                description: ContainerPort represents a network port
                                  in a single container.
                                properties:
                                  containerPort:
                                    description: Number of port to expose on the pod's
                                      IP address
                                    format: int32
                                    type: integer
                                  hostIP:
                                    description: What host IP to bind the external
                                      port to.
                                    type: string
                                  hostPort:
                                    description: Number of port to expose on the host
                                    format: int32
                                    type: integer
                                  name:
                                    description: If specified, this must be an IANA_SVC_NAME
                                      and unique within the pod
                                    maxLength: 253
                                    type: string
                                  protocol:
                                    default: TCP
                                    description: Protocol for port
                                    maxLength: 8
                                    type: string
                                required:
                                - containerPort
                                type: object
                              maxItems: 16
                              type: array
                              x-kubernetes-list-map-keys:
                              - containerPort
                              - protocol
                              x-kubernetes-list-type: map
                            readinessProbe:
                              description: Periodic probe of container service readiness
                              properties:
                                exec:
                                  description: Exec specifies a command to execute
                                    in the container.
                                  properties:
                                    command:
                                      description: Command is the command line to
                                        execute inside the container, the working
                                        directory for the command is root ('/') in
                                        the container's filesystem
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                failureThreshold:
                                  description: Minimum consecutive failures for the
                                    probe to be considered failed after having succeeded
                                  format: int32
                                  type: integer
                                grpc:
                                  description: GRPC specifies a GRPC HealthCheckRequest.
                                  properties:
                                    mode:
                                      description: mode specifies the connection mode
                                        for the gRPC health probe
                                      type: string
                                    port:
                                      description: Port number of the gRPC service
                                      format: int32
                                      type: integer
                                    service:
                                      description: Service is the name of the service
                                        to place in the gRPC HealthCheckRequest (see
                                        https://github.com/grpc/grpc/blob/master/doc/health-checking.md)
                                      type: string
                                  required:
                                  - port
                                  type: object
                                httpGet:
                                  description: HTTPGet specifies an HTTP GET request
                                    to perform.
                                  properties:
                                    host:
                                      description: Host name to connect to, defaults
                                        to the pod IP
                                      type: string
                                    httpHeaders:
                                      description: Custom headers to set in the request
                                      items:
                                        description: HTTPHeader describes a custom
                                          header to be used in HTTP probes
                                        properties:
                                          name:
                                            maxLength: 253
                                            type: string
                                          value:
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    path:
                                      description: Path to access on the HTTP server.
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      description: Name or number of the port to access
                                        on the container
                                      x-kubernetes-int-or-string: true
                                    protocol:
                                      description: Protocol selects the wire protocol
                                        for the probe connection
                                      maxLength: 8
                                      type: string
                                    scheme:
                                      description: Scheme to use for connecting to
                                        the host
                                      type: string
                                  required:
                                  - port
                                  type: object
                                initialDelaySeconds:
                                  description: Number of seconds after the container
                                    has started before liveness probes are initiated
                                  format: int32
                                  type: integer
                                periodSeconds:
                                  description: How often (in seconds) to perform the
                                    probe
                                  format: int32
                                  type: integer
                                successThreshold:
                                  description: Minimum consecutive successes for the
                                    probe to be considered successful after having
                                    failed
                                  format: int32
                                  type: integer
                                tcpSocket:
                                  description: TCPSocket specifies a connection to
                                    a TCP port.
                                  properties:
                                    host:
                                      description: 'Optional: Host name to connect
                                        to, defaults to the pod IP.'
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      description: Number or name of the port to access
                                        on the container
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                                terminationGracePeriodSeconds:
                                  description: Optional duration in seconds the pod
                                    needs to terminate gracefully upon probe failure
                                  format: int64
                                  type: integer
                                timeoutSeconds:
                                  description: Number of seconds after which the probe
                                    times out
                                  format: int32
                                  type: integer
                              type: object
                            resizePolicy:
                              description: Resources resize policy for the container
                              items:
                                description: ContainerResizePolicy represents resource
                                  resize policy for the container.
                                properties:
                                  resourceName:
                                    description: Name of the resource to which this
                                      resource resize policy applies
                                    type: string
                                  restartPolicy:
                                    description: Restart policy to apply when specified
                                      resource is resized
                                    type: string
                                required:
                                - resourceName
                                - restartPolicy
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            resources:
                              description: Compute Resources required by this container
                              properties:
                                claims:
                                  description: Claims lists the names of resources,
                                    defined in spec.resourceClaims, that are used
                                    by this container
                                  items:
                                    description: ResourceClaim references one entry
                                      in PodSpec.ResourceClaims.
                                    properties:
                                      name:
                                        description: Name must match the name of one
                                          entry in pod.spec.resourceClaims of the
                                          Pod where this field is used
                                        maxLength: 253
                                        type: string
                                      request:
                                        description: Request is the name chosen for
                                          a request in the referenced claim
                                        type: string
                                    required:
                                    - name
                                    type: object
                                  type: array
                                  x-kubernetes-list-map-keys:
                                  - name
                                  x-kubernetes-list-type: map
                                limits:
                                  additionalProperties:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                    x-kubernetes-int-or-string: true
                                  description: Limits describes the maximum amount
                                    of compute resources allowed
                                  type: object
                                requests:
                                  additionalProperties:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                    x-kubernetes-int-or-string: true
                                  description: Requests describes the minimum amount
                                    of compute resources required
                                  type: object
                              type: object
                            restartPolicy:
                              description: RestartPolicy defines the restart behavior
                                of individual containers in a pod
                              type: string
                            restartPolicyRules:
                              description: Represents a list of rules to be checked
                                to determine if the container should be restarted
                                on exit
                              items:
                                description: ContainerRestartRule describes how a
                                  container exit is handled.
                                properties:
                                  action:
                                    description: Specifies the action taken on a container
                                      exit if the requirements are satisfied
                                    type: string
                                  exitCodes:
                                    description: Represents the exit codes to check
                                      on container exits.
                                    properties:
                                      operator:
                                        description: Represents the relationship between
                                          the container exit code(s) and the specified
                                          values
                                        type: string
                                      values:
                                        description: Specifies the set of values to
                                          check for container exit codes
                                        items:
                                          format: int32
                                          type: integer
                                        type: array
                                        x-kubernetes-list-type: set
                                    required:
                                    - operator
                                    type: object
                                required:
                                - action
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            securityContext:
                              description: SecurityContext defines the security options
                                the container should be run with
                              properties:
                                allowPrivilegeEscalation:
                                  description: AllowPrivilegeEscalation controls whether
                                    a process can gain more privileges than its parent
                                    process
                                  type: boolean
                                appArmorProfile:
                                  description: appArmorProfile is the AppArmor options
                                    to use by this container
                                  properties:
                                    localhostProfile:
                                      description: localhostProfile indicates a profile
                                        loaded on the node that should be used
                                      type: string
                                    type:
                                      description: type indicates which kind of AppArmor
                                        profile will be applied
                                      type: string
                                  required:
                                  - type
                                  type: object
                                capabilities:
                                  description: The capabilities to add/drop when running
                                    containers
                                  properties:
                                    add:
                                      description: Added capabilities
                                      items:
                                        description: Capability represent POSIX capabilities
                                          type
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    drop:
                                      description: Removed capabilities
                                      items:
                                        description: Capability represent POSIX capabilities
                                          type
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                privileged:
                                  description: Run container in privileged mode
                                  type: boolean
                                procMount:
                                  description: procMount denotes the type of proc
                                    mount to use for the containers
                                  type: string
                                readOnlyRootFilesystem:
                                  description: Whether this container has a read-only
                                    root filesystem
                                  type: boolean
                                runAsGroup:
                                  description: The GID to run the entrypoint of the
                                    container process
                                  format: int64
                                  type: integer
                                runAsNonRoot:
                                  description: Indicates that the container must run
                                    as a non-root user
                                  type: boolean
                                runAsUser:
                                  description: The UID to run the entrypoint of the
                                    container process
                                  format: int64
                                  type: integer
                                seLinuxOptions:
                                  description: The SELinux context to be applied to
                                    the container
                                  properties:
                                    level:
                                      description: Level is SELinux level label that
                                        applies to the container.
                                      type: string
                                    role:
                                      description: Role is a SELinux role label that
                                        applies to the container.
                                      type: string
                                    type:
                                      description: Type is a SELinux type label that
                                        applies to the container.
                                      type: string
                                    user:
                                      description: User is a SELinux user label that
                                        applies to the container.
                                      type: string
                                  type: object
                                seccompProfile:
                                  description: The seccomp options to use by this
                                    container
                                  properties:
                                    localhostProfile:
                                      description: localhostProfile indicates a profile
                                        defined in a file on the node should be used
                                      type: string
                                    type:
                                      description: type indicates which kind of seccomp
                                        profile will be applied
                                      type: string
                                  required:
                                  - type
                                  type: object
                                windowsOptions:
                                  description: The Windows specific settings applied
                                    to all containers
                                  properties:
                                    gmsaCredentialSpec:
                                      description: GMSACredentialSpec is where the
                                        GMSA admission webhook (https://github.com/kubernetes-sigs/windows-gmsa)
                                        inlines the contents of the GMSA credential
                                        spec named by the GMSACredentialSpecName field.
                                      type: string
                                    gmsaCredentialSpecName:
                                      description: GMSACredentialSpecName is the name
                                        of the GMSA credential spec to use.
                                      type: string
                                    hostProcess:
                                      description: HostProcess determines if a container
                                        should be run as a 'Host Process' container
                                      type: boolean
                                    runAsUserName:
                                      description: The UserName in Windows to run
                                        the entrypoint of the container process
                                      type: string
                                  type: object
                              type: object
                            startupProbe:
                              description: StartupProbe indicates that the Pod has
                                successfully initialized
                              properties:
                                exec:
                                  description: Exec specifies a command to execute
                                    in the container.
                                  properties:
                                    command:
                                      description: Command is the command line to
                                        execute inside the container, the working
                                        directory for the command is root ('/') in
                                        the container's filesystem
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                failureThreshold:
                                  description: Minimum consecutive failures for the
                                    probe to be considered failed after having succeeded
                                  format: int32
                                  type: integer
                                grpc:
                                  description: GRPC specifies a GRPC HealthCheckRequest.
                                  properties:
                                    mode:
                                      description: mode specifies the connection mode
                                        for the gRPC health probe
                                      type: string
                                    port:
                                      description: Port number of the gRPC service
                                      format: int32
                                      type: integer
                                    service:
                                      description: Service is the name of the service
                                        to place in the gRPC HealthCheckRequest (see
                                        https://github.com/grpc/grpc/blob/master/doc/health-checking.md)
                                      type: string
                                  required:
                                  - port
                                  type: object
                                httpGet:
                                  description: HTTPGet specifies an HTTP GET request
                                    to perform.
                                  properties:
                                    host:
                                      description: Host name to connect to, defaults
                                        to the pod IP
                                      type: string
                                    httpHeaders:
                                      description: Custom headers to set in the request
                                      items:
                                        description: HTTPHeader describes a custom
                                          header to be used in HTTP probes
                                        properties:
                                          name:
                                            maxLength: 253
                                            type: string
                                          value:
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    path:
                                      description: Path to access on the HTTP server.
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      description: Name or number of the port to access
                                        on the container
                                      x-kubernetes-int-or-string: true
                                    protocol:
                                      description: Protocol selects the wire protocol
                                        for the probe connection
                                      maxLength: 8
                                      type: string
                                    scheme:
                                      description: Scheme to use for connecting to
                                        the host
                                      type: string
                                  required:
                                  - port
                                  type: object
                                initialDelaySeconds:
                                  description: Number of seconds after the container
                                    has started before liveness probes are initiated
                                  format: int32
                                  type: integer
                                periodSeconds:
                                  description: How often (in seconds) to perform the
                                    probe
                                  format: int32
                                  type: integer
                                successThreshold:
                                  description: Minimum consecutive successes for the
                                    probe to be considered successful after having
                                    failed
                                  format: int32
                                  type: integer
                                tcpSocket:
                                  description: TCPSocket specifies a connection to
                                    a TCP port.
                                  properties:
                                    host:
                                      description: 'Optional: Host name to connect
                                        to, defaults to the pod IP.'
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      description: Number or name of the port to access
                                        on the container
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                                terminationGracePeriodSeconds:
                                  description: Optional duration in seconds the pod
                                    needs to terminate gracefully upon probe failure
                                  format: int64
                                  type: integer
                                timeoutSeconds:
                                  description: Number of seconds after which the probe
                                    times out
                                  format: int32
                                  type: integer
                              type: object
                            stdin:
                              description: Whether this container should allocate
                                a buffer for stdin in the container runtime
                              type: boolean
                            stdinOnce:
                              description: Whether the container runtime should close
                                the stdin channel after it has been opened by a single
                                attach
                              type: boolean
                            terminationMessagePath:
                              description: 'Optional: Path at which the file to which
                                the container''s termination message will be written
                                is mounted into the container''s filesystem'
                              type: string
                            terminationMessagePolicy:
                              description: Indicate how the termination message should
                                be populated
                              type: string
                            tty:
                              description: Whether this container should allocate
                                a TTY for itself, also requires 'stdin' to be true
                              type: boolean
                            volumeDevices:
                              description: volumeDevices is the list of block devices
                                to be used by the container.
                              items:
                                description: volumeDevice describes a mapping of a
                                  raw block device within a container.
                                properties:
                                  devicePath:
                                    description: devicePath is the path inside of
                                      the container that the device will be mapped
                                      to.
                                    type: string
                                  name:
                                    description: name must match the name of a persistentVolumeClaim
                                      in the pod
                                    maxLength: 253
                                    type: string
                                required:
                                - devicePath
                                - name
                                type: object
                              type: array
                              x-kubernetes-list-map-keys:
                              - devicePath
                              x-kubernetes-list-type: map
                            volumeMounts:
                              description: Pod volumes to mount into the container's
                                filesystem
                              items:
                                description: VolumeMount describes a mounting of a
                                  Volume within a container.
                                properties:
                                  bindMountOptions:
                                    description: bindMountOptions is the list of additional
                                      bind mount options to apply when mounting this
                                      volume into the container
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: set
                                  mountPath:
                                    description: Path within the container at which
                                      the volume should be mounted.
                                    maxLength: 1024
                                    type: string
                                  mountPropagation:
                                    description: mountPropagation determines how mounts
                                      are propagated from the host to container and
                                      the other way around
                                    type: string
                                  name:
                                    description: This must match the Name of a Volume.
                                    maxLength: 253
                                    type: string
                                  readOnly:
                                    description: Mounted read-only if true, read-write
                                      otherwise (false or unspecified)
                                    type: boolean
                                  recursiveReadOnly:
                                    description: RecursiveReadOnly specifies whether
                                      read-only mounts should be handled recursively
                                    type: string
                                  subPath:
                                    description: Path within the volume from which
                                      the container's volume should be mounted
                                    type: string
                                  subPathExpr:
                                    description: Expanded path within the volume from
                                      which the container's volume should be mounted
                                    type: string
                                required:
                                - mountPath
                                - name
                                type: object
                              maxItems: 128
                              type: array
                              x-kubernetes-list-map-keys:
                              - mountPath
                              x-kubernetes-list-type: map
                            workingDir:
                              description: Container's working directory
                              type: string
                          required:
                          - name
                          type: object
                        maxItems: 16
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      nodeName:
                        description: NodeName indicates in which node this pod is
                          scheduled
                        type: string
                      nodeSelector:
                        additionalProperties:
                          type: string
                        description: NodeSelector is a selector which must be true
                          for the pod to fit on a node
                        type: object
                        x-kubernetes-map-type: atomic
                      os:
                        description: Specifies the OS of the containers in the pod
                        properties:
                          name:
                            description: Name is the name of the operating system
                            maxLength: 253
                            type: string
                        required:
                        - name
                        type: object
                      overhead:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                          x-kubernetes-int-or-string: true
                        description: Overhead represents the resource overhead associated
                          with running a pod for a given RuntimeClass
                        type: object
                      preemptionPolicy:
                        description: PreemptionPolicy is the Policy for preempting
                          pods with lower priority
                        type: string
                      priority:
                        description: The priority value
                        format: int32
                        type: integer
                      priorityClassName:
                        description: If specified, indicates the pod's priority
                        type: string
                      readinessGates:
                        description: If specified, all readiness gates will be evaluated
                          for pod readiness
                        items:
                          description: PodReadinessGate contains the reference to
                            a pod condition
                          properties:
                            conditionType:
                              description: ConditionType refers to a condition in
                                the pod's condition list with matching type.
                              type: string
                          required:
                          - conditionType
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      resourceClaims:
                        description: ResourceClaims defines which ResourceClaims must
                          be allocated and reserved before the Pod is allowed to start
                        items:
                          description: PodResourceClaim references exactly one ResourceClaim,
                            either directly or by naming a ResourceClaimTemplate which
                            is then turned into a ResourceClaim for the pod
                          properties:
                            name:
                              description: Name uniquely identifies this resource
                                claim inside the pod
                              maxLength: 253
                              type: string
                            resourceClaimName:
                              description: ResourceClaimName is the name of a ResourceClaim
                                object in the same namespace as this pod
                              type: string
                            resourceClaimTemplateName:
                              description: ResourceClaimTemplateName is the name of
                                a ResourceClaimTemplate object in the same namespace
                                as this pod
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      resources:
                        description: Resources is the total amount of CPU and Memory
                          resources required by all containers in the pod
                        properties:
                          claims:
                            description: Claims lists the names of resources, defined
                              in spec.resourceClaims, that are used by this container
                            items:
                              description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                              properties:
                                name:
                                  description: Name must match the name of one entry
                                    in pod.spec.resourceClaims of the Pod where this
                                    field is used
                                  maxLength: 253
                                  type: string
                                request:
                                  description: Request is the name chosen for a request
                                    in the referenced claim
                                  type: string
                              required:
                              - name
                              type: object
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                          limits:
                            additionalProperties:
                              anyOf:
                              - type: integer
                              - type: string
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                              x-kubernetes-int-or-string: true
                            description: Limits describes the maximum amount of compute
                              resources allowed
                            type: object
                          requests:
                            additionalProperties:
                              anyOf:
                              - type: integer
                              - type: string
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                              x-kubernetes-int-or-string: true
                            description: Requests describes the minimum amount of
                              compute resources required
                            type: object
                        type: object
                      restartPolicy:
                        description: Restart policy for all containers within the
                          pod
                        type: string
                      runtimeClassName:
                        description: RuntimeClassName refers to a RuntimeClass object
                          in the node.k8s.io group, which should be used to run this
                          pod
                        type: string
                      schedulerName:
                        description: If specified, the pod will be dispatched by specified
                          scheduler
                        type: string
                      schedulingGates:
                        description: SchedulingGates is an opaque list of values that
                          if specified will block scheduling the pod
                        items:
                          description: PodSchedulingGate is associated to a Pod to
                            guard its scheduling.
                          properties:
                            name:
                              description: Name of the scheduling gate
                              maxLength: 253
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      schedulingGroup:
                        description: SchedulingGroup provides a reference to the immediate
                          scheduling runtime grouping object that this Pod belongs
                          to
                        properties:
                          podGroupName:
                            description: PodGroupName specifies the name of the standalone
                              PodGroup object that represents the runtime instance
                              of this group
                            type: string
                        type: object
                      securityContext:
                        description: SecurityContext holds pod-level security attributes
                          and common container settings
                        properties:
                          appArmorProfile:
                            description: appArmorProfile is the AppArmor options to
                              use by the containers in this pod
                            properties:
                              localhostProfile:
                                description: localhostProfile indicates a profile
                                  loaded on the node that should be used
                                type: string
                              type:
                                description: type indicates which kind of AppArmor
                                  profile will be applied
                                type: string
                            required:
                            - type
                            type: object
                          fsGroup:
                            description: A special supplemental group that applies
                              to all containers in a pod
                            format: int64
                            type: integer
                          fsGroupChangePolicy:
                            description: fsGroupChangePolicy defines behavior of changing
                              ownership and permission of the volume before being
                              exposed inside Pod
                            type: string
                          runAsGroup:
                            description: The GID to run the entrypoint of the container
                              process
                            format: int64
                            type: integer
                          runAsNonRoot:
                            description: Indicates that the container must run as
                              a non-root user
                            type: boolean
                          runAsUser:
                            description: The UID to run the entrypoint of the container
                              process
                            format: int64
                            type: integer
                          seLinuxChangePolicy:
                            description: seLinuxChangePolicy defines how the container's
                              SELinux label is applied to all volumes used by the
                              Pod
                            type: string
                          seLinuxOptions:
                            description: The SELinux context to be applied to all
                              containers
                            properties:
                              level:
                                description: Level is SELinux level label that applies
                                  to the container.
                                type: string
                              role:
                                description: Role is a SELinux role label that applies
                                  to the container.
                                type: string
                              type:
                                description: Type is a SELinux type label that applies
                                  to the container.
                                type: string
                              user:
                                description: User is a SELinux user label that applies
                                  to the container.
                                type: string
                            type: object
                          seccompProfile:
                            description: The seccomp options to use by the containers
                              in this pod
                            properties:
                              localhostProfile:
                                description: localhostProfile indicates a profile
                                  defined in a file on the node should be used
                                type: string
                              type:
                                description: type indicates which kind of seccomp
                                  profile will be applied
                                type: string
                            required:
                            - type
                            type: object
                          supplementalGroups:
                            description: A list of groups applied to the first process
                              run in each container, in addition to the container's
                              primary GID and fsGroup (if specified)
                            items:
                              format: int64
                              type: integer
                            type: array
                            x-kubernetes-list-type: atomic
                          supplementalGroupsPolicy:
                            description: Defines how supplemental groups of the first
                              container processes are calculated
                            type: string
                          sysctls:
                            description: Sysctls hold a list of namespaced sysctls
                              used for the pod
                            items:
                              description: Sysctl defines a kernel parameter to be
                                set
                              properties:
                                name:
                                  description: Name of a property to set
                                  maxLength: 253
                                  type: string
                                value:
                                  description: Value of a property to set
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          windowsOptions:
                            description: The Windows specific settings applied to
                              all containers
                            properties:
                              gmsaCredentialSpec:
                                description: GMSACredentialSpec is where the GMSA
                                  admission webhook (https://github.com/kubernetes-sigs/windows-gmsa)
                                  inlines the contents of the GMSA credential spec
                                  named by the GMSACredentialSpecName field.
                                type: string
                              gmsaCredentialSpecName:
                                description: GMSACredentialSpecName is the name of
                                  the GMSA credential spec to use.
                                type: string
                              hostProcess:
                                description: HostProcess determines if a container
                                  should be run as a 'Host Process' container
                                type: boolean
                              runAsUserName:
                                description: The UserName in Windows to run the entrypoint
                                  of the container process
                                type: string
                            type: object
                        type: object
                      serviceAccount:
                        description: DeprecatedServiceAccount is a deprecated alias
                          for ServiceAccountName
                        type: string
                      serviceAccountName:
                        description: ServiceAccountName is the name of the ServiceAccount
                          to use to run this pod
                        type: string
                      setHostnameAsFQDN:
                        description: If true the pod's hostname will be configured
                          as the pod's FQDN, rather than the leaf name (the default)
                        type: boolean
                      shareProcessNamespace:
                        description: Share a single process namespace between all
                          of the containers in a pod
                        type: boolean
                      subdomain:
                        description: If specified, the fully qualified Pod hostname
                          will be "<hostname>.<subdomain>.<pod namespace>.svc.<cluster
                          domain>"
                        type: string
                      terminationGracePeriodSeconds:
                        description: Optional duration in seconds the pod needs to
                          terminate gracefully
                        format: int64
                        type: integer
                      tolerations:
                        description: If specified, the pod's tolerations.
                        items:
                          description: The pod this Toleration is attached to tolerates
                            any taint that matches the triple <key,value,effect> using
                            the matching operator <operator>.
                          properties:
                            effect:
                              description: Effect indicates the taint effect to match
                              type: string
                            key:
                              description: Key is the taint key that the toleration
                                applies to
                              type: string
                            operator:
                              description: Operator represents a key's relationship
                                to the value
                              type: string
                            tolerationSeconds:
                              description: TolerationSeconds represents the period
                                of time the toleration (which must be of effect NoExecute,
                                otherwise this field is ignored) tolerates the taint
                              format: int64
                              type: integer
                            value:
                              description: Value is the taint value the toleration
                                matches to
                              type: string
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      topologySpreadConstraints:
                        description: TopologySpreadConstraints describes how a group
                          of pods ought to spread across topology domains
                        items:
                          description: TopologySpreadConstraint specifies how to spread
                            matching pods among the given topology.
                          properties:
                            labelSelector:
                              description: LabelSelector is used to find matching
                                pods
                              properties:
                                matchExpressions:
                                  description: matchExpressions is a list of label
                                    selector requirements
                                  items:
                                    description: A label selector requirement is a
                                      selector that contains values, a key, and an
                                      operator that relates the key and values.
                                    properties:
                                      key:
                                        description: key is the label key that the
                                          selector applies to.
                                        type: string
                                      operator:
                                        description: operator represents a key's relationship
                                          to a set of values
                                        type: string
                                      values:
                                        description: values is an array of string
                                          values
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
                                  description: matchLabels is a map of {key,value}
                                    pairs
                                  type: object
                              type: object
                              x-kubernetes-map-type: atomic
                            matchLabelKeys:
                              description: MatchLabelKeys is a set of pod label keys
                                to select the pods over which spreading will be calculated
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            maxSkew:
                              description: MaxSkew describes the degree to which pods
                                may be unevenly distributed
                              format: int32
                              type: integer
                            minDomains:
                              description: MinDomains indicates a minimum number of
                                eligible domains
                              format: int32
                              type: integer
                            nodeAffinityPolicy:
                              description: NodeAffinityPolicy indicates how we will
                                treat Pod's nodeAffinity/nodeSelector when calculating
                                pod topology spread skew
                              type: string
                            nodeTaintsPolicy:
                              description: NodeTaintsPolicy indicates how we will
                                treat node taints when calculating pod topology spread
                                skew
                              type: string
                            topologyKey:
                              description: TopologyKey is the key of node labels
                              type: string
                            whenUnsatisfiable:
                              description: WhenUnsatisfiable indicates how to deal
                                with a pod if it doesn't satisfy the spread constraint
                              type: string
                          required:
                          - maxSkew
                          - topologyKey
                          - whenUnsatisfiable
                          type: object
                        type: array
                        x-kubernetes-list-map-keys:
                        - topologyKey
                        - whenUnsatisfiable
                        x-kubernetes-list-type: map
                      volumes:
                        description: List of volumes that can be mounted by containers
                          belonging to the pod
                        items:
                          description: Volume represents a named volume in a pod that
                            may be accessed by any container in the pod.
                          properties:
                            awsElasticBlockStore:
                              description: awsElasticBlockStore represents an AWS
                                Disk resource that is attached to a kubelet's host
                                machine and then exposed to the pod
                              properties:
                                fsType:
                                  description: fsType is the filesystem type of the
                                    volume that you want to mount
                                  type: string
                                partition:
                                  description: partition is the partition in the volume
                                    that you want to mount
                                  format: int32
                                  type: integer
                                readOnly:
                                  description: readOnly value true will force the
                                    readOnly setting in VolumeMounts
                                  type: boolean
                                volumeID:
                                  description: volumeID is unique ID of the persistent
                                    disk resource in AWS (Amazon EBS volume)
                                  type: string
                              required:
                              - volumeID
                              type: object
                            azureDisk:
                              description: azureDisk represents an Azure Data Disk
                                mount on the host and bind mount to the pod
                              properties:
                                cachingMode:
                                  description: 'cachingMode is the Host Caching mode:
                                    None, Read Only, Read Write.'
                                  type: string
                                diskName:
                                  description: diskName is the Name of the data disk
                                    in the blob storage
                                  type: string
                                diskURI:
                                  description: diskURI is the URI of data disk in
                                    the blob storage
                                  type: string
                                fsType:
                                  description: fsType is Filesystem type to mount
                                  type: string
                                kind:
                                  description: 'kind expected values are Shared: multiple
                                    blob disks per storage account Dedicated: single
                                    blob disk per storage account Managed: azure managed
                                    data disk (only in managed availability set)'
                                  type: string
                                readOnly:
                                  description: readOnly Defaults to false (read/write)
                                  type: boolean
                              required:
                              - diskName
                              - diskURI
                              type: object
                            azureFile:
                              description: azureFile represents an Azure File Service
                                mount on the host and bind mount to the pod
                              properties:
                                readOnly:
                                  description: readOnly defaults to false (read/write)
                                  type: boolean
                                secretName:
                                  description: secretName is the name of secret that
                                    contains Azure Storage Account Name and Key
                                  type: string
                                shareName:
                                  description: shareName is the azure share Name
                                  type: string
                              required:
                              - secretName
                              - shareName
                              type: object
                            cephfs:
                              description: cephFS represents a Ceph FS mount on the
                                host that shares a pod's lifetime
                              properties:
                                monitors:
                                  description: 'monitors is Required: Monitors is
                                    a collection of Ceph monitors More info: https://examples.k8s.io/volumes/cephfs/README.md#how-to-use-it'
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                path:
                                  description: 'path is Optional: Used as the mounted
                                    root, rather than the full Ceph tree, default
                                    is /'
                                  type: string
                                readOnly:
                                  description: 'readOnly is Optional: Defaults to
                                    false (read/write)'
                                  type: boolean
                                secretFile:
                                  description: 'secretFile is Optional: SecretFile
                                    is the path to key ring for User, default is /etc/ceph/user.secret
                                    More info: https://examples.k8s.io/volumes/cephfs/README.md#how-to-use-it'
                                  type: string
                                secretRef:
                                  description: 'secretRef is Optional: SecretRef is
                                    reference to the authentication secret for User,
                                    default is empty'
                                  properties:
                                    name:
                                      description: Name of the referent
                                      maxLength: 253
                                      type: string
                                  type: object
                                  x-kubernetes-map-type: atomic
                                user:
                                  description: 'user is optional: User is the rados
                                    user name, default is admin More info: https://examples.k8s.io/volumes/cephfs/README.md#how-to-use-it'
                                  type: string
                              required:
                              - monitors
                              type: object
                            cinder:
                              description: cinder represents a cinder volume attached
                                and mounted on kubelets host machine
                              properties:
                                fsType:
                                  description: fsType is the filesystem type to mount
                                  type: string
                                readOnly:
                                  description: readOnly defaults to false (read/write)
                                  type: boolean
                                secretRef:
                                  description: 'secretRef is optional: points to a
                                    secret object containing parameters used to connect
                                    to OpenStack.'
                                  properties:
                                    name:
                                      description: Name of the referent
                                      maxLength: 253
                                      type: string
                                  type: object
                                  x-kubernetes-map-type: atomic
                                volumeID:
                                  description: volumeID used to identify the volume
                                    in cinder
                                  type: string
                              required:
                              - volumeID
                              type: object
                            configMap:
                              description: configMap represents a configMap that should
                                populate this volume
                              properties:
                                defaultMode:
                                  description: 'defaultMode is optional: mode bits
                                    used to set permissions on created files by default'
                                  format: int32
                                  type: integer
                                defaultUser:
                                  description: 'defaultUser is Optional: The owner
                                    UID of the created files by default'
                                  format: int64
                                  type: integer
                                items:
                                  description: items if unspecified, each key-value
                                    pair in the Data field of the referenced ConfigMap
                                    will be projected into the volume as a file whose
                                    name is the key and content is the value
                                  items:
                                    description: Maps a string key to a path within
                                      a volume.
                                    properties:
                                      key:
                                        description: key is the key to project.
                                        type: string
                                      mode:
                                        description: 'mode is Optional: mode bits
                                          used to set permissions on this file'
                                        format: int32
                                        type: integer
                                      path:
                                        description: path is the relative path of
                                          the file to map the key to
                                        type: string
                                      user:
                                        description: 'user is Optional: The owner
                                          UID of the created file'
                                        format: int64
                                        type: integer
                                    required:
                                    - key
                                    - path
                                    type: object
                                  type: array
                                  x-kubernetes-list-type: atomic
                                name:
                                  description: Name of the referent
                                  maxLength: 253
                                  type: string
                                optional:
                                  description: optional specify whether the ConfigMap
                                    or its keys must be defined
                                  type: boolean
                              type: object
                              x-kubernetes-map-type: atomic
                            csi:
                              description: csi (Container Storage Interface) represents
                                ephemeral storage that is handled by certain external
                                CSI drivers.
                              properties:
                                driver:
                                  description: driver is the name of the CSI driver
                                    that handles this volume
                                  type: string
                                fsType:
                                  description: fsType to mount
                                  type: string
                                nodePublishSecretRef:
                                  description: nodePublishSecretRef is a reference
                                    to the secret object containing sensitive information
                                    to pass to the CSI driver to complete the CSI
                                    NodePublishVolume and NodeUnpublishVolume calls
                                  properties:
                                    name:
                                      description: Name of the referent
                                      maxLength: 253
                                      type: string
                                  type: object
                                  x-kubernetes-map-type: atomic
                                readOnly:
                                  description: readOnly specifies a read-only configuration
                                    for the volume
                                  type: boolean
                                volumeAttributes:
                                  additionalProperties:
                                    type: string
                                  description: volumeAttributes stores driver-specific
                                    properties that are passed to the CSI driver
                                  type: object
                              required:
                              - driver
                              type: object
                            downwardAPI:
                              description: downwardAPI represents downward API about
                                the pod that should populate this volume
                              properties:
                                defaultMode:
                                  description: 'Optional: mode bits to use on created
                                    files by default'
                                  format: int32
                                  type: integer
                                defaultUser:
                                  description: 'defaultUser is Optional: The owner
                                    UID of the created files by default'
                                  format: int64
                                  type: integer
                                items:
                                  description: Items is a list of downward API volume
                                    file
                                  items:
                                    description: DownwardAPIVolumeFile represents
                                      information to create the file containing the
                                      pod field
                                    properties:
                                      fieldRef:
                                        description: 'Required: Selects a field of
                                          the pod: only annotations, labels, name,
                                          namespace and uid are supported.'
                                        properties:
                                          apiVersion:
                                            type: string
                                          fieldPath:
                                            type: string
                                        required:
                                        - fieldPath
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      mode:
                                        description: 'Optional: mode bits used to
                                          set permissions on this file, must be an
                                          octal value between 0000 and 0777 or a decimal
                                          value between 0 and 511'
                                        format: int32
                                        type: integer
                                      path:
                                        description: 'Required: Path is the relative
                                          path name of the file to be created'
                                        type: string
                                      resourceFieldRef:
                                        description: 'Selects a resource of the container:
                                          only resources limits and requests (limits.cpu,
                                          limits.memory, requests.cpu and requests.memory)
                                          are currently supported.'
                                        properties:
                                          containerName:
                                            type: string
                                          divisor:
                                            anyOf:
                                            - type: integer
                                            - type: string
                                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                            x-kubernetes-int-or-string: true
                                          resource:
                                            type: string
                                        required:
                                        - resource
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      user:
                                        description: 'user is Optional: The owner
                                          UID of the created file'
                                        format: int64
                                        type: integer
                                    required:
                                    - path
                                    type: object
                                  type: array
                                  x-kubernetes-list-type: atomic
                              type: object
                            emptyDir:
                              description: emptyDir represents a temporary directory
                                that shares a pod's lifetime
                              properties:
                                medium:
                                  description: medium represents what type of storage
                                    medium should back this directory
                                  type: string
                                mode:
                                  description: mode specifies the permission bits
                                    for the emptyDir directory, in numeric notation
                                    (e.g., 0755, 01777)
                                  format: int32
                                  type: integer
                                sizeLimit:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: sizeLimit is the total amount of local
                                    storage required for this EmptyDir volume
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                  x-kubernetes-int-or-string: true
                              type: object
                            ephemeral:
                              description: ephemeral represents a volume that is handled
                                by a cluster storage driver
                              properties:
                                volumeClaimTemplate:
                                  description: Will be used to create a stand-alone
                                    PVC to provision the volume
                                  properties:
                                    metadata:
                                      description: May contain labels and annotations
                                        that will be copied into the PVC when creating
                                        it
                                      properties:
                                        annotations:
                                          additionalProperties:
                                            type: string
                                          type: object
                                        finalizers:
                                          items:
                                            type: string
                                          type: array
                                        labels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                        name:
                                          maxLength: 253
                                          type: string
                                        namespace:
                                          type: string
                                      type: object
                                    spec:
                                      description: The specification for the PersistentVolumeClaim
                                      properties:
                                        accessModes:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        dataSource:
                                          properties:
                                            apiGroup:
                                              type: string
                                            kind:
                                              type: string
                                            name:
                                              maxLength: 253
                                              type: string
                                          required:
                                          - kind
                                          - name
                                          type: object
                                          x-kubernetes-map-type: atomic
                                        dataSourceRef:
                                          properties:
                                            apiGroup:
                                              type: string
                                            kind:
                                              type: string
                                            name:
                                              maxLength: 253
                                              type: string
                                            namespace:
                                              type: string
                                          required:
                                          - kind
                                          - name
                                          type: object
                                        resources:
                                          properties:
                                            limits:
                                              additionalProperties:
                                                anyOf:
                                                - type: integer
                                                - type: string
                                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                                x-kubernetes-int-or-string: true
                                              type: object
                                            requests:
                                              additionalProperties:
                                                anyOf:
                                                - type: integer
                                                - type: string
                                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                                x-kubernetes-int-or-string: true
                                              type: object
                                          type: object
                                        selector:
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
                                        storageClassName:
                                          type: string
                                        volumeAttributesClassName:
                                          type: string
                                        volumeMode:
                                          type: string
                                        volumeName:
                                          type: string
                                      type: object
                                  required:
                                  - spec
                                  type: object
                              type: object
                            fc:
                              description: fc represents a Fibre Channel resource
                                that is attached to a kubelet's host machine and then
                                exposed to the pod.
                              properties:
                                fsType:
                                  description: fsType is the filesystem type to mount
                                  type: string
                                lun:
                                  description: 'lun is Optional: FC target lun number'
                                  format: int32
                                  type: integer
                                readOnly:
                                  description: 'readOnly is Optional: Defaults to
                                    false (read/write)'
                                  type: boolean
                                targetWWNs:
                                  description: 'targetWWNs is Optional: FC target
                                    worldwide names (WWNs)'
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                wwids:
                                  description: 'wwids Optional: FC volume world wide
                                    identifiers (wwids) Either wwids or combination
                                    of targetWWNs and lun must be set, but not both
                                    simultaneously.'
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                              type: object
                            flexVolume:
                              description: flexVolume represents a generic volume
                                resource that is provisioned/attached using an exec
                                based plugin
                              properties:
                                driver:
                                  description: driver is the name of the driver to
                                    use for this volume.
                                  type: string
                                fsType:
                                  description: fsType is the filesystem type to mount
                                  type: string
                                options:
                                  additionalProperties:
                                    type: string
                                  description: 'options is Optional: this field holds
                                    extra command options if any.'
                                  type: object
                                readOnly:
                                  description: 'readOnly is Optional: defaults to
                                    false (read/write)'
                                  type: boolean
                                secretRef:
                                  description: 'secretRef is Optional: secretRef is
                                    reference to the secret object containing sensitive
                                    information to pass to the plugin scripts'
                                  properties:
                                    name:
                                      description: Name of the referent
                                      maxLength: 253
                                      type: string
                                  type: object
                                  x-kubernetes-map-type: atomic
                              required:
                              - driver
                              type: object
                            flocker:
                              description: flocker represents a Flocker volume attached
                                to a kubelet's host machine
                              properties:
                                datasetName:
                                  description: datasetName is Name of the dataset
                                    stored as metadata -> name on the dataset for
                                    Flocker should be considered as deprecated
                                  type: string
                                datasetUUID:
                                  description: datasetUUID is the UUID of the dataset
                                  type: string
                              type: object
                            gcePersistentDisk:
                              description: gcePersistentDisk represents a GCE Disk
                                resource that is attached to a kubelet's host machine
                                and then exposed to the pod
                              properties:
                                fsType:
                                  description: fsType is filesystem type of the volume
                                    that you want to mount
                                  type: string
                                partition:
                                  description: partition is the partition in the volume
                                    that you want to mount
                                  format: int32
                                  type: integer
                                pdName:
                                  description: pdName is unique name of the PD resource
                                    in GCE
                                  type: string
                                readOnly:
                                  description: readOnly here will force the ReadOnly
                                    setting in VolumeMounts
                                  type: boolean
                              required:
                              - pdName
                              type: object
                            gitRepo:
                              description: gitRepo represents a git repository at
                                a particular revision
                              properties:
                                directory:
                                  description: directory is the target directory name
                                  type: string
                                repository:
                                  description: repository is the URL
                                  type: string
                                revision:
                                  description: revision is the commit hash for the
                                    specified revision.
                                  type: string
                              required:
                              - repository
                              type: object
                            glusterfs:
                              description: glusterfs represents a Glusterfs mount
                                on the host that shares a pod's lifetime
                              properties:
                                endpoints:
                                  description: endpoints is the endpoint name that
                                    details Glusterfs topology.
                                  type: string
                                path:
                                  description: path is the Glusterfs volume path
                                  type: string
                                readOnly:
                                  description: readOnly here will force the Glusterfs
                                    volume to be mounted with read-only permissions
                                  type: boolean
                              required:
                              - endpoints
                              - path
                              type: object
                            hostPath:
                              description: hostPath represents a pre-existing file
                                or directory on the host machine that is directly
                                exposed to the container
                              properties:
                                path:
                                  description: path of the directory on the host
                                  type: string
                                type:
                                  description: 'type for HostPath Volume Defaults
                                    to "" More info: https://kubernetes.io/docs/concepts/storage/volumes#hostpath'
                                  type: string
                              required:
                              - path
                              type: object
                            image:
                              description: image represents an OCI object (a container
                                image or artifact) pulled and mounted on the kubelet's
                                host machine
                              properties:
                                pullPolicy:
                                  description: Policy for pulling OCI objects
                                  type: string
                                reference:
                                  description: 'Required: Image or artifact reference
                                    to be used'
                                  type: string
                              type: object
                            iscsi:
                              description: iscsi represents an ISCSI Disk resource
                                that is attached to a kubelet's host machine and then
                                exposed to the pod
                              properties:
                                chapAuthDiscovery:
                                  description: chapAuthDiscovery defines whether support
                                    iSCSI Discovery CHAP authentication
                                  type: boolean
                                chapAuthSession:
                                  description: chapAuthSession defines whether support
                                    iSCSI Session CHAP authentication
                                  type: boolean
                                fsType:
                                  description: fsType is the filesystem type of the
                                    volume that you want to mount
                                  type: string
                                initiatorName:
                                  description: initiatorName is the custom iSCSI Initiator
                                    Name
                                  type: string
                                iqn:
                                  description: iqn is the target iSCSI Qualified Name.
                                  type: string
                                iscsiInterface:
                                  description: iscsiInterface is the interface Name
                                    that uses an iSCSI transport
                                  type: string
                                lun:
                                  description: lun represents iSCSI Target Lun number.
                                  format: int32
                                  type: integer
                                portals:
                                  description: portals is the iSCSI Target Portal
                                    List
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                readOnly:
                                  description: readOnly here will force the ReadOnly
                                    setting in VolumeMounts
                                  type: boolean
                                secretRef:
                                  description: secretRef is the CHAP Secret for iSCSI
                                    target and initiator authentication
                                  properties:
                                    name:
                                      description: Name of the referent
                                      maxLength: 253
                                      type: string
                                  type: object
                                  x-kubernetes-map-type: atomic
                                targetPortal:
                                  description: targetPortal is iSCSI Target Portal
                                  type: string
                              required:
                              - iqn
                              - lun
                              - targetPortal
                              type: object
                            name:
                              description: name of the volume
                              maxLength: 253
                              type: string
                            nfs:
                              description: 'nfs represents an NFS mount on the host
                                that shares a pod''s lifetime More info: https://kubernetes.io/docs/concepts/storage/volumes#nfs'
                              properties:
                                path:
                                  description: path that is exported by the NFS server
                                  type: string
                                readOnly:
                                  description: readOnly here will force the NFS export
                                    to be mounted with read-only permissions
                                  type: boolean
                                server:
                                  description: server is the hostname or IP address
                                    of the NFS server
                                  type: string
                              required:
                              - path
                              - server
                              type: object
                            persistentVolumeClaim:
                              description: persistentVolumeClaimVolumeSource represents
                                a reference to a PersistentVolumeClaim in the same
                                namespace
                              properties:
                                claimName:
                                  description: claimName is the name of a PersistentVolumeClaim
                                    in the same namespace as the pod using this volume
                                  type: string
                                readOnly:
                                  description: readOnly Will force the ReadOnly setting
                                    in VolumeMounts
                                  type: boolean
                              required:
                              - claimName
                              type: object
                            photonPersistentDisk:
                              description: photonPersistentDisk represents a PhotonController
                                persistent disk attached and mounted on kubelets host
                                machine
                              properties:
                                fsType:
                                  description: fsType is the filesystem type to mount
                                  type: string
                                pdID:
                                  description: pdID is the ID that identifies Photon
                                    Controller persistent disk
                                  type: string
                              required:
                              - pdID
                              type: object
                            portworxVolume:
                              description: portworxVolume represents a portworx volume
                                attached and mounted on kubelets host machine
                              properties:
                                fsType:
                                  description: fSType represents the filesystem type
                                    to mount Must be a filesystem type supported by
                                    the host operating system
                                  type: string
                                readOnly:
                                  description: readOnly defaults to false (read/write)
                                  type: boolean
                                volumeID:
                                  description: volumeID uniquely identifies a Portworx
                                    volume
                                  type: string
                              required:
                              - volumeID
                              type: object
                            projected:
                              description: projected items for all in one resources
                                secrets, configmaps, and downward API
                              properties:
                                defaultMode:
                                  description: defaultMode are the mode bits used
                                    to set permissions on created files by default
                                  format: int32
                                  type: integer
                                defaultUser:
                                  description: 'defaultUser is Optional: The owner
                                    UID of the created files by default'
                                  format: int64
                                  type: integer
                                sources:
                                  description: sources is the list of volume projections
                                  items:
                                    description: Projection that may be projected
                                      along with other supported volume types
                                    properties:
                                      clusterTrustBundle:
                                        description: ClusterTrustBundle allows a pod
                                          to access the `.spec.trustBundle` field
                                          of ClusterTrustBundle objects in an auto-updating
                                          file
                                        properties:
                                          labelSelector:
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
                                          name:
                                            maxLength: 253
                                            type: string
                                          optional:
                                            type: boolean
                                          path:
                                            type: string
                                          signerName:
                                            type: string
                                          user:
                                            format: int64
                                            type: integer
                                        required:
                                        - path
                                        type: object
                                      configMap:
                                        description: configMap information about the
                                          configMap data to project
                                        properties:
                                          items:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                mode:
                                                  format: int32
                                                  type: integer
                                                path:
                                                  type: string
                                                user:
                                                  format: int64
                                                  type: integer
                                              required:
                                              - key
                                              - path
                                              type: object
                                            type: array
                                            x-kubernetes-list-type: atomic
                                          name:
                                            maxLength: 253
                                            type: string
                                          optional:
                                            type: boolean
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      downwardAPI:
                                        description: downwardAPI information about
                                          the downwardAPI data to project
                                        properties:
                                          items:
                                            items:
                                              properties:
                                                fieldRef:
                                                  properties:
                                                    apiVersion:
                                                      type: string
                                                    fieldPath:
                                                      type: string
                                                  required:
                                                  - fieldPath
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                                mode:
                                                  format: int32
                                                  type: integer
                                                path:
                                                  type: string
                                                resourceFieldRef:
                                                  properties:
                                                    containerName:
                                                      type: string
                                                    divisor:
                                                      anyOf:
                                                      - type: integer
                                                      - type: string
                                                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                                      x-kubernetes-int-or-string: true
                                                    resource:
                                                      type: string
                                                  required:
                                                  - resource
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                                user:
                                                  format: int64
                                                  type: integer
                                              required:
                                              - path
                                              type: object
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        type: object
                                      podCertificate:
                                        description: Projects an auto-rotating credential
                                          bundle (private key and certificate chain)
                                          that the pod can use either as a TLS client
                                          or server
                                        properties:
                                          certificateChainPath:
                                            type: string
                                          credentialBundlePath:
                                            type: string
                                          keyPath:
                                            type: string
                                          keyType:
                                            type: string
                                          maxExpirationSeconds:
                                            format: int32
                                            type: integer
                                          signerName:
                                            type: string
                                          user:
                                            format: int64
                                            type: integer
                                          userAnnotations:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        required:
                                        - keyType
                                        - signerName
                                        type: object
                                      secret:
                                        description: secret information about the
                                          secret data to project
                                        properties:
                                          items:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                mode:
                                                  format: int32
                                                  type: integer
                                                path:
                                                  type: string
                                                user:
                                                  format: int64
                                                  type: integer
                                              required:
                                              - key
                                              - path
                                              type: object
                                            type: array
                                            x-kubernetes-list-type: atomic
                                          name:
                                            maxLength: 253
                                            type: string
                                          optional:
                                            type: boolean
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      serviceAccountToken:
                                        description: serviceAccountToken is information
                                          about the serviceAccountToken data to project
                                        properties:
                                          audience:
                                            type: string
                                          expirationSeconds:
                                            format: int64
                                            type: integer
                                          path:
                                            type: string
                                          user:
                                            format: int64
                                            type: integer
                                        required:
                                        - path
                                        type: object
                                    type: object
                                  type: array
                                  x-kubernetes-list-type: atomic
                              type: object
                            quobyte:
                              description: quobyte represents a Quobyte mount on the
                                host that shares a pod's lifetime
                              properties:
                                group:
                                  description: group to map volume access to Default
                                    is no group
                                  type: string
                                readOnly:
                                  description: readOnly here will force the Quobyte
                                    volume to be mounted with read-only permissions
                                  type: boolean
                                registry:
                                  description: registry represents a single or multiple
                                    Quobyte Registry services specified as a string
                                    as host:port pair (multiple entries are separated
                                    with commas) which acts as the central registry
                                    for volumes
                                  type: string
                                tenant:
                                  description: tenant owning the given Quobyte volume
                                    in the Backend Used with dynamically provisioned
                                    Quobyte volumes, value is set by the plugin
                                  type: string
                                user:
                                  description: user to map volume access to Defaults
                                    to serivceaccount user
                                  type: string
                                volume:
                                  description: volume is a string that references
                                    an already created Quobyte volume by name.
                                  type: string
                              required:
                              - registry
                              - volume
                              type: object
                            rbd:
                              description: rbd represents a Rados Block Device mount
                                on the host that shares a pod's lifetime
                              properties:
                                fsType:
                                  description: fsType is the filesystem type of the
                                    volume that you want to mount
                                  type: string
                                image:
                                  description: image is the rados image name
                                  type: string
                                keyring:
                                  description: keyring is the path to key ring for
                                    RBDUser
                                  type: string
                                monitors:
                                  description: monitors is a collection of Ceph monitors
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                pool:
                                  description: pool is the rados pool name
                                  type: string
                                readOnly:
                                  description: readOnly here will force the ReadOnly
                                    setting in VolumeMounts
                                  type: boolean
                                secretRef:
                                  description: secretRef is name of the authentication
                                    secret for RBDUser
                                  properties:
                                    name:
                                      description: Name of the referent
                                      maxLength: 253
                                      type: string
                                  type: object
                                  x-kubernetes-map-type: atomic
                                user:
                                  description: user is the rados user name
                                  type: string
                              required:
                              - image
                              - monitors
                              type: object
                            scaleIO:
                              description: scaleIO represents a ScaleIO persistent
                                volume attached and mounted on Kubernetes nodes
                              properties:
                                fsType:
                                  description: fsType is the filesystem type to mount
                                  type: string
                                gateway:
                                  description: gateway is the host address of the
                                    ScaleIO API Gateway.
                                  type: string
                                protectionDomain:
                                  description: protectionDomain is the name of the
                                    ScaleIO Protection Domain for the configured storage.
                                  type: string
                                readOnly:
                                  description: readOnly Defaults to false (read/write)
                                  type: boolean
                                secretRef:
                                  description: secretRef references to the secret
                                    for ScaleIO user and other sensitive information
                                  properties:
                                    name:
                                      description: Name of the referent
                                      maxLength: 253
                                      type: string
                                  type: object
                                  x-kubernetes-map-type: atomic
                                sslEnabled:
                                  description: sslEnabled Flag enable/disable SSL
                                    communication with Gateway, default false
                                  type: boolean
                                storageMode:
                                  description: storageMode indicates whether the storage
                                    for a volume should be ThickProvisioned or ThinProvisioned
                                  type: string
                                storagePool:
                                  description: storagePool is the ScaleIO Storage
                                    Pool associated with the protection domain.
                                  type: string
                                system:
                                  description: system is the name of the storage system
                                    as configured in ScaleIO.
                                  type: string
                                volumeName:
                                  description: volumeName is the name of a volume
                                    already created in the ScaleIO system that is
                                    associated with this volume source.
                                  type: string
                              required:
                              - gateway
                              - secretRef
                              - system
                              type: object
                            secret:
                              description: secret represents a secret that should
                                populate this volume
                              properties:
                                defaultMode:
                                  description: 'defaultMode is Optional: mode bits
                                    used to set permissions on created files by default'
                                  format: int32
                                  type: integer
                                defaultUser:
                                  description: 'defaultUser is Optional: The owner
                                    UID of the created files by default'
                                  format: int64
                                  type: integer
                                items:
                                  description: items If unspecified, each key-value
                                    pair in the Data field of the referenced Secret
                                    will be projected into the volume as a file whose
                                    name is the key and content is the value
                                  items:
                                    description: Maps a string key to a path within
                                      a volume.
                                    properties:
                                      key:
                                        description: key is the key to project.
                                        type: string
                                      mode:
                                        description: 'mode is Optional: mode bits
                                          used to set permissions on this file'
                                        format: int32
                                        type: integer
                                      path:
                                        description: path is the relative path of
                                          the file to map the key to
                                        type: string
                                      user:
                                        description: 'user is Optional: The owner
                                          UID of the created file'
                                        format: int64
                                        type: integer
                                    required:
                                    - key
                                    - path
                                    type: object
                                  type: array
                                  x-kubernetes-list-type: atomic
                                optional:
                                  description: optional field specify whether the
                                    Secret or its keys must be defined
                                  type: boolean
                                secretName:
                                  description: secretName is the name of the secret
                                    in the pod's namespace to use
                                  type: string
                              type: object
                            storageos:
                              description: storageOS represents a StorageOS volume
                                attached and mounted on Kubernetes nodes
                              properties:
                                fsType:
                                  description: fsType is the filesystem type to mount
                                  type: string
                                readOnly:
                                  description: readOnly defaults to false (read/write)
                                  type: boolean
                                secretRef:
                                  description: secretRef specifies the secret to use
                                    for obtaining the StorageOS API credentials
                                  properties:
                                    name:
                                      description: Name of the referent
                                      maxLength: 253
                                      type: string
                                  type: object
                                  x-kubernetes-map-type: atomic
                                volumeName:
                                  description: volumeName is the human-readable name
                                    of the StorageOS volume
                                  type: string
                                volumeNamespace:
                                  description: volumeNamespace specifies the scope
                                    of the volume within StorageOS
                                  type: string
                              type: object
                            vsphereVolume:
                              description: vsphereVolume represents a vSphere volume
                                attached and mounted on kubelets host machine
                              properties:
                                fsType:
                                  description: fsType is filesystem type to mount
                                  type: string
                                storagePolicyID:
                                  description: storagePolicyID is the storage Policy
                                    Based Management (SPBM) profile ID associated
                                    with the StoragePolicyName.
                                  type: string
                                storagePolicyName:
                                  description: storagePolicyName is the storage Policy
                                    Based Management (SPBM) profile name.
                                  type: string
                                volumePath:
                                  description: volumePath is the path that identifies
                                    vSphere volume vmdk
                                  type: string
                              required:
                              - volumePath
                              type: object
                          required:
                          - name
                          type: object
                        maxItems: 128
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                    type: object
                    x-kubernetes-validations:
                    - message: 'serviceAccountName and automountServiceAccountToken
                        are set by pgsteady: Patroni needs its own account'
                      rule: '!has(self.serviceAccountName) && !has(self.serviceAccount)
                        && !has(self.automountServiceAccountToken)'
                    - message: hostname, subdomain, restartPolicy, activeDeadlineSeconds
                        and ephemeralContainers cannot be set in a StatefulSet's pod
                      rule: '!has(self.hostname) && !has(self.subdomain) && !has(self.restartPolicy)
                        && !has(self.activeDeadlineSeconds) && !has(self.ephemeralContainers)'
                    - fieldPath: .volumes
                      message: the names pgsteady and pgsteady-* belong to pgsteady's
                        own volumes
                      rule: '!has(self.volumes) || self.volumes.all(v, v.name != ''pgsteady''
                        && !v.name.startsWith(''pgsteady-''))'
                    - fieldPath: .containers
                      message: the command, args, ports and image of the postgres
                        container are set by pgsteady; choose the image in spec.image
                      rule: '!has(self.containers) || self.containers.all(c, c.name
                        != ''pgsteady'' && (c.name != ''postgres'' || !has(c.command)
                        && !has(c.args) && !has(c.image) && !has(c.ports)))'
                    - fieldPath: .containers
                      message: the env variables PATRONI*, PGSTEADY_*, PGDATA, PGHOST,
                        PGPORT and PGUSER of the postgres container are set by pgsteady
                      rule: '!has(self.containers) || self.containers.all(c, c.name
                        != ''postgres'' || !has(c.env) || c.env.all(e, !e.name.matches(''^(PATRONI|PGSTEADY_|PG(DATA|HOST|PORT|USER)$)'')))'
                    - fieldPath: .containers
                      message: the volumeMounts of the postgres container at /pgsteady
                        and /etc/passwd are set by pgsteady
                      rule: '!has(self.containers) || self.containers.all(c, c.name
                        != ''postgres'' || !has(c.volumeMounts) || c.volumeMounts.all(m,
                        !m.mountPath.matches(''^/(pgsteady(/|$)|etc/passwd$)'')))'
                    - fieldPath: .initContainers
                      message: an init container needs an image and a name other than
                        postgres; the command, args and volumeMounts of the one named
                        pgsteady are set by pgsteady
                      rule: '!has(self.initContainers) || self.initContainers.all(c,
                        c.name == ''pgsteady'' ? !has(c.command) && !has(c.args) &&
                        !has(c.volumeMounts) : c.name != ''postgres'' && has(c.image))'
                type: object
              pooler:
                description: PgBouncer in front of the cluster, as the Service NAME-pooler.
                  Without it there is none.
                properties:
                  image:
                    description: |-
                      An image with PgBouncer 1.24 or later. The default is the operator's image for this version of
                      PostgreSQL and not spec.image, so that a new image for the members disconnects nobody.
                    maxLength: 512
                    pattern: ^\S+$
                    type: string
                  instances:
                    default: 2
                    description: The number of pods of each pooler.
                    format: int32
                    maximum: 64
                    minimum: 1
                    type: integer
                  mode:
                    default: transaction
                    description: For how long a client keeps a connection to the server.
                      No session outlasts a switchover in session mode.
                    enum:
                    - session
                    - transaction
                    - statement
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
                    description: 'Settings of pgbouncer.ini that can be reloaded:
                      sizes, timeouts and logging.'
                    maxProperties: 64
                    type: object
                  podTemplate:
                    description: Merged over the pooler's pod.
                    properties:
                      metadata:
                        description: Further labels and annotations of the pods.
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            description: Further annotations of the pods.
                            maxProperties: 128
                            type: object
                            x-kubernetes-validations:
                            - message: status and keys under pgsteady.io/ are set
                                by Patroni and pgsteady
                              rule: self.all(key, !key.startsWith('pgsteady.io/')
                                && key != 'status')
                          labels:
                            additionalProperties:
                              type: string
                            description: Further labels of the pods.
                            maxProperties: 128
                            type: object
                            x-kubernetes-validations:
                            - message: app.kubernetes.io/managed-by and keys under
                                pgsteady.io/ are set by pgsteady
                              rule: self.all(key, !key.startsWith('pgsteady.io/')
                                && key != 'app.kubernetes.io/managed-by')
                        type: object
                      spec:
                        description: Where the pods run.
                        properties:
                          imagePullSecrets:
                            description: As in a pod.
                            items:
                              description: LocalObjectReference contains enough information
                                to let you locate the referenced object inside the
                                same namespace.
                              properties:
                                name:
                                  default: ""
                                  description: Name of the referent
                                  maxLength: 253
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            type: array
                            x-kubernetes-list-type: atomic
                          nodeSelector:
                            additionalProperties:
                              type: string
                            description: As in a pod.
                            type: object
                          priorityClassName:
                            description: As in a pod.
                            type: string
                          tolerations:
                            description: As in a pod.
                            items:
                              description: The pod this Toleration is attached to
                                tolerates any taint that matches the triple <key,value,effect>
                                using the matching operator <operator>.
                              properties:
                                effect:
                                  description: Effect indicates the taint effect to
                                    match
                                  type: string
                                key:
                                  description: Key is the taint key that the toleration
                                    applies to
                                  type: string
                                operator:
                                  description: Operator represents a key's relationship
                                    to the value
                                  type: string
                                tolerationSeconds:
                                  description: TolerationSeconds represents the period
                                    of time the toleration (which must be of effect
                                    NoExecute, otherwise this field is ignored) tolerates
                                    the taint
                                  format: int64
                                  type: integer
                                value:
                                  description: Value is the taint value the toleration
                                    matches to
                                  type: string
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          topologySpreadConstraints:
                            description: As in a pod.
                            items:
                              description: TopologySpreadConstraint specifies how
                                to spread matching pods among the given topology.
                              properties:
                                labelSelector:
                                  description: LabelSelector is used to find matching
                                    pods
                                  properties:
                                    matchExpressions:
                                      description: matchExpressions is a list of label
                                        selector requirements
                                      items:
                                        description: A label selector requirement
                                          is a selector that contains values, a key,
                                          and an operator that relates the key and
                                          values.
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
                                      description: matchLabels is a map of {key,value}
                                        pairs
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                matchLabelKeys:
                                  description: MatchLabelKeys is a set of pod label
                                    keys to select the pods over which spreading will
                                    be calculated
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                maxSkew:
                                  description: MaxSkew describes the degree to which
                                    pods may be unevenly distributed
                                  format: int32
                                  type: integer
                                minDomains:
                                  description: MinDomains indicates a minimum number
                                    of eligible domains
                                  format: int32
                                  type: integer
                                nodeAffinityPolicy:
                                  description: NodeAffinityPolicy indicates how we
                                    will treat Pod's nodeAffinity/nodeSelector when
                                    calculating pod topology spread skew
                                  type: string
                                nodeTaintsPolicy:
                                  description: NodeTaintsPolicy indicates how we will
                                    treat node taints when calculating pod topology
                                    spread skew
                                  type: string
                                topologyKey:
                                  description: TopologyKey is the key of node labels
                                  type: string
                                whenUnsatisfiable:
                                  description: WhenUnsatisfiable indicates how to
                                    deal with a pod if it doesn't satisfy the spread
                                    constraint
                                  type: string
                              required:
                              - maxSkew
                              - topologyKey
                              - whenUnsatisfiable
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                    type: object
                  replicaPool:
                    default: false
                    description: True adds a pooler for the replicas, NAME-pooler-ro.
                    type: boolean
                  resources:
                    description: Compute resources of each pod.
                    properties:
                      claims:
                        description: Claims lists the names of resources, defined
                          in spec.resourceClaims, that are used by this container
                        items:
                          description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                          properties:
                            name:
                              description: Name must match the name of one entry in
                                pod.spec.resourceClaims of the Pod where this field
                                is used
                              type: string
                            request:
                              description: Request is the name chosen for a request
                                in the referenced claim
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      limits:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                          x-kubernetes-int-or-string: true
                        description: Limits describes the maximum amount of compute
                          resources allowed
                        type: object
                      requests:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                          x-kubernetes-int-or-string: true
                        description: Requests describes the minimum amount of compute
                          resources required
                        type: object
                    type: object
                  services:
                    description: How the poolers are reached.
                    properties:
                      aliases:
                        description: Further Services that lead to the same pods,
                          under names that clients already use.
                        items:
                          description: ServiceAlias is a further Service. The certificates
                            that pgsteady issues have its name.
                          properties:
                            annotations:
                              additionalProperties:
                                type: string
                              description: Annotations of the Service, as load balancers
                                read them.
                              maxProperties: 128
                              type: object
                              x-kubernetes-validations:
                              - message: keys under pgsteady.io/ are set by pgsteady
                                rule: self.all(key, !key.startsWith('pgsteady.io/'))
                            labels:
                              additionalProperties:
                                type: string
                              description: Further labels of the Service.
                              maxProperties: 32
                              type: object
                              x-kubernetes-validations:
                              - message: app.kubernetes.io/managed-by and keys under
                                  pgsteady.io/ are set by pgsteady
                                rule: self.all(key, !key.startsWith('pgsteady.io/')
                                  && key != 'app.kubernetes.io/managed-by')
                            loadBalancerSourceRanges:
                              description: The networks that a load balancer admits.
                              items:
                                maxLength: 64
                                type: string
                                x-kubernetes-validations:
                                - message: must be a network, such as 10.0.0.0/8
                                  rule: isCIDR(self)
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            name:
                              description: The name of the Service.
                              maxLength: 63
                              pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                              type: string
                            nodePort:
                              description: The port on each node. The default is one
                                that Kubernetes chooses.
                              format: int32
                              maximum: 65535
                              minimum: 1
                              type: integer
                            portName:
                              default: postgres
                              description: The name of its port, 5432.
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                            role:
                              default: primary
                              description: Where it leads.
                              enum:
                              - primary
                              - replica
                              type: string
                            type:
                              default: ClusterIP
                              description: How the Service is exposed.
                              enum:
                              - ClusterIP
                              - NodePort
                              - LoadBalancer
                              type: string
                          required:
                          - name
                          type: object
                          x-kubernetes-validations:
                          - fieldPath: .loadBalancerSourceRanges
                            message: needs type LoadBalancer
                            rule: self.type == 'LoadBalancer' || !has(self.loadBalancerSourceRanges)
                              || size(self.loadBalancerSourceRanges) == 0
                          - fieldPath: .nodePort
                            message: needs type NodePort or LoadBalancer
                            rule: self.type != 'ClusterIP' || !has(self.nodePort)
                        maxItems: 8
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      primary:
                        description: 'The Service that leads to the primary: NAME-rw,
                          or NAME-pooler.'
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            description: Annotations of the Service, as load balancers
                              read them.
                            maxProperties: 128
                            type: object
                            x-kubernetes-validations:
                            - message: keys under pgsteady.io/ are set by pgsteady
                              rule: self.all(key, !key.startsWith('pgsteady.io/'))
                          labels:
                            additionalProperties:
                              type: string
                            description: Further labels of the Service.
                            maxProperties: 32
                            type: object
                            x-kubernetes-validations:
                            - message: app.kubernetes.io/managed-by and keys under
                                pgsteady.io/ are set by pgsteady
                              rule: self.all(key, !key.startsWith('pgsteady.io/')
                                && key != 'app.kubernetes.io/managed-by')
                          loadBalancerSourceRanges:
                            description: The networks that a load balancer admits.
                            items:
                              maxLength: 64
                              type: string
                              x-kubernetes-validations:
                              - message: must be a network, such as 10.0.0.0/8
                                rule: isCIDR(self)
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: atomic
                          nodePort:
                            description: The port on each node. The default is one
                              that Kubernetes chooses.
                            format: int32
                            maximum: 65535
                            minimum: 1
                            type: integer
                          type:
                            default: ClusterIP
                            description: How the Service is exposed.
                            enum:
                            - ClusterIP
                            - NodePort
                            - LoadBalancer
                            type: string
                        type: object
                        x-kubernetes-validations:
                        - fieldPath: .loadBalancerSourceRanges
                          message: needs type LoadBalancer
                          rule: self.type == 'LoadBalancer' || !has(self.loadBalancerSourceRanges)
                            || size(self.loadBalancerSourceRanges) == 0
                        - fieldPath: .nodePort
                          message: needs type NodePort or LoadBalancer
                          rule: self.type != 'ClusterIP' || !has(self.nodePort)
                      replica:
                        description: 'The Service that leads to the replicas: NAME-ro,
                          or NAME-pooler-ro.'
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            description: Annotations of the Service, as load balancers
                              read them.
                            maxProperties: 128
                            type: object
                            x-kubernetes-validations:
                            - message: keys under pgsteady.io/ are set by pgsteady
                              rule: self.all(key, !key.startsWith('pgsteady.io/'))
                          labels:
                            additionalProperties:
                              type: string
                            description: Further labels of the Service.
                            maxProperties: 32
                            type: object
                            x-kubernetes-validations:
                            - message: app.kubernetes.io/managed-by and keys under
                                pgsteady.io/ are set by pgsteady
                              rule: self.all(key, !key.startsWith('pgsteady.io/')
                                && key != 'app.kubernetes.io/managed-by')
                          loadBalancerSourceRanges:
                            description: The networks that a load balancer admits.
                            items:
                              maxLength: 64
                              type: string
                              x-kubernetes-validations:
                              - message: must be a network, such as 10.0.0.0/8
                                rule: isCIDR(self)
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: atomic
                          nodePort:
                            description: The port on each node. The default is one
                              that Kubernetes chooses.
                            format: int32
                            maximum: 65535
                            minimum: 1
                            type: integer
                          type:
                            default: ClusterIP
                            description: How the Service is exposed.
                            enum:
                            - ClusterIP
                            - NodePort
                            - LoadBalancer
                            type: string
                        type: object
                        x-kubernetes-validations:
                        - fieldPath: .loadBalancerSourceRanges
                          message: needs type LoadBalancer
                          rule: self.type == 'LoadBalancer' || !has(self.loadBalancerSourceRanges)
                            || size(self.loadBalancerSourceRanges) == 0
                        - fieldPath: .nodePort
                          message: needs type NodePort or LoadBalancer
                          rule: self.type != 'ClusterIP' || !has(self.nodePort)
                    type: object
                type: object
              replication:
                default: {}
                description: Whether a commit waits for replicas.
                properties:
                  strict:
                    default: false
                    description: True makes commits wait while fewer replicas are
                      there. False lets them go on, with fewer copies.
                    type: boolean
                  synchronous:
                    description: |-
                      How many replicas, any of them, must have a commit before it is acknowledged. Unset, that is
                      1 with two or more members. With 0, a failover can lose the last commits.
                    format: int32
                    maximum: 31
                    minimum: 0
                    type: integer
                type: object
                x-kubernetes-validations:
                - fieldPath: .strict
                  message: needs synchronous to be at least 1
                  rule: '!has(self.strict) || !self.strict || self.?synchronous.orValue(1)
                    > 0'
              resources:
                description: |-
                  Compute resources of the postgres container. A quarter of the memory limit, or else of the
                  request, becomes shared_buffers.
                properties:
                  claims:
                    description: Claims lists the names of resources, defined in spec.resourceClaims,
                      that are used by this container
                    items:
                      description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                      properties:
                        name:
                          description: Name must match the name of one entry in pod.spec.resourceClaims
                            of the Pod where this field is used
                          type: string
                        request:
                          description: Request is the name chosen for a request in
                            the referenced claim
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  limits:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                      x-kubernetes-int-or-string: true
                    description: Limits describes the maximum amount of compute resources
                      allowed
                    type: object
                  requests:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                      x-kubernetes-int-or-string: true
                    description: Requests describes the minimum amount of compute
                      resources required
                    type: object
                type: object
              roleLabel:
                description: A second label with each member's role, for selectors
                  that were written for another operator.
                properties:
                  key:
                    description: The key of the label.
                    maxLength: 317
                    pattern: ^([a-z0-9]([-.a-z0-9]*[a-z0-9])?/)?[A-Za-z0-9]([-._A-Za-z0-9]{0,61}[A-Za-z0-9])?$
                    type: string
                    x-kubernetes-validations:
                    - message: is set by pgsteady
                      rule: '!self.startsWith(''pgsteady.io/'') && self != ''app.kubernetes.io/managed-by'''
                  primary:
                    default: primary
                    description: Its value on the primary.
                    maxLength: 63
                    pattern: ^[A-Za-z0-9]([-._A-Za-z0-9]*[A-Za-z0-9])?$
                    type: string
                  replica:
                    default: replica
                    description: Its value on a replica.
                    maxLength: 63
                    pattern: ^[A-Za-z0-9]([-._A-Za-z0-9]*[A-Za-z0-9])?$
                    type: string
                required:
                - key
                type: object
                x-kubernetes-validations:
                - message: primary and replica must differ
                  rule: self.primary != self.replica
              roles:
                description: Each becomes a PostgresRole, such as NAME-a-b for a_b,
                  whose Secret has the same name.
                items:
                  description: InlineRole is a role that a cluster declares.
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
                            description: Owner may change the schema, Write the rows,
                              and Read nothing.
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
                      description: The most sessions at once. The default, like -1,
                        sets no limit.
                      format: int32
                      minimum: -1
                      type: integer
                    deletionPolicy:
                      description: What happens when the role leaves this list, as
                        for a PostgresRole. By default its access ends.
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
                      description: False makes a group role, with no password and
                        no Secret.
                      type: boolean
                    memberOf:
                      description: Further roles whose rights this one has. They need
                        a privileged tenant.
                      items:
                        description: SQLName is the name of something in PostgreSQL,
                          taken as it is written.
                        maxLength: 63
                        minLength: 1
                        pattern: ^[^\x00-\x1f\x7f]*$
                        type: string
                      maxItems: 256
                      type: array
                      x-kubernetes-list-type: set
                    name:
                      description: The name in SQL.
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
                      description: 'Settings of the role''s sessions: strings, numbers
                        or booleans.'
                      maxProperties: 128
                      type: object
                    password:
                      description: Where the password comes from, and when it changes.
                        The default is to generate it once.
                      properties:
                        rotation:
                          description: When a generated password is replaced. Without
                            it, that happens only with pgsteady rotate.
                          properties:
                            every:
                              description: The time between two rotations, such as
                                30d. Without it, there is one only on request.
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
                          description: Where the application mounts this Secret. The
                            verified URIs expect ca.crt there. The default is /etc/pgsteady/NAME.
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
                  required:
                  - name
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              rollout:
                default: {}
                description: When members are restarted.
                properties:
                  policy:
                    default: Automatic
                    description: |-
                      Automatic restarts members when an edit of this spec needs it, and holds what only a new
                      operator or new rules need. Manual holds every restart.
                    enum:
                    - Automatic
                    - Manual
                    type: string
                  windows:
                    description: |-
                      When held restarts may begin, in UTC: "Sat 01:00-04:00", "Mon-Wed,Fri 22:00-02:00", or
                      "03:00-04:00" for every day.
                    items:
                      maxLength: 64
                      type: string
                      x-kubernetes-validations:
                      - message: must be like 'Sat 01:00-04:00'
                        rule: self.matches('^((Mon|Tue|Wed|Thu|Fri|Sat|Sun)(-(Mon|Tue|Wed|Thu|Fri|Sat|Sun))?(,(Mon|Tue|Wed|Thu|Fri|Sat|Sun)(-(Mon|Tue|Wed|Thu|Fri|Sat|Sun))?)*
                          )?([01][0-9]|2[0-3]):[0-5][0-9]-(([01][0-9]|2[0-3]):[0-5][0-9]|24:00)$')
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              services:
                description: How the cluster is reached.
                properties:
                  aliases:
                    description: Further Services that lead to the same pods, under
                      names that clients already use.
                    items:
                      description: ServiceAlias is a further Service. The certificates
                        that pgsteady issues have its name.
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          description: Annotations of the Service, as load balancers
                            read them.
                          maxProperties: 128
                          type: object
                          x-kubernetes-validations:
                          - message: keys under pgsteady.io/ are set by pgsteady
                            rule: self.all(key, !key.startsWith('pgsteady.io/'))
                        labels:
                          additionalProperties:
                            type: string
                          description: Further labels of the Service.
                          maxProperties: 32
                          type: object
                          x-kubernetes-validations:
                          - message: app.kubernetes.io/managed-by and keys under pgsteady.io/
                              are set by pgsteady
                            rule: self.all(key, !key.startsWith('pgsteady.io/') &&
                              key != 'app.kubernetes.io/managed-by')
                        loadBalancerSourceRanges:
                          description: The networks that a load balancer admits.
                          items:
                            maxLength: 64
                            type: string
                            x-kubernetes-validations:
                            - message: must be a network, such as 10.0.0.0/8
                              rule: isCIDR(self)
                          maxItems: 256
                          type: array
                          x-kubernetes-list-type: atomic
                        name:
                          description: The name of the Service.
                          maxLength: 63
                          pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        nodePort:
                          description: The port on each node. The default is one that
                            Kubernetes chooses.
                          format: int32
                          maximum: 65535
                          minimum: 1
                          type: integer
                        portName:
                          default: postgres
                          description: The name of its port, 5432.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        role:
                          default: primary
                          description: Where it leads.
                          enum:
                          - primary
                          - replica
                          type: string
                        type:
                          default: ClusterIP
                          description: How the Service is exposed.
                          enum:
                          - ClusterIP
                          - NodePort
                          - LoadBalancer
                          type: string
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .loadBalancerSourceRanges
                        message: needs type LoadBalancer
                        rule: self.type == 'LoadBalancer' || !has(self.loadBalancerSourceRanges)
                          || size(self.loadBalancerSourceRanges) == 0
                      - fieldPath: .nodePort
                        message: needs type NodePort or LoadBalancer
                        rule: self.type != 'ClusterIP' || !has(self.nodePort)
                    maxItems: 8
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  primary:
                    description: 'The Service that leads to the primary: NAME-rw,
                      or NAME-pooler.'
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations of the Service, as load balancers
                          read them.
                        maxProperties: 128
                        type: object
                        x-kubernetes-validations:
                        - message: keys under pgsteady.io/ are set by pgsteady
                          rule: self.all(key, !key.startsWith('pgsteady.io/'))
                      labels:
                        additionalProperties:
                          type: string
                        description: Further labels of the Service.
                        maxProperties: 32
                        type: object
                        x-kubernetes-validations:
                        - message: app.kubernetes.io/managed-by and keys under pgsteady.io/
                            are set by pgsteady
                          rule: self.all(key, !key.startsWith('pgsteady.io/') && key
                            != 'app.kubernetes.io/managed-by')
                      loadBalancerSourceRanges:
                        description: The networks that a load balancer admits.
                        items:
                          maxLength: 64
                          type: string
                          x-kubernetes-validations:
                          - message: must be a network, such as 10.0.0.0/8
                            rule: isCIDR(self)
                        maxItems: 256
                        type: array
                        x-kubernetes-list-type: atomic
                      nodePort:
                        description: The port on each node. The default is one that
                          Kubernetes chooses.
                        format: int32
                        maximum: 65535
                        minimum: 1
                        type: integer
                      type:
                        default: ClusterIP
                        description: How the Service is exposed.
                        enum:
                        - ClusterIP
                        - NodePort
                        - LoadBalancer
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .loadBalancerSourceRanges
                      message: needs type LoadBalancer
                      rule: self.type == 'LoadBalancer' || !has(self.loadBalancerSourceRanges)
                        || size(self.loadBalancerSourceRanges) == 0
                    - fieldPath: .nodePort
                      message: needs type NodePort or LoadBalancer
                      rule: self.type != 'ClusterIP' || !has(self.nodePort)
                  replica:
                    description: 'The Service that leads to the replicas: NAME-ro,
                      or NAME-pooler-ro.'
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations of the Service, as load balancers
                          read them.
                        maxProperties: 128
                        type: object
                        x-kubernetes-validations:
                        - message: keys under pgsteady.io/ are set by pgsteady
                          rule: self.all(key, !key.startsWith('pgsteady.io/'))
                      labels:
                        additionalProperties:
                          type: string
                        description: Further labels of the Service.
                        maxProperties: 32
                        type: object
                        x-kubernetes-validations:
                        - message: app.kubernetes.io/managed-by and keys under pgsteady.io/
                            are set by pgsteady
                          rule: self.all(key, !key.startsWith('pgsteady.io/') && key
                            != 'app.kubernetes.io/managed-by')
                      loadBalancerSourceRanges:
                        description: The networks that a load balancer admits.
                        items:
                          maxLength: 64
                          type: string
                          x-kubernetes-validations:
                          - message: must be a network, such as 10.0.0.0/8
                            rule: isCIDR(self)
                        maxItems: 256
                        type: array
                        x-kubernetes-list-type: atomic
                      nodePort:
                        description: The port on each node. The default is one that
                          Kubernetes chooses.
                        format: int32
                        maximum: 65535
                        minimum: 1
                        type: integer
                      type:
                        default: ClusterIP
                        description: How the Service is exposed.
                        enum:
                        - ClusterIP
                        - NodePort
                        - LoadBalancer
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .loadBalancerSourceRanges
                      message: needs type LoadBalancer
                      rule: self.type == 'LoadBalancer' || !has(self.loadBalancerSourceRanges)
                        || size(self.loadBalancerSourceRanges) == 0
                    - fieldPath: .nodePort
                      message: needs type NodePort or LoadBalancer
                      rule: self.type != 'ClusterIP' || !has(self.nodePort)
                type: object
              sidecars:
                description: |-
                  Further containers of each member. Unless they say otherwise, they get the security context
                  that the restricted pod security level asks for.
                items:
                  description: A single application container that you want to run
                    within a pod.
                  properties:
                    args:
                      description: Arguments to the entrypoint
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    command:
                      description: Entrypoint array
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    env:
                      description: List of environment variables to set in the container
                      items:
                        description: EnvVar represents an environment variable present
                          in a Container.
                        properties:
                          name:
                            description: Name of the environment variable
                            maxLength: 253
                            type: string
                          value:
                            description: Variable references $(VAR_NAME) are expanded
                              using the previously defined environment variables in
                              the container and any service environment variables
                            type: string
                          valueFrom:
                            description: Source for the environment variable's value
                            properties:
                              configMapKeyRef:
                                description: Selects a key of a ConfigMap.
                                properties:
                                  key:
                                    description: The key to select from the ConfigMap's
                                      Data field
                                    type: string
                                  name:
                                    description: Name of the referent
                                    maxLength: 253
                                    type: string
                                  optional:
                                    description: Specify whether the ConfigMap or
                                      its key must be defined
                                    type: boolean
                                required:
                                - key
                                type: object
                                x-kubernetes-map-type: atomic
                              fieldRef:
                                description: 'Selects a field of the pod: supports
                                  metadata.name, metadata.namespace, `metadata.labels[''<KEY>'']`,
                                  `metadata.annotations[''<KEY>'']`, spec.nodeName,
                                  spec.serviceAccountName, status.hostIP, status.podIP,
                                  status.podIPs.'
                                properties:
                                  apiVersion:
                                    description: Version of the schema the FieldPath
                                      is written in terms of, defaults to "v1".
                                    type: string
                                  fieldPath:
                                    description: Path of the field to select in the
                                      specified API version.
                                    type: string
                                required:
                                - fieldPath
                                type: object
                                x-kubernetes-map-type: atomic
                              fileKeyRef:
                                description: FileKeyRef selects a key of the env file
                                properties:
                                  key:
                                    description: The key within the env file
                                    type: string
                                  optional:
                                    description: Specify whether the file or its key
                                      must be defined
                                    type: boolean
                                  path:
                                    description: The path within the volume from which
                                      to select the file
                                    type: string
                                  volumeName:
                                    description: The name of the volume mount containing
                                      the env file.
                                    type: string
                                required:
                                - key
                                - path
                                - volumeName
                                type: object
                                x-kubernetes-map-type: atomic
                              resourceFieldRef:
                                description: 'Selects a resource of the container:
                                  only resources limits and requests (limits.cpu,
                                  limits.memory, limits.ephemeral-storage, requests.cpu,
                                  requests.memory and requests.ephemeral-storage)
                                  are currently supported.'
                                properties:
                                  containerName:
                                    description: 'Container name: required for volumes,
                                      optional for env vars'
                                    type: string
                                  divisor:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    description: Specifies the output format of the
                                      exposed resources, defaults to "1"
                                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                    x-kubernetes-int-or-string: true
                                  resource:
                                    description: 'Required: resource to select'
                                    type: string
                                required:
                                - resource
                                type: object
                                x-kubernetes-map-type: atomic
                              secretKeyRef:
                                description: Selects a key of a secret in the pod's
                                  namespace
                                properties:
                                  key:
                                    description: The key of the secret to select from
                                    type: string
                                  name:
                                    description: Name of the referent
                                    maxLength: 253
                                    type: string
                                  optional:
                                    description: Specify whether the Secret or its
                                      key must be defined
                                    type: boolean
                                required:
                                - key
                                type: object
                                x-kubernetes-map-type: atomic
                            type: object
                        required:
                        - name
                        type: object
                      maxItems: 256
                      type: array
                      x-kubernetes-list-map-keys:
                      - name
                      x-kubernetes-list-type: map
                    envFrom:
                      description: List of sources to populate environment variables
                        in the container
                      items:
                        description: EnvFromSource represents the source of a set
                          of ConfigMaps or Secrets
                        properties:
                          configMapRef:
                            description: The ConfigMap to select from
                            properties:
                              name:
                                description: Name of the referent
                                maxLength: 253
                                type: string
                              optional:
                                description: Specify whether the ConfigMap must be
                                  defined
                                type: boolean
                            type: object
                            x-kubernetes-map-type: atomic
                          prefix:
                            description: Optional text to prepend to the name of each
                              environment variable
                            type: string
                          secretRef:
                            description: The Secret to select from
                            properties:
                              name:
                                description: Name of the referent
                                maxLength: 253
                                type: string
                              optional:
                                description: Specify whether the Secret must be defined
                                type: boolean
                            type: object
                            x-kubernetes-map-type: atomic
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    image:
                      description: Container image name
                      type: string
                    imagePullPolicy:
                      description: Image pull policy
                      type: string
                    lifecycle:
                      description: Actions that the management system should take
                        in response to container lifecycle events
                      properties:
                        postStart:
                          description: PostStart is called immediately after a container
                            is created
                          properties:
                            exec:
                              description: Exec specifies a command to execute in
                                the container.
                              properties:
                                command:
                                  description: Command is the command line to execute
                                    inside the container, the working directory for
                                    the command is root ('/') in the container's filesystem
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                              type: object
                            httpGet:
                              description: HTTPGet specifies an HTTP GET request to
                                perform.
                              properties:
                                host:
                                  description: Host name to connect to, defaults to
                                    the pod IP
                                  type: string
                                httpHeaders:
                                  description: Custom headers to set in the request
                                  items:
                                    description: HTTPHeader describes a custom header
                                      to be used in HTTP probes
                                    properties:
                                      name:
                                        description: The header field name
                                        maxLength: 253
                                        type: string
                                      value:
                                        description: The header field value
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                  x-kubernetes-list-type: atomic
                                path:
                                  description: Path to access on the HTTP server.
                                  type: string
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: Name or number of the port to access
                                    on the container
                                  x-kubernetes-int-or-string: true
                                protocol:
                                  description: Protocol selects the wire protocol
                                    for the probe connection
                                  maxLength: 8
                                  type: string
                                scheme:
                                  description: Scheme to use for connecting to the
                                    host
                                  type: string
                              required:
                              - port
                              type: object
                            sleep:
                              description: Sleep represents a duration that the container
                                should sleep.
                              properties:
                                seconds:
                                  description: Seconds is the number of seconds to
                                    sleep.
                                  format: int64
                                  type: integer
                              required:
                              - seconds
                              type: object
                            tcpSocket:
                              description: Deprecated
                              properties:
                                host:
                                  description: 'Optional: Host name to connect to,
                                    defaults to the pod IP.'
                                  type: string
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: Number or name of the port to access
                                    on the container
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                          type: object
                        preStop:
                          description: PreStop is called immediately before a container
                            is terminated due to an API request or management event
                            such as liveness/startup probe failure, preemption, resource
                            contention, etc
                          properties:
                            exec:
                              description: Exec specifies a command to execute in
                                the container.
                              properties:
                                command:
                                  description: Command is the command line to execute
                                    inside the container, the working directory for
                                    the command is root ('/') in the container's filesystem
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                              type: object
                            httpGet:
                              description: HTTPGet specifies an HTTP GET request to
                                perform.
                              properties:
                                host:
                                  description: Host name to connect to, defaults to
                                    the pod IP
                                  type: string
                                httpHeaders:
                                  description: Custom headers to set in the request
                                  items:
                                    description: HTTPHeader describes a custom header
                                      to be used in HTTP probes
                                    properties:
                                      name:
                                        description: The header field name
                                        maxLength: 253
                                        type: string
                                      value:
                                        description: The header field value
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                  x-kubernetes-list-type: atomic
                                path:
                                  description: Path to access on the HTTP server.
                                  type: string
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: Name or number of the port to access
                                    on the container
                                  x-kubernetes-int-or-string: true
                                protocol:
                                  description: Protocol selects the wire protocol
                                    for the probe connection
                                  maxLength: 8
                                  type: string
                                scheme:
                                  description: Scheme to use for connecting to the
                                    host
                                  type: string
                              required:
                              - port
                              type: object
                            sleep:
                              description: Sleep represents a duration that the container
                                should sleep.
                              properties:
                                seconds:
                                  description: Seconds is the number of seconds to
                                    sleep.
                                  format: int64
                                  type: integer
                              required:
                              - seconds
                              type: object
                            tcpSocket:
                              description: Deprecated
                              properties:
                                host:
                                  description: 'Optional: Host name to connect to,
                                    defaults to the pod IP.'
                                  type: string
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: Number or name of the port to access
                                    on the container
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                          type: object
                        stopSignal:
                          description: StopSignal defines which signal will be sent
                            to a container when it is being stopped
                          type: string
                      type: object
                    livenessProbe:
                      description: Periodic probe of container liveness
                      properties:
                        exec:
                          description: Exec specifies a command to execute in the
                            container.
                          properties:
                            command:
                              description: Command is the command line to execute
                                inside the container, the working directory for the
                                command is root ('/') in the container's filesystem
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                        failureThreshold:
                          description: Minimum consecutive failures for the probe
                            to be considered failed after having succeeded
                          format: int32
                          type: integer
                        grpc:
                          description: GRPC specifies a GRPC HealthCheckRequest.
                          properties:
                            mode:
                              description: mode specifies the connection mode for
                                the gRPC health probe
                              type: string
                            port:
                              description: Port number of the gRPC service
                              format: int32
                              type: integer
                            service:
                              description: Service is the name of the service to place
                                in the gRPC HealthCheckRequest (see https://github.com/grpc/grpc/blob/master/doc/health-checking.md)
                              type: string
                          required:
                          - port
                          type: object
                        httpGet:
                          description: HTTPGet specifies an HTTP GET request to perform.
                          properties:
                            host:
                              description: Host name to connect to, defaults to the
                                pod IP
                              type: string
                            httpHeaders:
                              description: Custom headers to set in the request
                              items:
                                description: HTTPHeader describes a custom header
                                  to be used in HTTP probes
                                properties:
                                  name:
                                    description: The header field name
                                    maxLength: 253
                                    type: string
                                  value:
                                    description: The header field value
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            path:
                              description: Path to access on the HTTP server.
                              type: string
                            port:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Name or number of the port to access on
                                the container
                              x-kubernetes-int-or-string: true
                            protocol:
                              description: Protocol selects the wire protocol for
                                the probe connection
                              maxLength: 8
                              type: string
                            scheme:
                              description: Scheme to use for connecting to the host
                              type: string
                          required:
                          - port
                          type: object
                        initialDelaySeconds:
                          description: Number of seconds after the container has started
                            before liveness probes are initiated
                          format: int32
                          type: integer
                        periodSeconds:
                          description: How often (in seconds) to perform the probe
                          format: int32
                          type: integer
                        successThreshold:
                          description: Minimum consecutive successes for the probe
                            to be considered successful after having failed
                          format: int32
                          type: integer
                        tcpSocket:
                          description: TCPSocket specifies a connection to a TCP port.
                          properties:
                            host:
                              description: 'Optional: Host name to connect to, defaults
                                to the pod IP.'
                              type: string
                            port:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Number or name of the port to access on
                                the container
                              x-kubernetes-int-or-string: true
                          required:
                          - port
                          type: object
                        terminationGracePeriodSeconds:
                          description: Optional duration in seconds the pod needs
                            to terminate gracefully upon probe failure
                          format: int64
                          type: integer
                        timeoutSeconds:
                          description: Number of seconds after which the probe times
                            out
                          format: int32
                          type: integer
                      type: object
                    name:
                      description: Name of the container specified as a DNS_LABEL
                      maxLength: 253
                      type: string
                    ports:
                      description: List of ports to expose from the container
                      items:
                        description: ContainerPort represents a network port in a
                          single container.
                        properties:
                          containerPort:
                            description: Number of port to expose on the pod's IP
                              address
                            format: int32
                            type: integer
                          hostIP:
                            description: What host IP to bind the external port to.
                            type: string
                          hostPort:
                            description: Number of port to expose on the host
                            format: int32
                            type: integer
                          name:
                            description: If specified, this must be an IANA_SVC_NAME
                              and unique within the pod
                            maxLength: 253
                            type: string
                          protocol:
                            default: TCP
                            description: Protocol for port
                            maxLength: 8
                            type: string
                        required:
                        - containerPort
                        type: object
                      maxItems: 16
                      type: array
                      x-kubernetes-list-map-keys:
                      - containerPort
                      - protocol
                      x-kubernetes-list-type: map
                    readinessProbe:
                      description: Periodic probe of container service readiness
                      properties:
                        exec:
                          description: Exec specifies a command to execute in the
                            container.
                          properties:
                            command:
                              description: Command is the command line to execute
                                inside the container, the working directory for the
                                command is root ('/') in the container's filesystem
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                        failureThreshold:
                          description: Minimum consecutive failures for the probe
                            to be considered failed after having succeeded
                          format: int32
                          type: integer
                        grpc:
                          description: GRPC specifies a GRPC HealthCheckRequest.
                          properties:
                            mode:
                              description: mode specifies the connection mode for
                                the gRPC health probe
                              type: string
                            port:
                              description: Port number of the gRPC service
                              format: int32
                              type: integer
                            service:
                              description: Service is the name of the service to place
                                in the gRPC HealthCheckRequest (see https://github.com/grpc/grpc/blob/master/doc/health-checking.md)
                              type: string
                          required:
                          - port
                          type: object
                        httpGet:
                          description: HTTPGet specifies an HTTP GET request to perform.
                          properties:
                            host:
                              description: Host name to connect to, defaults to the
                                pod IP
                              type: string
                            httpHeaders:
                              description: Custom headers to set in the request
                              items:
                                description: HTTPHeader describes a custom header
                                  to be used in HTTP probes
                                properties:
                                  name:
                                    description: The header field name
                                    maxLength: 253
                                    type: string
                                  value:
                                    description: The header field value
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            path:
                              description: Path to access on the HTTP server.
                              type: string
                            port:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Name or number of the port to access on
                                the container
                              x-kubernetes-int-or-string: true
                            protocol:
                              description: Protocol selects the wire protocol for
                                the probe connection
                              maxLength: 8
                              type: string
                            scheme:
                              description: Scheme to use for connecting to the host
                              type: string
                          required:
                          - port
                          type: object
                        initialDelaySeconds:
                          description: Number of seconds after the container has started
                            before liveness probes are initiated
                          format: int32
                          type: integer
                        periodSeconds:
                          description: How often (in seconds) to perform the probe
                          format: int32
                          type: integer
                        successThreshold:
                          description: Minimum consecutive successes for the probe
                            to be considered successful after having failed
                          format: int32
                          type: integer
                        tcpSocket:
                          description: TCPSocket specifies a connection to a TCP port.
                          properties:
                            host:
                              description: 'Optional: Host name to connect to, defaults
                                to the pod IP.'
                              type: string
                            port:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Number or name of the port to access on
                                the container
                              x-kubernetes-int-or-string: true
                          required:
                          - port
                          type: object
                        terminationGracePeriodSeconds:
                          description: Optional duration in seconds the pod needs
                            to terminate gracefully upon probe failure
                          format: int64
                          type: integer
                        timeoutSeconds:
                          description: Number of seconds after which the probe times
                            out
                          format: int32
                          type: integer
                      type: object
                    resizePolicy:
                      description: Resources resize policy for the container
                      items:
                        description: ContainerResizePolicy represents resource resize
                          policy for the container.
                        properties:
                          resourceName:
                            description: Name of the resource to which this resource
                              resize policy applies
                            type: string
                          restartPolicy:
                            description: Restart policy to apply when specified resource
                              is resized
                            type: string
                        required:
                        - resourceName
                        - restartPolicy
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    resources:
                      description: Compute Resources required by this container
                      properties:
                        claims:
                          description: Claims lists the names of resources, defined
                            in spec.resourceClaims, that are used by this container
                          items:
                            description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                            properties:
                              name:
                                description: Name must match the name of one entry
                                  in pod.spec.resourceClaims of the Pod where this
                                  field is used
                                maxLength: 253
                                type: string
                              request:
                                description: Request is the name chosen for a request
                                  in the referenced claim
                                type: string
                            required:
                            - name
                            type: object
                          type: array
                          x-kubernetes-list-map-keys:
                          - name
                          x-kubernetes-list-type: map
                        limits:
                          additionalProperties:
                            anyOf:
                            - type: integer
                            - type: string
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                            x-kubernetes-int-or-string: true
                          description: Limits describes the maximum amount of compute
                            resources allowed
                          type: object
                        requests:
                          additionalProperties:
                            anyOf:
                            - type: integer
                            - type: string
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                            x-kubernetes-int-or-string: true
                          description: Requests describes the minimum amount of compute
                            resources required
                          type: object
                      type: object
                    restartPolicy:
                      description: RestartPolicy defines the restart behavior of individual
                        containers in a pod
                      type: string
                    restartPolicyRules:
                      description: Represents a list of rules to be checked to determine
                        if the container should be restarted on exit
                      items:
                        description: ContainerRestartRule describes how a container
                          exit is handled.
                        properties:
                          action:
                            description: Specifies the action taken on a container
                              exit if the requirements are satisfied
                            type: string
                          exitCodes:
                            description: Represents the exit codes to check on container
                              exits.
                            properties:
                              operator:
                                description: Represents the relationship between the
                                  container exit code(s) and the specified values
                                type: string
                              values:
                                description: Specifies the set of values to check
                                  for container exit codes
                                items:
                                  format: int32
                                  type: integer
                                type: array
                                x-kubernetes-list-type: set
                            required:
                            - operator
                            type: object
                        required:
                        - action
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    securityContext:
                      description: SecurityContext defines the security options the
                        container should be run with
                      properties:
                        allowPrivilegeEscalation:
                          description: AllowPrivilegeEscalation controls whether a
                            process can gain more privileges than its parent process
                          type: boolean
                        appArmorProfile:
                          description: appArmorProfile is the AppArmor options to
                            use by this container
                          properties:
                            localhostProfile:
                              description: localhostProfile indicates a profile loaded
                                on the node that should be used
                              type: string
                            type:
                              description: type indicates which kind of AppArmor profile
                                will be applied
                              type: string
                          required:
                          - type
                          type: object
                        capabilities:
                          description: The capabilities to add/drop when running containers
                          properties:
                            add:
                              description: Added capabilities
                              items:
                                description: Capability represent POSIX capabilities
                                  type
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            drop:
                              description: Removed capabilities
                              items:
                                description: Capability represent POSIX capabilities
                                  type
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                        privileged:
                          description: Run container in privileged mode
                          type: boolean
                        procMount:
                          description: procMount denotes the type of proc mount to
                            use for the containers
                          type: string
                        readOnlyRootFilesystem:
                          description: Whether this container has a read-only root
                            filesystem
                          type: boolean
                        runAsGroup:
                          description: The GID to run the entrypoint of the container
                            process
                          format: int64
                          type: integer
                        runAsNonRoot:
                          description: Indicates that the container must run as a
                            non-root user
                          type: boolean
                        runAsUser:
                          description: The UID to run the entrypoint of the container
                            process
                          format: int64
                          type: integer
                        seLinuxOptions:
                          description: The SELinux context to be applied to the container
                          properties:
                            level:
                              description: Level is SELinux level label that applies
                                to the container.
                              type: string
                            role:
                              description: Role is a SELinux role label that applies
                                to the container.
                              type: string
                            type:
                              description: Type is a SELinux type label that applies
                                to the container.
                              type: string
                            user:
                              description: User is a SELinux user label that applies
                                to the container.
                              type: string
                          type: object
                        seccompProfile:
                          description: The seccomp options to use by this container
                          properties:
                            localhostProfile:
                              description: localhostProfile indicates a profile defined
                                in a file on the node should be used
                              type: string
                            type:
                              description: type indicates which kind of seccomp profile
                                will be applied
                              type: string
                          required:
                          - type
                          type: object
                        windowsOptions:
                          description: The Windows specific settings applied to all
                            containers
                          properties:
                            gmsaCredentialSpec:
                              description: GMSACredentialSpec is where the GMSA admission
                                webhook (https://github.com/kubernetes-sigs/windows-gmsa)
                                inlines the contents of the GMSA credential spec named
                                by the GMSACredentialSpecName field.
                              type: string
                            gmsaCredentialSpecName:
                              description: GMSACredentialSpecName is the name of the
                                GMSA credential spec to use.
                              type: string
                            hostProcess:
                              description: HostProcess determines if a container should
                                be run as a 'Host Process' container
                              type: boolean
                            runAsUserName:
                              description: The UserName in Windows to run the entrypoint
                                of the container process
                              type: string
                          type: object
                      type: object
                    startupProbe:
                      description: StartupProbe indicates that the Pod has successfully
                        initialized
                      properties:
                        exec:
                          description: Exec specifies a command to execute in the
                            container.
                          properties:
                            command:
                              description: Command is the command line to execute
                                inside the container, the working directory for the
                                command is root ('/') in the container's filesystem
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                        failureThreshold:
                          description: Minimum consecutive failures for the probe
                            to be considered failed after having succeeded
                          format: int32
                          type: integer
                        grpc:
                          description: GRPC specifies a GRPC HealthCheckRequest.
                          properties:
                            mode:
                              description: mode specifies the connection mode for
                                the gRPC health probe
                              type: string
                            port:
                              description: Port number of the gRPC service
                              format: int32
                              type: integer
                            service:
                              description: Service is the name of the service to place
                                in the gRPC HealthCheckRequest (see https://github.com/grpc/grpc/blob/master/doc/health-checking.md)
                              type: string
                          required:
                          - port
                          type: object
                        httpGet:
                          description: HTTPGet specifies an HTTP GET request to perform.
                          properties:
                            host:
                              description: Host name to connect to, defaults to the
                                pod IP
                              type: string
                            httpHeaders:
                              description: Custom headers to set in the request
                              items:
                                description: HTTPHeader describes a custom header
                                  to be used in HTTP probes
                                properties:
                                  name:
                                    description: The header field name
                                    maxLength: 253
                                    type: string
                                  value:
                                    description: The header field value
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            path:
                              description: Path to access on the HTTP server.
                              type: string
                            port:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Name or number of the port to access on
                                the container
                              x-kubernetes-int-or-string: true
                            protocol:
                              description: Protocol selects the wire protocol for
                                the probe connection
                              maxLength: 8
                              type: string
                            scheme:
                              description: Scheme to use for connecting to the host
                              type: string
                          required:
                          - port
                          type: object
                        initialDelaySeconds:
                          description: Number of seconds after the container has started
                            before liveness probes are initiated
                          format: int32
                          type: integer
                        periodSeconds:
                          description: How often (in seconds) to perform the probe
                          format: int32
                          type: integer
                        successThreshold:
                          description: Minimum consecutive successes for the probe
                            to be considered successful after having failed
                          format: int32
                          type: integer
                        tcpSocket:
                          description: TCPSocket specifies a connection to a TCP port.
                          properties:
                            host:
                              description: 'Optional: Host name to connect to, defaults
                                to the pod IP.'
                              type: string
                            port:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Number or name of the port to access on
                                the container
                              x-kubernetes-int-or-string: true
                          required:
                          - port
                          type: object
                        terminationGracePeriodSeconds:
                          description: Optional duration in seconds the pod needs
                            to terminate gracefully upon probe failure
                          format: int64
                          type: integer
                        timeoutSeconds:
                          description: Number of seconds after which the probe times
                            out
                          format: int32
                          type: integer
                      type: object
                    stdin:
                      description: Whether this container should allocate a buffer
                        for stdin in the container runtime
                      type: boolean
                    stdinOnce:
                      description: Whether the container runtime should close the
                        stdin channel after it has been opened by a single attach
                      type: boolean
                    terminationMessagePath:
                      description: 'Optional: Path at which the file to which the
                        container''s termination message will be written is mounted
                        into the container''s filesystem'
                      type: string
                    terminationMessagePolicy:
                      description: Indicate how the termination message should be
                        populated
                      type: string
                    tty:
                      description: Whether this container should allocate a TTY for
                        itself, also requires 'stdin' to be true
                      type: boolean
                    volumeDevices:
                      description: volumeDevices is the list of block devices to be
                        used by the container.
                      items:
                        description: volumeDevice describes a mapping of a raw block
                          device within a container.
                        properties:
                          devicePath:
                            description: devicePath is the path inside of the container
                              that the device will be mapped to.
                            type: string
                          name:
                            description: name must match the name of a persistentVolumeClaim
                              in the pod
                            maxLength: 253
                            type: string
                        required:
                        - devicePath
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-map-keys:
                      - devicePath
                      x-kubernetes-list-type: map
                    volumeMounts:
                      description: Pod volumes to mount into the container's filesystem
                      items:
                        description: VolumeMount describes a mounting of a Volume
                          within a container.
                        properties:
                          bindMountOptions:
                            description: bindMountOptions is the list of additional
                              bind mount options to apply when mounting this volume
                              into the container
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: set
                          mountPath:
                            description: Path within the container at which the volume
                              should be mounted.
                            maxLength: 1024
                            type: string
                          mountPropagation:
                            description: mountPropagation determines how mounts are
                              propagated from the host to container and the other
                              way around
                            type: string
                          name:
                            description: This must match the Name of a Volume.
                            maxLength: 253
                            type: string
                          readOnly:
                            description: Mounted read-only if true, read-write otherwise
                              (false or unspecified)
                            type: boolean
                          recursiveReadOnly:
                            description: RecursiveReadOnly specifies whether read-only
                              mounts should be handled recursively
                            type: string
                          subPath:
                            description: Path within the volume from which the container's
                              volume should be mounted
                            type: string
                          subPathExpr:
                            description: Expanded path within the volume from which
                              the container's volume should be mounted
                            type: string
                        required:
                        - mountPath
                        - name
                        type: object
                      maxItems: 128
                      type: array
                      x-kubernetes-list-map-keys:
                      - mountPath
                      x-kubernetes-list-type: map
                    workingDir:
                      description: Container's working directory
                      type: string
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - fieldPath: .name
                    message: postgres and pgsteady are the names of pgsteady's own
                      containers
                    rule: '!(self.name in [''postgres'', ''pgsteady''])'
                  - fieldPath: .image
                    message: a sidecar needs an image
                    reason: FieldValueRequired
                    rule: has(self.image)
                  - fieldPath: .ports
                    message: ports 5432, 8008 and 8009 are taken by PostgreSQL, Patroni
                      and pgsteady
                    rule: '!has(self.ports) || self.ports.all(p, p.protocol != ''TCP''
                      || !(p.containerPort in [5432, 8008, 8009]))'
                  - fieldPath: .ports
                    message: two ports have the same name
                    rule: '!has(self.ports) || self.ports.all(p, !has(p.name) || self.ports.exists_one(q,
                      has(q.name) && q.name == p.name))'
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
                x-kubernetes-validations:
                - message: two sidecars have the same containerPort in their ports
                  rule: self.all(a, !has(a.ports) || a.ports.all(p, self.exists_one(b,
                    has(b.ports) && b.ports.exists(q, q.containerPort == p.containerPort
                    && q.protocol == p.protocol))))
              source:
                description: Where the first data comes from. The default is an empty
                  database.
                properties:
                  backup:
                    description: Restores a backup. The repository is only read.
                    properties:
                      cluster:
                        description: A Postgres whose repository is meant.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      namespace:
                        description: Its namespace, if that is another. It must then
                          admit this one in backup.allowRestore.
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                      repository:
                        description: The repository itself.
                        properties:
                          azure:
                            description: A container of Azure Blob Storage.
                            properties:
                              account:
                                description: The storage account.
                                pattern: ^[a-z0-9]{3,24}$
                                type: string
                              container:
                                description: It must exist.
                                pattern: ^[a-z0-9][-a-z0-9]{2,62}$
                                type: string
                              endpoint:
                                description: |-
                                  The domain under which the account has its name; the default is blob.core.windows.net. With a
                                  port, it is a host that takes the account in the path, as Azurite does.
                                maxLength: 300
                                type: string
                                x-kubernetes-validations:
                                - message: must be a host or host:port, which speaks
                                    HTTPS
                                  rule: self.matches('^(https://)?[-.A-Za-z0-9]+(:[0-9]{1,5})?/?$')
                              path:
                                description: The default is /NAMESPACE/NAME, of the
                                  cluster.
                                maxLength: 512
                                pattern: ^/[^\x00-\x1f\x7f]*$
                                type: string
                              secretName:
                                description: A Secret with AZURE_STORAGE_KEY or AZURE_STORAGE_SAS_TOKEN,
                                  and optionally ca.crt. Without one, the pod's identity
                                  is used.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                            required:
                            - account
                            - container
                            type: object
                          encryption:
                            description: Encrypts all that is stored. A repository
                              keeps the passphrase that it began with, and is lost
                              without it.
                            properties:
                              secretKeyRef:
                                description: A key of a Secret in the cluster's namespace.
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
                            required:
                            - secretKeyRef
                            type: object
                          gcs:
                            description: A bucket of Google Cloud Storage.
                            properties:
                              bucket:
                                description: It must exist.
                                pattern: ^[a-z0-9][-._a-z0-9]{1,221}$
                                type: string
                              endpoint:
                                description: A host, or host:port. The default is
                                  Google's.
                                maxLength: 300
                                type: string
                                x-kubernetes-validations:
                                - message: must be a host or host:port, which speaks
                                    HTTPS
                                  rule: self.matches('^(https://)?[-.A-Za-z0-9]+(:[0-9]{1,5})?/?$')
                              path:
                                description: The default is /NAMESPACE/NAME, of the
                                  cluster.
                                maxLength: 512
                                pattern: ^/[^\x00-\x1f\x7f]*$
                                type: string
                              secretName:
                                description: A Secret with key.json, the key of a
                                  service account, and optionally ca.crt. Without
                                  one, the pod's identity is used.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                            required:
                            - bucket
                            type: object
                          s3:
                            description: A bucket of S3, or of a store like it.
                            properties:
                              addressing:
                                description: Where a request names the bucket. The
                                  default is Path with an endpoint, and Host without.
                                enum:
                                - Path
                                - Host
                                type: string
                              bucket:
                                description: It must exist, and have no dot in its
                                  name.
                                pattern: ^[A-Za-z0-9][-_A-Za-z0-9]{1,254}$
                                type: string
                              endpoint:
                                description: A host, or host:port, which speaks HTTPS
                                  unless http:// comes first. The default is that
                                  of AWS.
                                maxLength: 300
                                type: string
                                x-kubernetes-validations:
                                - message: must be a host or host:port, with no path
                                  rule: self.matches('^(https?://)?[-.A-Za-z0-9]+(:[0-9]{1,5})?/?$')
                              identity:
                                description: |-
                                  Whose rights are used: the Secret's keys, the pod's identity, or the node's role. The default is
                                  Keys with a secretName, and WebIdentity without.
                                enum:
                                - Keys
                                - WebIdentity
                                - Instance
                                type: string
                              path:
                                description: The default is /NAMESPACE/NAME, of the
                                  cluster.
                                maxLength: 512
                                pattern: ^/[^\x00-\x1f\x7f]*$
                                type: string
                              region:
                                default: us-east-1
                                description: The region that requests are signed for.
                                pattern: ^[-_A-Za-z0-9]{1,64}$
                                type: string
                              secretName:
                                description: A Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY,
                                  and optionally AWS_SESSION_TOKEN and ca.crt.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                            required:
                            - bucket
                            type: object
                            x-kubernetes-validations:
                            - fieldPath: .secretName
                              message: is needed for the identity Keys
                              rule: '!has(self.identity) || self.identity != ''Keys''
                                || has(self.secretName)'
                        type: object
                        x-kubernetes-validations:
                        - message: needs exactly one of s3, gcs and azure
                          rule: '[has(self.s3), has(self.gcs), has(self.azure)].exists_one(given,
                            given)'
                      target:
                        description: The default is the latest state that was archived.
                        properties:
                          backup:
                            description: 'The end of one backup: its label, or the
                              name of its PostgresBackup.'
                            pattern: ^[-._A-Za-z0-9]{1,253}$
                            type: string
                          lsn:
                            description: All WAL before a position on the newest timeline,
                              such as 0/3000060.
                            pattern: ^[0-9A-Fa-f]{1,8}/[0-9A-Fa-f]{1,8}$
                            type: string
                          time:
                            description: Every transaction that had committed by then,
                              such as 2026-01-31T12:00:00Z.
                            format: date-time
                            maxLength: 64
                            type: string
                        type: object
                        x-kubernetes-validations:
                        - message: takes a time or a backup or an lsn, not two of
                            them
                          rule: '[has(self.time), has(self.backup), has(self.lsn)].filter(given,
                            given).size() <= 1'
                    type: object
                    x-kubernetes-validations:
                    - message: needs exactly one of cluster and repository
                      rule: has(self.cluster) != has(self.repository)
                    - fieldPath: .namespace
                      message: belongs with cluster
                      rule: has(self.cluster) || !has(self.__namespace__)
                    - fieldPath: .repository.s3.path
                      message: has no default here
                      rule: '!self.?repository.?s3.hasValue() || has(self.repository.s3.path)'
                    - fieldPath: .repository.gcs.path
                      message: has no default here
                      rule: '!self.?repository.?gcs.hasValue() || has(self.repository.gcs.path)'
                    - fieldPath: .repository.azure.path
                      message: has no default here
                      rule: '!self.?repository.?azure.hasValue() || has(self.repository.azure.path)'
                  import:
                    description: Copies databases and their roles from a server elsewhere,
                      also of an older version.
                    properties:
                      databases:
                        description: The databases.
                        items:
                          description: SQLName is the name of something in PostgreSQL,
                            taken as it is written.
                          maxLength: 63
                          minLength: 1
                          pattern: ^[^\x00-\x1f\x7f]*$
                          type: string
                        maxItems: 256
                        minItems: 1
                        type: array
                        x-kubernetes-list-type: set
                      host:
                        description: A name or an IP address.
                        pattern: ^[A-Za-z0-9:][-._:A-Za-z0-9]{0,252}$
                        type: string
                      port:
                        default: 5432
                        description: Its port.
                        format: int32
                        maximum: 65535
                        minimum: 1
                        type: integer
                      secretName:
                        description: A Secret with username, password and optionally
                          ca.crt.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      sslMode:
                        description: As in libpq. The default is verify-ca if the
                          Secret has ca.crt, and otherwise prefer.
                        enum:
                        - prefer
                        - require
                        - verify-ca
                        type: string
                    required:
                    - databases
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .host
                      message: an import needs a server
                      reason: FieldValueRequired
                      rule: has(self.host)
                    - fieldPath: .secretName
                      message: a server needs a login
                      reason: FieldValueRequired
                      rule: has(self.secretName) || !has(self.host)
                  standby:
                    description: Follows a server elsewhere or its repository, of
                      the same major version.
                    properties:
                      host:
                        description: A name or an IP address.
                        pattern: ^[A-Za-z0-9:][-._:A-Za-z0-9]{0,252}$
                        type: string
                      port:
                        default: 5432
                        description: Its port.
                        format: int32
                        maximum: 65535
                        minimum: 1
                        type: integer
                      promote:
                        default: false
                        description: True ends the following, and makes this cluster
                          take writes. Stop the writes there first.
                        type: boolean
                      repository:
                        description: The repository of another cluster, whose archive
                          is then all that is followed. It is only read.
                        properties:
                          azure:
                            description: A container of Azure Blob Storage.
                            properties:
                              account:
                                description: The storage account.
                                pattern: ^[a-z0-9]{3,24}$
                                type: string
                              container:
                                description: It must exist.
                                pattern: ^[a-z0-9][-a-z0-9]{2,62}$
                                type: string
                              endpoint:
                                description: |-
                                  The domain under which the account has its name; the default is blob.core.windows.net. With a
                                  port, it is a host that takes the account in the path, as Azurite does.
                                maxLength: 300
                                type: string
                                x-kubernetes-validations:
                                - message: must be a host or host:port, which speaks
                                    HTTPS
                                  rule: self.matches('^(https://)?[-.A-Za-z0-9]+(:[0-9]{1,5})?/?$')
                              path:
                                description: The default is /NAMESPACE/NAME, of the
                                  cluster.
                                maxLength: 512
                                pattern: ^/[^\x00-\x1f\x7f]*$
                                type: string
                              secretName:
                                description: A Secret with AZURE_STORAGE_KEY or AZURE_STORAGE_SAS_TOKEN,
                                  and optionally ca.crt. Without one, the pod's identity
                                  is used.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                            required:
                            - account
                            - container
                            type: object
                          encryption:
                            description: Encrypts all that is stored. A repository
                              keeps the passphrase that it began with, and is lost
                              without it.
                            properties:
                              secretKeyRef:
                                description: A key of a Secret in the cluster's namespace.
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
                            required:
                            - secretKeyRef
                            type: object
                          gcs:
                            description: A bucket of Google Cloud Storage.
                            properties:
                              bucket:
                                description: It must exist.
                                pattern: ^[a-z0-9][-._a-z0-9]{1,221}$
                                type: string
                              endpoint:
                                description: A host, or host:port. The default is
                                  Google's.
                                maxLength: 300
                                type: string
                                x-kubernetes-validations:
                                - message: must be a host or host:port, which speaks
                                    HTTPS
                                  rule: self.matches('^(https://)?[-.A-Za-z0-9]+(:[0-9]{1,5})?/?$')
                              path:
                                description: The default is /NAMESPACE/NAME, of the
                                  cluster.
                                maxLength: 512
                                pattern: ^/[^\x00-\x1f\x7f]*$
                                type: string
                              secretName:
                                description: A Secret with key.json, the key of a
                                  service account, and optionally ca.crt. Without
                                  one, the pod's identity is used.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                            required:
                            - bucket
                            type: object
                          s3:
                            description: A bucket of S3, or of a store like it.
                            properties:
                              addressing:
                                description: Where a request names the bucket. The
                                  default is Path with an endpoint, and Host without.
                                enum:
                                - Path
                                - Host
                                type: string
                              bucket:
                                description: It must exist, and have no dot in its
                                  name.
                                pattern: ^[A-Za-z0-9][-_A-Za-z0-9]{1,254}$
                                type: string
                              endpoint:
                                description: A host, or host:port, which speaks HTTPS
                                  unless http:// comes first. The default is that
                                  of AWS.
                                maxLength: 300
                                type: string
                                x-kubernetes-validations:
                                - message: must be a host or host:port, with no path
                                  rule: self.matches('^(https?://)?[-.A-Za-z0-9]+(:[0-9]{1,5})?/?$')
                              identity:
                                description: |-
                                  Whose rights are used: the Secret's keys, the pod's identity, or the node's role. The default is
                                  Keys with a secretName, and WebIdentity without.
                                enum:
                                - Keys
                                - WebIdentity
                                - Instance
                                type: string
                              path:
                                description: The default is /NAMESPACE/NAME, of the
                                  cluster.
                                maxLength: 512
                                pattern: ^/[^\x00-\x1f\x7f]*$
                                type: string
                              region:
                                default: us-east-1
                                description: The region that requests are signed for.
                                pattern: ^[-_A-Za-z0-9]{1,64}$
                                type: string
                              secretName:
                                description: A Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY,
                                  and optionally AWS_SESSION_TOKEN and ca.crt.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                            required:
                            - bucket
                            type: object
                            x-kubernetes-validations:
                            - fieldPath: .secretName
                              message: is needed for the identity Keys
                              rule: '!has(self.identity) || self.identity != ''Keys''
                                || has(self.secretName)'
                        type: object
                        x-kubernetes-validations:
                        - message: needs exactly one of s3, gcs and azure
                          rule: '[has(self.s3), has(self.gcs), has(self.azure)].exists_one(given,
                            given)'
                      secretName:
                        description: A Secret with username, password and optionally
                          ca.crt.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      slot:
                        description: A physical slot there, which keeps the WAL that
                          has yet to be copied.
                        pattern: ^[a-z0-9_]{1,63}$
                        type: string
                      sslMode:
                        description: As in libpq. The default is verify-ca if the
                          Secret has ca.crt, and otherwise prefer.
                        enum:
                        - prefer
                        - require
                        - verify-ca
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: needs exactly one of host and repository
                      rule: has(self.host) != has(self.repository)
                    - fieldPath: .secretName
                      message: a server needs a login
                      reason: FieldValueRequired
                      rule: has(self.secretName) || !has(self.host)
                    - fieldPath: .repository.s3.path
                      message: has no default here
                      rule: '!self.?repository.?s3.hasValue() || has(self.repository.s3.path)'
                    - fieldPath: .repository.gcs.path
                      message: has no default here
                      rule: '!self.?repository.?gcs.hasValue() || has(self.repository.gcs.path)'
                    - fieldPath: .repository.azure.path
                      message: has no default here
                      rule: '!self.?repository.?azure.hasValue() || has(self.repository.azure.path)'
                    - fieldPath: .promote
                      message: cannot be undone
                      rule: self.promote || !oldSelf.promote
                type: object
                x-kubernetes-validations:
                - message: needs exactly one of backup, standby and import
                  rule: '[has(self.backup), has(self.standby), has(self.__import__)].exists_one(given,
                    given)'
              storage:
                description: The volume of each member.
                properties:
                  size:
                    anyOf:
                    - type: integer
                    - type: string
                    description: It can grow, where the storage class allows that,
                      but not shrink.
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a size of at least 1Mi, such as 10Gi
                      rule: string(self).matches('^[0-9]{1,15}([.][0-9]{1,3})?([KMGTP]i|[kMGTP])?$')
                        && !quantity(string(self)).isLessThan(quantity('1Mi'))
                  storageClassName:
                    description: The default is the default class of the Kubernetes
                      cluster.
                    maxLength: 253
                    type: string
                required:
                - size
                type: object
                x-kubernetes-validations:
                - fieldPath: .storageClassName
                  message: cannot change, because a volume cannot move to another
                    class
                  rule: 'has(self.storageClassName) ? has(oldSelf.storageClassName)
                    && self.storageClassName == oldSelf.storageClassName : !has(oldSelf.storageClassName)'
              superuserAlias:
                description: A second Secret with the superuser's login, beside NAME-superuser.
                properties:
                  labels:
                    additionalProperties:
                      type: string
                    description: Further labels.
                    maxProperties: 32
                    type: object
                    x-kubernetes-validations:
                    - message: app.kubernetes.io/managed-by and keys under pgsteady.io/
                        are set by pgsteady
                      rule: self.all(key, !key.startsWith('pgsteady.io/') && key !=
                        'app.kubernetes.io/managed-by')
                  name:
                    description: The name of the copy.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - name
                type: object
              superuserPassword:
                description: The password of the superuser.
                properties:
                  rotation:
                    description: When it is replaced. Without it, that happens only
                      with pgsteady rotate.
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
                type: object
              tenants:
                description: |-
                  The other namespaces that may declare databases and roles here. The default is none. The
                  cluster's own namespace always may, and is privileged. The logins of one that leaves are turned off.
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
              tls:
                description: The certificates.
                properties:
                  authorityLifetime:
                    description: The lifetime of the cluster's own authority. The
                      default is 87600h.
                    maxLength: 16
                    type: string
                    x-kubernetes-validations:
                    - message: must be a time of at least 2m, such as 8760h
                      rule: self.matches('^([0-9]{1,6}[hms])+$') && duration(self)
                        >= duration('2m')
                  certificateLifetime:
                    description: The lifetime of the certificates that it signs. The
                      default is 8760h.
                    maxLength: 16
                    type: string
                    x-kubernetes-validations:
                    - message: must be a time of at least 2m, such as 2160h
                      rule: self.matches('^([0-9]{1,6}[hms])+$') && duration(self)
                        >= duration('2m')
                  secretName:
                    description: |-
                      A Secret with tls.crt, tls.key and, unless a public authority signed them, ca.crt. Members and
                      poolers then serve that certificate. The default is one from the cluster's own authority.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                type: object
              version:
                anyOf:
                - type: integer
                - type: string
                description: The major version of PostgreSQL, 14 or later. 17 and
                  "17" mean the same. Raising it upgrades the data.
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: must be a major version, 14 or later, such as 17
                  rule: string(self).matches('^(1[4-9]|[2-9][0-9])$')
            required:
            - storage
            - version
            type: object
            x-kubernetes-validations:
            - fieldPath: .parameters
              message: a parameter's name may contain only letters, digits, underscores
                and dots
              rule: '!has(dyn(self).parameters) || dyn(self).parameters.all(name,
                name.matches(''^[A-Za-z_][A-Za-z0-9_]*([.][A-Za-z_][A-Za-z0-9_]*)*$''))'
            - fieldPath: .parameters
              messageExpression: '''%s is set by pgsteady and cannot be changed''.format([dyn(self).parameters.filter(name,
                name.matches(''^(?i:port|listen_addresses|cluster_name|data_directory|(config|hba|ident|external_pid|promote_trigger)_file|include(_dir|_if_exists)?|unix_socket_.*|ssl|ssl_(ca|cert|key)_file|archive_(mode|command|library|cleanup_command)|restore_command|recovery_(target.*|end_command|min_apply_delay)|primary_(conninfo|slot_name)|hot_standby|wal_log_hints|synchronous_standby_names)$''))[0]])'
              rule: '!has(dyn(self).parameters) || !dyn(self).parameters.exists(name,
                name.matches(''^(?i:port|listen_addresses|cluster_name|data_directory|(config|hba|ident|external_pid|promote_trigger)_file|include(_dir|_if_exists)?|unix_socket_.*|ssl|ssl_(ca|cert|key)_file|archive_(mode|command|library|cleanup_command)|restore_command|recovery_(target.*|end_command|min_apply_delay)|primary_(conninfo|slot_name)|hot_standby|wal_log_hints|synchronous_standby_names)$''))'
            - fieldPath: .podTemplate.spec.containers
              message: a container that is neither postgres nor a sidecar needs an
                image
              rule: '!self.?podTemplate.?spec.?containers.hasValue() || self.podTemplate.spec.containers.all(c,
                c.name == ''postgres'' || has(c.image) || has(self.sidecars) && self.sidecars.exists(s,
                s.name == c.name))'
            - fieldPath: .replication.synchronous
              message: must be below spec.instances when strict, or no commit could
                ever finish
              rule: '!has(self.replication) || !self.replication.strict || self.replication.?synchronous.orValue(1)
                < self.instances'
          status:
            default: {}
            description: The cluster as the operator last saw it.
            properties:
              backup:
                description: What the repository holds.
                properties:
                  drill:
                    description: The last drill that has ended.
                    properties:
                      backup:
                        description: The label of the backup that it began with.
                        type: string
                      failure:
                        description: Why it failed. Absent if it passed.
                        type: string
                      finished:
                        description: When it ended.
                        format: date-time
                        type: string
                      lastCommit:
                        description: The time of the last commit in the restored data.
                        format: date-time
                        type: string
                      lastPassed:
                        description: When a drill last passed.
                        format: date-time
                        type: string
                      restoreSeconds:
                        description: How long the restore took, without the checks.
                        format: int64
                        type: integer
                      spec:
                        description: A digest of the spec.backup.drill that it ran
                          for.
                        type: string
                      started:
                        description: When it began.
                        format: date-time
                        type: string
                    required:
                    - finished
                    - spec
                    - started
                    type: object
                  kept:
                    description: The labels of the full backups that are exempt from
                      expiry.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  last:
                    description: The newest backup.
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
                  oldest:
                    description: The label from which on no backup has expired.
                    type: string
                  recoverableFrom:
                    description: The earliest time from which all WAL is there.
                    format: date-time
                    type: string
                  recoverableUntil:
                    description: The latest time that is known to be recoverable.
                      It moves at most once a minute.
                    format: date-time
                    type: string
                  verified:
                    description: When every file of the repository was last read and
                      compared with its checksum.
                    format: date-time
                    type: string
                type: object
              certificates:
                description: The certificates in use.
                items:
                  description: Certificate is one certificate in use.
                  properties:
                    expires:
                      description: When it stops being valid.
                      format: date-time
                      type: string
                    name:
                      description: One of authority, members, pooler and custom, which
                        is that of spec.tls.secretName.
                      type: string
                  required:
                  - expires
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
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
              hadTenants:
                description: True once spec.tenants has had an entry. From then on,
                  the logins on the server are compared with it.
                type: boolean
              initialized:
                description: True once the volumes hold a database.
                type: boolean
              installation:
                description: In the marks on its databases and roles, this tells the
                  cluster from the one that its data came from.
                type: string
              instances:
                description: The number of members that have a pod.
                format: int32
                type: integer
              inventory:
                description: The objects made for this resource.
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
              primary:
                description: The pod that holds the leader lock.
                type: string
              readyInstances:
                description: The number of members that serve connections.
                format: int32
                type: integer
              restore:
                description: The last restore in place.
                properties:
                  id:
                    description: Names the request.
                    type: string
                  message:
                    description: What it waits for, or how it ended.
                    type: string
                  phase:
                    description: One of Building, Stopping, Switching, Completed,
                      Failed and Cancelled.
                    type: string
                  target:
                    description: The state that was asked for, in words.
                    type: string
                  undo:
                    description: The time to restore to for the data as it was before,
                      if the repository has all of that.
                    type: string
                required:
                - id
                - phase
                - target
                type: object
              rollout:
                description: Which restarts may go ahead.
                properties:
                  appliedSpec:
                    description: The spec that was last applied, as JSON, less its
                      databases, roles and tenants.
                    type: string
                  edited:
                    description: The parameters whose values come from an edit of
                      the spec.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  released:
                    description: True from a window or a request until no restart
                      is pending.
                    type: boolean
                  superseded:
                    description: The revisions of pods that a change of the spec has
                      made outdated.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              rotation:
                description: The rotation of the superuser's password.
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
              selector:
                description: Selects the members' pods.
                type: string
              standby:
                description: Present while the cluster follows a server elsewhere.
                properties:
                  lagSeconds:
                    description: |-
                      Zero if all that the source has sent is replayed. Otherwise the age of the last replayed commit,
                      rounded up to a power of two.
                    format: int64
                    type: integer
                  streaming:
                    description: True while WAL arrives.
                    type: boolean
                required:
                - lagSeconds
                - streaming
                type: object
              storageSize:
                anyOf:
                - type: integer
                - type: string
                description: The volume size in effect.
                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                x-kubernetes-int-or-string: true
              version:
                description: The major version in effect.
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: metadata.name must have at most 52 characters, or Kubernetes cannot
            label the pods
          optionalOldSelf: true
          rule: oldSelf.hasValue() || self.metadata.name.size() <= 52
        - message: metadata.name must start with a letter and contain no dot, because
            Services are named after it
          optionalOldSelf: true
          rule: oldSelf.hasValue() || self.metadata.name.matches('^[a-z][-a-z0-9]*$')
        - fieldPath: .spec.version
          message: must not be below status.version, the version in effect
          rule: '!oldSelf.?status.?version.hasValue() || self.spec.version == oldSelf.spec.version
            || int(self.spec.version) >= oldSelf.status.version'
        - fieldPath: .spec.storage.size
          message: 'must not be below status.storageSize, the size in effect: volumes
            cannot shrink'
          rule: '!oldSelf.?status.?storageSize.hasValue() || self.spec.storage.size
            == oldSelf.spec.storage.size || !quantity(string(self.spec.storage.size)).isLessThan(quantity(string(oldSelf.status.storageSize)))'
        - fieldPath: .spec.initdb
          message: cannot change once the cluster holds data
          rule: '!oldSelf.?status.?initialized.orValue(false) || self.spec.initdb
            == oldSelf.spec.initdb'
    served: true
    storage: true
    subresources:
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.instances
        statusReplicasPath: .status.instances
      status: {}
