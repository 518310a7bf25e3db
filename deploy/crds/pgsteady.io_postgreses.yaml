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
                        maximum: 36500
                        minimum: 0
                        type: integer
                      full:
                        default: 2
                        description: The least number of full backups, each with the
                          backups and the WAL that follow it.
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
                      description: True takes over a database, a publication or a
                        slot that already exists. It needs a privileged tenant.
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
                    encoding:
                      description: How text is stored, such as UTF8 or LATIN1. The
                        default is the server's. It cannot change.
                      maxLength: 32
                      minLength: 1
                      type: string
                    extensions:
                      description: |-
                        Extensions to install. One that leaves this list stays in the database. Those that
                        PostgreSQL does not mark as trusted need a privileged tenant, or an entry in the cluster's spec.extensions.
                      items:
                        description: Extension is an extension of PostgreSQL.
                        properties:
                          name:
                            description: The name, as in CREATE EXTENSION.
                            maxLength: 63
                            minLength: 1
                            pattern: ^[^\x00-\x1f\x7f]*$
                            type: string
                          schema:
                            description: The schema of its objects. The default is
                              public, partman for pg_partman, or the one that the
                              extension insists on.
                            maxLength: 63
                            minLength: 1
                            pattern: ^[^\x00-\x1f\x7f]*$
                            type: string
                          version:
                            description: |-
                              The version to install, or to update to. The default follows the image of a Postgres, and
                              stays as it was installed on a PostgresServer.
                            maxLength: 63
                            type: string
                            x-kubernetes-validations:
                            - message: must be the version of an extension, such as
                                0.8.0
                              rule: self.matches('^[A-Za-z0-9]+([-._+][A-Za-z0-9]+)*$')
                        required:
                        - name
                        type: object
                      maxItems: 128
                      type: array
                      x-kubernetes-list-map-keys:
                      - name
                      x-kubernetes-list-type: map
                    init:
                      description: |-
                        Scripts that make the first contents. They run once, in order, in one transaction and as the owner,
                        before the database is Ready, and only while it is empty.
                      items:
                        description: InitScript is a file of SQL in the database's
                          namespace.
                        properties:
                          configMapKeyRef:
                            description: The script, in a ConfigMap.
                            properties:
                              key:
                                description: The key of the value.
                                pattern: ^[-._A-Za-z0-9]{1,253}$
                                type: string
                              name:
                                description: The name of the object.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                            required:
                            - key
                            - name
                            type: object
                          secretKeyRef:
                            description: The script, in a Secret whose annotation
                              pgsteady.io/allow-databases names this resource.
                            properties:
                              key:
                                description: The key of the value.
                                pattern: ^[-._A-Za-z0-9]{1,253}$
                                type: string
                              name:
                                description: The name of the object.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                            required:
                            - key
                            - name
                            type: object
                        type: object
                        x-kubernetes-validations:
                        - message: needs either configMapKeyRef or secretKeyRef
                          rule: has(self.configMapKeyRef) != has(self.secretKeyRef)
                      maxItems: 32
                      type: array
                      x-kubernetes-list-type: atomic
                    keepManualChanges:
                      description: |-
                        True revokes nothing in a database that was adopted: its groups and PUBLIC keep what they have
                        beyond this spec.
                      type: boolean
                    locale:
                      description: How text is sorted and classified, such as en_US.UTF-8.
                        The default is the server's. It cannot change.
                      maxLength: 64
                      type: string
                      x-kubernetes-validations:
                      - message: must be the name of a locale, such as en_US.UTF-8
                        rule: self.matches('^[A-Za-z0-9_.@-]+$')
                    localeProvider:
                      description: Who provides that locale. The default is libc;
                        icu needs PostgreSQL 15, and builtin 17. It cannot change.
                      enum:
                      - libc
                      - icu
                      - builtin
                      type: string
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
                    publications:
                      description: Publications for logical replication. One that
                        leaves this list follows the deletionPolicy.
                      items:
                        description: Publication says whose changes a consumer gets.
                          A table with no replica identity is not added, as its UPDATE
                          and DELETE would fail.
                        properties:
                          name:
                            description: The name in SQL.
                            maxLength: 63
                            minLength: 1
                            pattern: ^[^\x00-\x1f\x7f]*$
                            type: string
                          schemas:
                            description: Schemas, with the tables that they have and
                              get.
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
                          tables:
                            description: Tables, each as SCHEMA.TABLE with no quotes.
                              One that does not exist yet is added when it does.
                            items:
                              maxLength: 127
                              pattern: ^[^\x00-\x1f\x7f]+\.[^\x00-\x1f\x7f]+$
                              type: string
                            maxItems: 512
                            minItems: 1
                            type: array
                            x-kubernetes-list-type: set
                        required:
                        - name
                        type: object
                        x-kubernetes-validations:
                        - message: needs tables or schemas
                          rule: has(self.tables) || has(self.schemas)
                      maxItems: 32
                      type: array
                      x-kubernetes-list-map-keys:
                      - name
                      x-kubernetes-list-type: map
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
                    slots:
                      description: |-
                        Logical replication slots. They need wal_level logical and a privileged tenant. One that is lost is not made again,
                        and one that leaves this list follows the deletionPolicy.
                      items:
                        description: LogicalSlot keeps a database's changes until
                          its consumer has read them.
                        properties:
                          name:
                            description: The name in SQL, which no other slot of the
                              server may have.
                            maxLength: 63
                            pattern: ^[a-z0-9_]{1,63}$
                            type: string
                          plugin:
                            default: pgoutput
                            description: The format of the changes. It cannot change
                              once the slot exists.
                            enum:
                            - pgoutput
                            - test_decoding
                            - wal2json
                            - decoderbufs
                            type: string
                        required:
                        - name
                        type: object
                      maxItems: 16
                      type: array
                      x-kubernetes-list-map-keys:
                      - name
                      x-kubernetes-list-type: map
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
                  - fieldPath: .localeProvider
                    message: needs a locale
                    rule: has(self.locale) || !has(self.localeProvider)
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
              extensions:
                description: |-
                  Extensions that every tenant may declare. The image and the libraries that they need follow, which restarts the
                  members. Those that the databases of this namespace declare need no entry.
                items:
                  description: SQLName is the name of something in PostgreSQL, taken
                    as it is written.
                  maxLength: 63
                  minLength: 1
                  pattern: ^[^\x00-\x1f\x7f]*$
                  type: string
                maxItems: 128
                type: array
                x-kubernetes-list-type: set
              failover:
                default: {}
                description: When a replica takes over from a primary that is gone.
                properties:
                  maximumLag:
                    default: 1Mi
                    description: While commits wait for no replica, one that is known
                      to lack more WAL than this does not take over.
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
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution:
                                items:
                                  properties:
                                    preference:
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
                                      format: int32
                                      type: integer
                                  required:
                                  - preference
                                  - weight
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                              requiredDuringSchedulingIgnoredDuringExecution:
                                properties:
                                  nodeSelectorTerms:
                                    items:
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
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution:
                                items:
                                  properties:
                                    podAffinityTerm:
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
                                      format: int32
                                      type: integer
                                  required:
                                  - podAffinityTerm
                                  - weight
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                              requiredDuringSchedulingIgnoredDuringExecution:
                                items:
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
                                type: array
                                x-kubernetes-list-type: atomic
                            type: object
                          podAntiAffinity:
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution:
                                items:
                                  properties:
                                    podAffinityTerm:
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
                                      format: int32
                                      type: integer
                                  required:
                                  - podAffinityTerm
                                  - weight
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                              requiredDuringSchedulingIgnoredDuringExecution:
                                items:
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
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            command:
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            env:
                              items:
                                properties:
                                  name:
                                    maxLength: 253
                                    type: string
                                  value:
                                    type: string
                                  valueFrom:
                                    properties:
                                      configMapKeyRef:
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
                                        properties:
                                          containerName:
                                            type: string
                                          divisor:
                                            maxItems: 0
                                            maxProperties: 0
                                            minItems: 1
                                            minProperties: 1
                                            not:
                                              enum:
                                              - true
                                              - false
                                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                            x-kubernetes-preserve-unknown-fields: true
                                          resource:
                                            type: string
                                        required:
                                        - resource
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      secretKeyRef:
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
                              items:
                                properties:
                                  configMapRef:
                                    properties:
                                      name:
                                        maxLength: 253
                                        type: string
                                      optional:
                                        type: boolean
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  prefix:
                                    type: string
                                  secretRef:
                                    properties:
                                      name:
                                        maxLength: 253
                                        type: string
                                      optional:
                                        type: boolean
                                    type: object
                                    x-kubernetes-map-type: atomic
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            image:
                              type: string
                            imagePullPolicy:
                              type: string
                            lifecycle:
                              properties:
                                postStart:
                                  properties:
                                    exec:
                                      properties:
                                        command:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                      type: object
                                    httpGet:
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
                                      properties:
                                        seconds:
                                          format: int64
                                          type: integer
                                      required:
                                      - seconds
                                      type: object
                                    tcpSocket:
                                      properties:
                                        host:
                                          type: string
                                        port:
                                          x-kubernetes-int-or-string: true
                                      required:
                                      - port
                                      type: object
                                  type: object
                                preStop:
                                  properties:
                                    exec:
                                      properties:
                                        command:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                      type: object
                                    httpGet:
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
                                      properties:
                                        seconds:
                                          format: int64
                                          type: integer
                                      required:
                                      - seconds
                                      type: object
                                    tcpSocket:
                                      properties:
                                        host:
                                          type: string
                                        port:
                                          x-kubernetes-int-or-string: true
                                      required:
                                      - port
                                      type: object
                                  type: object
                                stopSignal:
                                  type: string
                              type: object
                            livenessProbe:
                              properties:
                                exec:
                                  properties:
                                    command:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                failureThreshold:
                                  format: int32
                                  type: integer
                                grpc:
                                  properties:
                                    mode:
                                      type: string
                                    port:
                                      format: int32
                                      type: integer
                                    service:
                                      type: string
                                  required:
                                  - port
                                  type: object
                                httpGet:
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
                                      x-kubernetes-int-or-string: true
                                    protocol:
                                      maxLength: 8
                                      type: string
                                    scheme:
                                      type: string
                                  required:
                                  - port
                                  type: object
                                initialDelaySeconds:
                                  format: int32
                                  type: integer
                                periodSeconds:
                                  format: int32
                                  type: integer
                                successThreshold:
                                  format: int32
                                  type: integer
                                tcpSocket:
                                  properties:
                                    host:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                                terminationGracePeriodSeconds:
                                  format: int64
                                  type: integer
                                timeoutSeconds:
                                  format: int32
                                  type: integer
                              type: object
                            name:
                              maxLength: 253
                              type: string
                            ports:
                              items:
                                properties:
                                  containerPort:
                                    format: int32
                                    type: integer
                                  hostIP:
                                    type: string
                                  hostPort:
                                    format: int32
                                    type: integer
                                  name:
                                    maxLength: 253
                                    type: string
                                  protocol:
                                    default: TCP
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
                              properties:
                                exec:
                                  properties:
                                    command:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                failureThreshold:
                                  format: int32
                                  type: integer
                                grpc:
                                  properties:
                                    mode:
                                      type: string
                                    port:
                                      format: int32
                                      type: integer
                                    service:
                                      type: string
                                  required:
                                  - port
                                  type: object
                                httpGet:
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
                                      x-kubernetes-int-or-string: true
                                    protocol:
                                      maxLength: 8
                                      type: string
                                    scheme:
                                      type: string
                                  required:
                                  - port
                                  type: object
                                initialDelaySeconds:
                                  format: int32
                                  type: integer
                                periodSeconds:
                                  format: int32
                                  type: integer
                                successThreshold:
                                  format: int32
                                  type: integer
                                tcpSocket:
                                  properties:
                                    host:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                                terminationGracePeriodSeconds:
                                  format: int64
                                  type: integer
                                timeoutSeconds:
                                  format: int32
                                  type: integer
                              type: object
                            resizePolicy:
                              items:
                                properties:
                                  resourceName:
                                    type: string
                                  restartPolicy:
                                    type: string
                                required:
                                - resourceName
                                - restartPolicy
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            resources:
                              properties:
                                claims:
                                  items:
                                    properties:
                                      name:
                                        maxLength: 253
                                        type: string
                                      request:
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
                                    maxItems: 0
                                    maxProperties: 0
                                    minItems: 1
                                    minProperties: 1
                                    not:
                                      enum:
                                      - true
                                      - false
                                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: object
                                requests:
                                  additionalProperties:
                                    maxItems: 0
                                    maxProperties: 0
                                    minItems: 1
                                    minProperties: 1
                                    not:
                                      enum:
                                      - true
                                      - false
                                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: object
                              type: object
                            restartPolicy:
                              type: string
                            restartPolicyRules:
                              items:
                                properties:
                                  action:
                                    type: string
                                  exitCodes:
                                    properties:
                                      operator:
                                        type: string
                                      values:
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
                              properties:
                                allowPrivilegeEscalation:
                                  type: boolean
                                appArmorProfile:
                                  properties:
                                    localhostProfile:
                                      type: string
                                    type:
                                      type: string
                                  required:
                                  - type
                                  type: object
                                capabilities:
                                  properties:
                                    add:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    drop:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                privileged:
                                  type: boolean
                                procMount:
                                  type: string
                                readOnlyRootFilesystem:
                                  type: boolean
                                runAsGroup:
                                  format: int64
                                  type: integer
                                runAsNonRoot:
                                  type: boolean
                                runAsUser:
                                  format: int64
                                  type: integer
                                seLinuxOptions:
                                  properties:
                                    level:
                                      type: string
                                    role:
                                      type: string
                                    type:
                                      type: string
                                    user:
                                      type: string
                                  type: object
                                seccompProfile:
                                  properties:
                                    localhostProfile:
                                      type: string
                                    type:
                                      type: string
                                  required:
                                  - type
                                  type: object
                                windowsOptions:
                                  properties:
                                    gmsaCredentialSpec:
                                      type: string
                                    gmsaCredentialSpecName:
                                      type: string
                                    hostProcess:
                                      type: boolean
                                    runAsUserName:
                                      type: string
                                  type: object
                              type: object
                            startupProbe:
                              properties:
                                exec:
                                  properties:
                                    command:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                failureThreshold:
                                  format: int32
                                  type: integer
                                grpc:
                                  properties:
                                    mode:
                                      type: string
                                    port:
                                      format: int32
                                      type: integer
                                    service:
                                      type: string
                                  required:
                                  - port
                                  type: object
                                httpGet:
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
                                      x-kubernetes-int-or-string: true
                                    protocol:
                                      maxLength: 8
                                      type: string
                                    scheme:
                                      type: string
                                  required:
                                  - port
                                  type: object
                                initialDelaySeconds:
                                  format: int32
                                  type: integer
                                periodSeconds:
                                  format: int32
                                  type: integer
                                successThreshold:
                                  format: int32
                                  type: integer
                                tcpSocket:
                                  properties:
                                    host:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                                terminationGracePeriodSeconds:
                                  format: int64
                                  type: integer
                                timeoutSeconds:
                                  format: int32
                                  type: integer
                              type: object
                            stdin:
                              type: boolean
                            stdinOnce:
                              type: boolean
                            terminationMessagePath:
                              type: string
                            terminationMessagePolicy:
                              type: string
                            tty:
                              type: boolean
                            volumeDevices:
                              items:
                                properties:
                                  devicePath:
                                    type: string
                                  name:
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
                              items:
                                properties:
                                  bindMountOptions:
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: set
                                  mountPath:
                                    maxLength: 1024
                                    type: string
                                  mountPropagation:
                                    type: string
                                  name:
                                    maxLength: 253
                                    type: string
                                  readOnly:
                                    type: boolean
                                  recursiveReadOnly:
                                    type: string
                                  subPath:
                                    type: string
                                  subPathExpr:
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
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                          options:
                            items:
                              properties:
                                name:
                                  maxLength: 253
                                  type: string
                                value:
                                  type: string
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          searches:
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
                        description: Refused, as in a StatefulSet
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      evictionResponders:
                        description: evictionResponders reference responders that
                          react to Evictions based on EvictionRequests
                        items:
                          description: EvictionResponder allows you to specify the
                            responder reacting to an Eviction
                          properties:
                            name:
                              maxLength: 253
                              minLength: 1
                              type: string
                            priority:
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
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            ip:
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
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            command:
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            env:
                              items:
                                properties:
                                  name:
                                    maxLength: 253
                                    type: string
                                  value:
                                    type: string
                                  valueFrom:
                                    properties:
                                      configMapKeyRef:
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
                                        properties:
                                          containerName:
                                            type: string
                                          divisor:
                                            maxItems: 0
                                            maxProperties: 0
                                            minItems: 1
                                            minProperties: 1
                                            not:
                                              enum:
                                              - true
                                              - false
                                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                            x-kubernetes-preserve-unknown-fields: true
                                          resource:
                                            type: string
                                        required:
                                        - resource
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      secretKeyRef:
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
                              items:
                                properties:
                                  configMapRef:
                                    properties:
                                      name:
                                        maxLength: 253
                                        type: string
                                      optional:
                                        type: boolean
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  prefix:
                                    type: string
                                  secretRef:
                                    properties:
                                      name:
                                        maxLength: 253
                                        type: string
                                      optional:
                                        type: boolean
                                    type: object
                                    x-kubernetes-map-type: atomic
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            image:
                              type: string
                            imagePullPolicy:
                              type: string
                            lifecycle:
                              properties:
                                postStart:
                                  properties:
                                    exec:
                                      properties:
                                        command:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                      type: object
                                    httpGet:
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
                                      properties:
                                        seconds:
                                          format: int64
                                          type: integer
                                      required:
                                      - seconds
                                      type: object
                                    tcpSocket:
                                      properties:
                                        host:
                                          type: string
                                        port:
                                          x-kubernetes-int-or-string: true
                                      required:
                                      - port
                                      type: object
                                  type: object
                                preStop:
                                  properties:
                                    exec:
                                      properties:
                                        command:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                      type: object
                                    httpGet:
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
                                      properties:
                                        seconds:
                                          format: int64
                                          type: integer
                                      required:
                                      - seconds
                                      type: object
                                    tcpSocket:
                                      properties:
                                        host:
                                          type: string
                                        port:
                                          x-kubernetes-int-or-string: true
                                      required:
                                      - port
                                      type: object
                                  type: object
                                stopSignal:
                                  type: string
                              type: object
                            livenessProbe:
                              properties:
                                exec:
                                  properties:
                                    command:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                failureThreshold:
                                  format: int32
                                  type: integer
                                grpc:
                                  properties:
                                    mode:
                                      type: string
                                    port:
                                      format: int32
                                      type: integer
                                    service:
                                      type: string
                                  required:
                                  - port
                                  type: object
                                httpGet:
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
                                      x-kubernetes-int-or-string: true
                                    protocol:
                                      maxLength: 8
                                      type: string
                                    scheme:
                                      type: string
                                  required:
                                  - port
                                  type: object
                                initialDelaySeconds:
                                  format: int32
                                  type: integer
                                periodSeconds:
                                  format: int32
                                  type: integer
                                successThreshold:
                                  format: int32
                                  type: integer
                                tcpSocket:
                                  properties:
                                    host:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                                terminationGracePeriodSeconds:
                                  format: int64
                                  type: integer
                                timeoutSeconds:
                                  format: int32
                                  type: integer
                              type: object
                            name:
                              maxLength: 253
                              type: string
                            ports:
                              items:
                                properties:
                                  containerPort:
                                    format: int32
                                    type: integer
                                  hostIP:
                                    type: string
                                  hostPort:
                                    format: int32
                                    type: integer
                                  name:
                                    maxLength: 253
                                    type: string
                                  protocol:
                                    default: TCP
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
                              properties:
                                exec:
                                  properties:
                                    command:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                failureThreshold:
                                  format: int32
                                  type: integer
                                grpc:
                                  properties:
                                    mode:
                                      type: string
                                    port:
                                      format: int32
                                      type: integer
                                    service:
                                      type: string
                                  required:
                                  - port
                                  type: object
                                httpGet:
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
                                      x-kubernetes-int-or-string: true
                                    protocol:
                                      maxLength: 8
                                      type: string
                                    scheme:
                                      type: string
                                  required:
                                  - port
                                  type: object
                                initialDelaySeconds:
                                  format: int32
                                  type: integer
                                periodSeconds:
                                  format: int32
                                  type: integer
                                successThreshold:
                                  format: int32
                                  type: integer
                                tcpSocket:
                                  properties:
                                    host:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                                terminationGracePeriodSeconds:
                                  format: int64
                                  type: integer
                                timeoutSeconds:
                                  format: int32
                                  type: integer
                              type: object
                            resizePolicy:
                              items:
                                properties:
                                  resourceName:
                                    type: string
                                  restartPolicy:
                                    type: string
                                required:
                                - resourceName
                                - restartPolicy
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            resources:
                              properties:
                                claims:
                                  items:
                                    properties:
                                      name:
                                        maxLength: 253
                                        type: string
                                      request:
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
                                    maxItems: 0
                                    maxProperties: 0
                                    minItems: 1
                                    minProperties: 1
                                    not:
                                      enum:
                                      - true
                                      - false
                                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: object
                                requests:
                                  additionalProperties:
                                    maxItems: 0
                                    maxProperties: 0
                                    minItems: 1
                                    minProperties: 1
                                    not:
                                      enum:
                                      - true
                                      - false
                                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: object
                              type: object
                            restartPolicy:
                              type: string
                            restartPolicyRules:
                              items:
                                properties:
                                  action:
                                    type: string
                                  exitCodes:
                                    properties:
                                      operator:
                                        type: string
                                      values:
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
                              properties:
                                allowPrivilegeEscalation:
                                  type: boolean
                                appArmorProfile:
                                  properties:
                                    localhostProfile:
                                      type: string
                                    type:
                                      type: string
                                  required:
                                  - type
                                  type: object
                                capabilities:
                                  properties:
                                    add:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    drop:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                privileged:
                                  type: boolean
                                procMount:
                                  type: string
                                readOnlyRootFilesystem:
                                  type: boolean
                                runAsGroup:
                                  format: int64
                                  type: integer
                                runAsNonRoot:
                                  type: boolean
                                runAsUser:
                                  format: int64
                                  type: integer
                                seLinuxOptions:
                                  properties:
                                    level:
                                      type: string
                                    role:
                                      type: string
                                    type:
                                      type: string
                                    user:
                                      type: string
                                  type: object
                                seccompProfile:
                                  properties:
                                    localhostProfile:
                                      type: string
                                    type:
                                      type: string
                                  required:
                                  - type
                                  type: object
                                windowsOptions:
                                  properties:
                                    gmsaCredentialSpec:
                                      type: string
                                    gmsaCredentialSpecName:
                                      type: string
                                    hostProcess:
                                      type: boolean
                                    runAsUserName:
                                      type: string
                                  type: object
                              type: object
                            startupProbe:
                              properties:
                                exec:
                                  properties:
                                    command:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                failureThreshold:
                                  format: int32
                                  type: integer
                                grpc:
                                  properties:
                                    mode:
                                      type: string
                                    port:
                                      format: int32
                                      type: integer
                                    service:
                                      type: string
                                  required:
                                  - port
                                  type: object
                                httpGet:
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
                                      x-kubernetes-int-or-string: true
                                    protocol:
                                      maxLength: 8
                                      type: string
                                    scheme:
                                      type: string
                                  required:
                                  - port
                                  type: object
                                initialDelaySeconds:
                                  format: int32
                                  type: integer
                                periodSeconds:
                                  format: int32
                                  type: integer
                                successThreshold:
                                  format: int32
                                  type: integer
                                tcpSocket:
                                  properties:
                                    host:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                                terminationGracePeriodSeconds:
                                  format: int64
                                  type: integer
                                timeoutSeconds:
                                  format: int32
                                  type: integer
                              type: object
                            stdin:
                              type: boolean
                            stdinOnce:
                              type: boolean
                            terminationMessagePath:
                              type: string
                            terminationMessagePolicy:
                              type: string
                            tty:
                              type: boolean
                            volumeDevices:
                              items:
                                properties:
                                  devicePath:
                                    type: string
                                  name:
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
                              items:
                                properties:
                                  bindMountOptions:
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: set
                                  mountPath:
                                    maxLength: 1024
                                    type: string
                                  mountPropagation:
                                    type: string
                                  name:
                                    maxLength: 253
                                    type: string
                                  readOnly:
                                    type: boolean
                                  recursiveReadOnly:
                                    type: string
                                  subPath:
                                    type: string
                                  subPathExpr:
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
                            maxLength: 253
                            type: string
                        required:
                        - name
                        type: object
                      overhead:
                        additionalProperties:
                          maxItems: 0
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                          x-kubernetes-preserve-unknown-fields: true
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
                              maxLength: 253
                              type: string
                            resourceClaimName:
                              type: string
                            resourceClaimTemplateName:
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
                            items:
                              properties:
                                name:
                                  maxLength: 253
                                  type: string
                                request:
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
                              maxItems: 0
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                              x-kubernetes-preserve-unknown-fields: true
                            type: object
                          requests:
                            additionalProperties:
                              maxItems: 0
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              not:
                                enum:
                                - true
                                - false
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                              x-kubernetes-preserve-unknown-fields: true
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
                            type: string
                        type: object
                      securityContext:
                        description: SecurityContext holds pod-level security attributes
                          and common container settings
                        properties:
                          appArmorProfile:
                            properties:
                              localhostProfile:
                                type: string
                              type:
                                type: string
                            required:
                            - type
                            type: object
                          fsGroup:
                            format: int64
                            type: integer
                          fsGroupChangePolicy:
                            type: string
                          runAsGroup:
                            format: int64
                            type: integer
                          runAsNonRoot:
                            type: boolean
                          runAsUser:
                            format: int64
                            type: integer
                          seLinuxChangePolicy:
                            type: string
                          seLinuxOptions:
                            properties:
                              level:
                                type: string
                              role:
                                type: string
                              type:
                                type: string
                              user:
                                type: string
                            type: object
                          seccompProfile:
                            properties:
                              localhostProfile:
                                type: string
                              type:
                                type: string
                            required:
                            - type
                            type: object
                          supplementalGroups:
                            items:
                              format: int64
                              type: integer
                            type: array
                            x-kubernetes-list-type: atomic
                          supplementalGroupsPolicy:
                            type: string
                          sysctls:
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
                          windowsOptions:
                            properties:
                              gmsaCredentialSpec:
                                type: string
                              gmsaCredentialSpecName:
                                type: string
                              hostProcess:
                                type: boolean
                              runAsUserName:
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
                              type: string
                            key:
                              type: string
                            operator:
                              type: string
                            tolerationSeconds:
                              format: int64
                              type: integer
                            value:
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
                            maxSkew:
                              format: int32
                              type: integer
                            minDomains:
                              format: int32
                              type: integer
                            nodeAffinityPolicy:
                              type: string
                            nodeTaintsPolicy:
                              type: string
                            topologyKey:
                              type: string
                            whenUnsatisfiable:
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
                              properties:
                                fsType:
                                  type: string
                                partition:
                                  format: int32
                                  type: integer
                                readOnly:
                                  type: boolean
                                volumeID:
                                  type: string
                              required:
                              - volumeID
                              type: object
                            azureDisk:
                              properties:
                                cachingMode:
                                  type: string
                                diskName:
                                  type: string
                                diskURI:
                                  type: string
                                fsType:
                                  type: string
                                kind:
                                  type: string
                                readOnly:
                                  type: boolean
                              required:
                              - diskName
                              - diskURI
                              type: object
                            azureFile:
                              properties:
                                readOnly:
                                  type: boolean
                                secretName:
                                  type: string
                                shareName:
                                  type: string
                              required:
                              - secretName
                              - shareName
                              type: object
                            cephfs:
                              properties:
                                monitors:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                path:
                                  type: string
                                readOnly:
                                  type: boolean
                                secretFile:
                                  type: string
                                secretRef:
                                  properties:
                                    name:
                                      maxLength: 253
                                      type: string
                                  type: object
                                  x-kubernetes-map-type: atomic
                                user:
                                  type: string
                              required:
                              - monitors
                              type: object
                            cinder:
                              properties:
                                fsType:
                                  type: string
                                readOnly:
                                  type: boolean
                                secretRef:
                                  properties:
                                    name:
                                      maxLength: 253
                                      type: string
                                  type: object
                                  x-kubernetes-map-type: atomic
                                volumeID:
                                  type: string
                              required:
                              - volumeID
                              type: object
                            configMap:
                              properties:
                                defaultMode:
                                  format: int32
                                  type: integer
                                defaultUser:
                                  format: int64
                                  type: integer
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
                            csi:
                              properties:
                                driver:
                                  type: string
                                fsType:
                                  type: string
                                nodePublishSecretRef:
                                  properties:
                                    name:
                                      maxLength: 253
                                      type: string
                                  type: object
                                  x-kubernetes-map-type: atomic
                                readOnly:
                                  type: boolean
                                volumeAttributes:
                                  additionalProperties:
                                    type: string
                                  type: object
                              required:
                              - driver
                              type: object
                            downwardAPI:
                              properties:
                                defaultMode:
                                  format: int32
                                  type: integer
                                defaultUser:
                                  format: int64
                                  type: integer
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
                                            maxItems: 0
                                            maxProperties: 0
                                            minItems: 1
                                            minProperties: 1
                                            not:
                                              enum:
                                              - true
                                              - false
                                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                            x-kubernetes-preserve-unknown-fields: true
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
                            emptyDir:
                              properties:
                                medium:
                                  type: string
                                mode:
                                  format: int32
                                  type: integer
                                sizeLimit:
                                  maxItems: 0
                                  maxProperties: 0
                                  minItems: 1
                                  minProperties: 1
                                  not:
                                    enum:
                                    - true
                                    - false
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                  x-kubernetes-preserve-unknown-fields: true
                              type: object
                            ephemeral:
                              properties:
                                volumeClaimTemplate:
                                  properties:
                                    metadata:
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
                                                maxItems: 0
                                                maxProperties: 0
                                                minItems: 1
                                                minProperties: 1
                                                not:
                                                  enum:
                                                  - true
                                                  - false
                                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                                x-kubernetes-preserve-unknown-fields: true
                                              type: object
                                            requests:
                                              additionalProperties:
                                                maxItems: 0
                                                maxProperties: 0
                                                minItems: 1
                                                minProperties: 1
                                                not:
                                                  enum:
                                                  - true
                                                  - false
                                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                                x-kubernetes-preserve-unknown-fields: true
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
                              properties:
                                fsType:
                                  type: string
                                lun:
                                  format: int32
                                  type: integer
                                readOnly:
                                  type: boolean
                                targetWWNs:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                wwids:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                              type: object
                            flexVolume:
                              properties:
                                driver:
                                  type: string
                                fsType:
                                  type: string
                                options:
                                  additionalProperties:
                                    type: string
                                  type: object
                                readOnly:
                                  type: boolean
                                secretRef:
                                  properties:
                                    name:
                                      maxLength: 253
                                      type: string
                                  type: object
                                  x-kubernetes-map-type: atomic
                              required:
                              - driver
                              type: object
                            flocker:
                              properties:
                                datasetName:
                                  type: string
                                datasetUUID:
                                  type: string
                              type: object
                            gcePersistentDisk:
                              properties:
                                fsType:
                                  type: string
                                partition:
                                  format: int32
                                  type: integer
                                pdName:
                                  type: string
                                readOnly:
                                  type: boolean
                              required:
                              - pdName
                              type: object
                            gitRepo:
                              properties:
                                directory:
                                  type: string
                                repository:
                                  type: string
                                revision:
                                  type: string
                              required:
                              - repository
                              type: object
                            glusterfs:
                              properties:
                                endpoints:
                                  type: string
                                path:
                                  type: string
                                readOnly:
                                  type: boolean
                              required:
                              - endpoints
                              - path
                              type: object
                            hostPath:
                              properties:
                                path:
                                  type: string
                                type:
                                  type: string
                              required:
                              - path
                              type: object
                            image:
                              properties:
                                pullPolicy:
                                  type: string
                                reference:
                                  type: string
                              type: object
                            iscsi:
                              properties:
                                chapAuthDiscovery:
                                  type: boolean
                                chapAuthSession:
                                  type: boolean
                                fsType:
                                  type: string
                                initiatorName:
                                  type: string
                                iqn:
                                  type: string
                                iscsiInterface:
                                  type: string
                                lun:
                                  format: int32
                                  type: integer
                                portals:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                readOnly:
                                  type: boolean
                                secretRef:
                                  properties:
                                    name:
                                      maxLength: 253
                                      type: string
                                  type: object
                                  x-kubernetes-map-type: atomic
                                targetPortal:
                                  type: string
                              required:
                              - iqn
                              - lun
                              - targetPortal
                              type: object
                            name:
                              maxLength: 253
                              type: string
                            nfs:
                              properties:
                                path:
                                  type: string
                                readOnly:
                                  type: boolean
                                server:
                                  type: string
                              required:
                              - path
                              - server
                              type: object
                            persistentVolumeClaim:
                              properties:
                                claimName:
                                  type: string
                                readOnly:
                                  type: boolean
                              required:
                              - claimName
                              type: object
                            photonPersistentDisk:
                              properties:
                                fsType:
                                  type: string
                                pdID:
                                  type: string
                              required:
                              - pdID
                              type: object
                            portworxVolume:
                              properties:
                                fsType:
                                  type: string
                                readOnly:
                                  type: boolean
                                volumeID:
                                  type: string
                              required:
                              - volumeID
                              type: object
                            projected:
                              properties:
                                defaultMode:
                                  format: int32
                                  type: integer
                                defaultUser:
                                  format: int64
                                  type: integer
                                sources:
                                  items:
                                    properties:
                                      clusterTrustBundle:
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
                                                      maxItems: 0
                                                      maxProperties: 0
                                                      minItems: 1
                                                      minProperties: 1
                                                      not:
                                                        enum:
                                                        - true
                                                        - false
                                                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                                      x-kubernetes-preserve-unknown-fields: true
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
                              properties:
                                group:
                                  type: string
                                readOnly:
                                  type: boolean
                                registry:
                                  type: string
                                tenant:
                                  type: string
                                user:
                                  type: string
                                volume:
                                  type: string
                              required:
                              - registry
                              - volume
                              type: object
                            rbd:
                              properties:
                                fsType:
                                  type: string
                                image:
                                  type: string
                                keyring:
                                  type: string
                                monitors:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                pool:
                                  type: string
                                readOnly:
                                  type: boolean
                                secretRef:
                                  properties:
                                    name:
                                      maxLength: 253
                                      type: string
                                  type: object
                                  x-kubernetes-map-type: atomic
                                user:
                                  type: string
                              required:
                              - image
                              - monitors
                              type: object
                            scaleIO:
                              properties:
                                fsType:
                                  type: string
                                gateway:
                                  type: string
                                protectionDomain:
                                  type: string
                                readOnly:
                                  type: boolean
                                secretRef:
                                  properties:
                                    name:
                                      maxLength: 253
                                      type: string
                                  type: object
                                  x-kubernetes-map-type: atomic
                                sslEnabled:
                                  type: boolean
                                storageMode:
                                  type: string
                                storagePool:
                                  type: string
                                system:
                                  type: string
                                volumeName:
                                  type: string
                              required:
                              - gateway
                              - secretRef
                              - system
                              type: object
                            secret:
                              properties:
                                defaultMode:
                                  format: int32
                                  type: integer
                                defaultUser:
                                  format: int64
                                  type: integer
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
                                optional:
                                  type: boolean
                                secretName:
                                  type: string
                              type: object
                            storageos:
                              properties:
                                fsType:
                                  type: string
                                readOnly:
                                  type: boolean
                                secretRef:
                                  properties:
                                    name:
                                      maxLength: 253
                                      type: string
                                  type: object
                                  x-kubernetes-map-type: atomic
                                volumeName:
                                  type: string
                                volumeNamespace:
                                  type: string
                              type: object
                            vsphereVolume:
                              properties:
                                fsType:
                                  type: string
                                storagePolicyID:
                                  type: string
                                storagePolicyName:
                                  type: string
                                volumePath:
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
                                  type: string
                                key:
                                  type: string
                                operator:
                                  type: string
                                tolerationSeconds:
                                  format: int64
                                  type: integer
                                value:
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
                                maxSkew:
                                  format: int32
                                  type: integer
                                minDomains:
                                  format: int32
                                  type: integer
                                nodeAffinityPolicy:
                                  type: string
                                nodeTaintsPolicy:
                                  type: string
                                topologyKey:
                                  type: string
                                whenUnsatisfiable:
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
                          maxItems: 0
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                          x-kubernetes-preserve-unknown-fields: true
                        description: Limits describes the maximum amount of compute
                          resources allowed
                        type: object
                      requests:
                        additionalProperties:
                          maxItems: 0
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          not:
                            enum:
                            - true
                            - false
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                          x-kubernetes-preserve-unknown-fields: true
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
                            externalTrafficPolicy:
                              description: Local keeps the addresses of clients from
                                outside, and serves them only through a pod's own
                                node.
                              enum:
                              - Cluster
                              - Local
                              type: string
                            internalTrafficPolicy:
                              description: Local serves a client in Kubernetes only
                                from its own node.
                              enum:
                              - Cluster
                              - Local
                              type: string
                            ipFamilies:
                              description: The families of its addresses. Kubernetes
                                does not let the first change.
                              items:
                                enum:
                                - IPv4
                                - IPv6
                                maxLength: 8
                                type: string
                              maxItems: 2
                              type: array
                              x-kubernetes-list-type: atomic
                              x-kubernetes-validations:
                              - message: names a family twice
                                rule: size(self) < 2 || self[0] != self[1]
                            ipFamilyPolicy:
                              description: Whether it has an address of each family.
                              enum:
                              - SingleStack
                              - PreferDualStack
                              - RequireDualStack
                              type: string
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
                            loadBalancerClass:
                              description: Which controller provides the load balancer.
                                Kubernetes lets it change only with the type.
                              maxLength: 317
                              type: string
                              x-kubernetes-validations:
                              - message: must be a name such as example.com/internal
                                rule: self.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-._A-Za-z0-9]{0,61}[A-Za-z0-9])?$')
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
                          - fieldPath: .externalTrafficPolicy
                            message: needs type NodePort or LoadBalancer
                            rule: self.type != 'ClusterIP' || !has(self.externalTrafficPolicy)
                          - fieldPath: .loadBalancerClass
                            message: needs type LoadBalancer
                            rule: self.type == 'LoadBalancer' || !has(self.loadBalancerClass)
                          - fieldPath: .ipFamilyPolicy
                            message: must be PreferDualStack or RequireDualStack for
                              two ipFamilies
                            rule: '!has(self.ipFamilies) || size(self.ipFamilies)
                              < 2 || self.?ipFamilyPolicy.orValue(''SingleStack'')
                              != ''SingleStack'''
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
                          externalTrafficPolicy:
                            description: Local keeps the addresses of clients from
                              outside, and serves them only through a pod's own node.
                            enum:
                            - Cluster
                            - Local
                            type: string
                          internalTrafficPolicy:
                            description: Local serves a client in Kubernetes only
                              from its own node.
                            enum:
                            - Cluster
                            - Local
                            type: string
                          ipFamilies:
                            description: The families of its addresses. Kubernetes
                              does not let the first change.
                            items:
                              enum:
                              - IPv4
                              - IPv6
                              maxLength: 8
                              type: string
                            maxItems: 2
                            type: array
                            x-kubernetes-list-type: atomic
                            x-kubernetes-validations:
                            - message: names a family twice
                              rule: size(self) < 2 || self[0] != self[1]
                          ipFamilyPolicy:
                            description: Whether it has an address of each family.
                            enum:
                            - SingleStack
                            - PreferDualStack
                            - RequireDualStack
                            type: string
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
                          loadBalancerClass:
                            description: Which controller provides the load balancer.
                              Kubernetes lets it change only with the type.
                            maxLength: 317
                            type: string
                            x-kubernetes-validations:
                            - message: must be a name such as example.com/internal
                              rule: self.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-._A-Za-z0-9]{0,61}[A-Za-z0-9])?$')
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
                        - fieldPath: .externalTrafficPolicy
                          message: needs type NodePort or LoadBalancer
                          rule: self.type != 'ClusterIP' || !has(self.externalTrafficPolicy)
                        - fieldPath: .loadBalancerClass
                          message: needs type LoadBalancer
                          rule: self.type == 'LoadBalancer' || !has(self.loadBalancerClass)
                        - fieldPath: .ipFamilyPolicy
                          message: must be PreferDualStack or RequireDualStack for
                            two ipFamilies
                          rule: '!has(self.ipFamilies) || size(self.ipFamilies) <
                            2 || self.?ipFamilyPolicy.orValue(''SingleStack'') !=
                            ''SingleStack'''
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
                          externalTrafficPolicy:
                            description: Local keeps the addresses of clients from
                              outside, and serves them only through a pod's own node.
                            enum:
                            - Cluster
                            - Local
                            type: string
                          internalTrafficPolicy:
                            description: Local serves a client in Kubernetes only
                              from its own node.
                            enum:
                            - Cluster
                            - Local
                            type: string
                          ipFamilies:
                            description: The families of its addresses. Kubernetes
                              does not let the first change.
                            items:
                              enum:
                              - IPv4
                              - IPv6
                              maxLength: 8
                              type: string
                            maxItems: 2
                            type: array
                            x-kubernetes-list-type: atomic
                            x-kubernetes-validations:
                            - message: names a family twice
                              rule: size(self) < 2 || self[0] != self[1]
                          ipFamilyPolicy:
                            description: Whether it has an address of each family.
                            enum:
                            - SingleStack
                            - PreferDualStack
                            - RequireDualStack
                            type: string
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
                          loadBalancerClass:
                            description: Which controller provides the load balancer.
                              Kubernetes lets it change only with the type.
                            maxLength: 317
                            type: string
                            x-kubernetes-validations:
                            - message: must be a name such as example.com/internal
                              rule: self.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-._A-Za-z0-9]{0,61}[A-Za-z0-9])?$')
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
                        - fieldPath: .externalTrafficPolicy
                          message: needs type NodePort or LoadBalancer
                          rule: self.type != 'ClusterIP' || !has(self.externalTrafficPolicy)
                        - fieldPath: .loadBalancerClass
                          message: needs type LoadBalancer
                          rule: self.type == 'LoadBalancer' || !has(self.loadBalancerClass)
                        - fieldPath: .ipFamilyPolicy
                          message: must be PreferDualStack or RequireDualStack for
                            two ipFamilies
                          rule: '!has(self.ipFamilies) || size(self.ipFamilies) <
                            2 || self.?ipFamilyPolicy.orValue(''SingleStack'') !=
                            ''SingleStack'''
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
                      maxItems: 0
                      maxProperties: 0
                      minItems: 1
                      minProperties: 1
                      not:
                        enum:
                        - true
                        - false
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                      x-kubernetes-preserve-unknown-fields: true
                    description: Limits describes the maximum amount of compute resources
                      allowed
                    type: object
                  requests:
                    additionalProperties:
                      maxItems: 0
                      maxProperties: 0
                      minItems: 1
                      minProperties: 1
                      not:
                        enum:
                        - true
                        - false
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                      x-kubernetes-preserve-unknown-fields: true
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
                        externalTrafficPolicy:
                          description: Local keeps the addresses of clients from outside,
                            and serves them only through a pod's own node.
                          enum:
                          - Cluster
                          - Local
                          type: string
                        internalTrafficPolicy:
                          description: Local serves a client in Kubernetes only from
                            its own node.
                          enum:
                          - Cluster
                          - Local
                          type: string
                        ipFamilies:
                          description: The families of its addresses. Kubernetes does
                            not let the first change.
                          items:
                            enum:
                            - IPv4
                            - IPv6
                            maxLength: 8
                            type: string
                          maxItems: 2
                          type: array
                          x-kubernetes-list-type: atomic
                          x-kubernetes-validations:
                          - message: names a family twice
                            rule: size(self) < 2 || self[0] != self[1]
                        ipFamilyPolicy:
                          description: Whether it has an address of each family.
                          enum:
                          - SingleStack
                          - PreferDualStack
                          - RequireDualStack
                          type: string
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
                        loadBalancerClass:
                          description: Which controller provides the load balancer.
                            Kubernetes lets it change only with the type.
                          maxLength: 317
                          type: string
                          x-kubernetes-validations:
                          - message: must be a name such as example.com/internal
                            rule: self.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-._A-Za-z0-9]{0,61}[A-Za-z0-9])?$')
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
                      - fieldPath: .externalTrafficPolicy
                        message: needs type NodePort or LoadBalancer
                        rule: self.type != 'ClusterIP' || !has(self.externalTrafficPolicy)
                      - fieldPath: .loadBalancerClass
                        message: needs type LoadBalancer
                        rule: self.type == 'LoadBalancer' || !has(self.loadBalancerClass)
                      - fieldPath: .ipFamilyPolicy
                        message: must be PreferDualStack or RequireDualStack for two
                          ipFamilies
                        rule: '!has(self.ipFamilies) || size(self.ipFamilies) < 2
                          || self.?ipFamilyPolicy.orValue(''SingleStack'') != ''SingleStack'''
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
                      externalTrafficPolicy:
                        description: Local keeps the addresses of clients from outside,
                          and serves them only through a pod's own node.
                        enum:
                        - Cluster
                        - Local
                        type: string
                      internalTrafficPolicy:
                        description: Local serves a client in Kubernetes only from
                          its own node.
                        enum:
                        - Cluster
                        - Local
                        type: string
                      ipFamilies:
                        description: The families of its addresses. Kubernetes does
                          not let the first change.
                        items:
                          enum:
                          - IPv4
                          - IPv6
                          maxLength: 8
                          type: string
                        maxItems: 2
                        type: array
                        x-kubernetes-list-type: atomic
                        x-kubernetes-validations:
                        - message: names a family twice
                          rule: size(self) < 2 || self[0] != self[1]
                      ipFamilyPolicy:
                        description: Whether it has an address of each family.
                        enum:
                        - SingleStack
                        - PreferDualStack
                        - RequireDualStack
                        type: string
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
                      loadBalancerClass:
                        description: Which controller provides the load balancer.
                          Kubernetes lets it change only with the type.
                        maxLength: 317
                        type: string
                        x-kubernetes-validations:
                        - message: must be a name such as example.com/internal
                          rule: self.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-._A-Za-z0-9]{0,61}[A-Za-z0-9])?$')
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
                    - fieldPath: .externalTrafficPolicy
                      message: needs type NodePort or LoadBalancer
                      rule: self.type != 'ClusterIP' || !has(self.externalTrafficPolicy)
                    - fieldPath: .loadBalancerClass
                      message: needs type LoadBalancer
                      rule: self.type == 'LoadBalancer' || !has(self.loadBalancerClass)
                    - fieldPath: .ipFamilyPolicy
                      message: must be PreferDualStack or RequireDualStack for two
                        ipFamilies
                      rule: '!has(self.ipFamilies) || size(self.ipFamilies) < 2 ||
                        self.?ipFamilyPolicy.orValue(''SingleStack'') != ''SingleStack'''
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
                      externalTrafficPolicy:
                        description: Local keeps the addresses of clients from outside,
                          and serves them only through a pod's own node.
                        enum:
                        - Cluster
                        - Local
                        type: string
                      internalTrafficPolicy:
                        description: Local serves a client in Kubernetes only from
                          its own node.
                        enum:
                        - Cluster
                        - Local
                        type: string
                      ipFamilies:
                        description: The families of its addresses. Kubernetes does
                          not let the first change.
                        items:
                          enum:
                          - IPv4
                          - IPv6
                          maxLength: 8
                          type: string
                        maxItems: 2
                        type: array
                        x-kubernetes-list-type: atomic
                        x-kubernetes-validations:
                        - message: names a family twice
                          rule: size(self) < 2 || self[0] != self[1]
                      ipFamilyPolicy:
                        description: Whether it has an address of each family.
                        enum:
                        - SingleStack
                        - PreferDualStack
                        - RequireDualStack
                        type: string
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
                      loadBalancerClass:
                        description: Which controller provides the load balancer.
                          Kubernetes lets it change only with the type.
                        maxLength: 317
                        type: string
                        x-kubernetes-validations:
                        - message: must be a name such as example.com/internal
                          rule: self.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-._A-Za-z0-9]{0,61}[A-Za-z0-9])?$')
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
                    - fieldPath: .externalTrafficPolicy
                      message: needs type NodePort or LoadBalancer
                      rule: self.type != 'ClusterIP' || !has(self.externalTrafficPolicy)
                    - fieldPath: .loadBalancerClass
                      message: needs type LoadBalancer
                      rule: self.type == 'LoadBalancer' || !has(self.loadBalancerClass)
                    - fieldPath: .ipFamilyPolicy
                      message: must be PreferDualStack or RequireDualStack for two
                        ipFamilies
                      rule: '!has(self.ipFamilies) || size(self.ipFamilies) < 2 ||
                        self.?ipFamilyPolicy.orValue(''SingleStack'') != ''SingleStack'''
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
                            maxLength: 253
                            type: string
                          value:
                            type: string
                          valueFrom:
                            properties:
                              configMapKeyRef:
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
                                properties:
                                  containerName:
                                    type: string
                                  divisor:
                                    maxItems: 0
                                    maxProperties: 0
                                    minItems: 1
                                    minProperties: 1
                                    not:
                                      enum:
                                      - true
                                      - false
                                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                    x-kubernetes-preserve-unknown-fields: true
                                  resource:
                                    type: string
                                required:
                                - resource
                                type: object
                                x-kubernetes-map-type: atomic
                              secretKeyRef:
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
                      description: List of sources to populate environment variables
                        in the container
                      items:
                        description: EnvFromSource represents the source of a set
                          of ConfigMaps or Secrets
                        properties:
                          configMapRef:
                            properties:
                              name:
                                maxLength: 253
                                type: string
                              optional:
                                type: boolean
                            type: object
                            x-kubernetes-map-type: atomic
                          prefix:
                            type: string
                          secretRef:
                            properties:
                              name:
                                maxLength: 253
                                type: string
                              optional:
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
                          properties:
                            exec:
                              properties:
                                command:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                              type: object
                            httpGet:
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
                              properties:
                                seconds:
                                  format: int64
                                  type: integer
                              required:
                              - seconds
                              type: object
                            tcpSocket:
                              properties:
                                host:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                          type: object
                        preStop:
                          properties:
                            exec:
                              properties:
                                command:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                              type: object
                            httpGet:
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
                              properties:
                                seconds:
                                  format: int64
                                  type: integer
                              required:
                              - seconds
                              type: object
                            tcpSocket:
                              properties:
                                host:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                          type: object
                        stopSignal:
                          type: string
                      type: object
                    livenessProbe:
                      description: Periodic probe of container liveness
                      properties:
                        exec:
                          properties:
                            command:
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                        failureThreshold:
                          format: int32
                          type: integer
                        grpc:
                          properties:
                            mode:
                              type: string
                            port:
                              format: int32
                              type: integer
                            service:
                              type: string
                          required:
                          - port
                          type: object
                        httpGet:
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
                              x-kubernetes-int-or-string: true
                            protocol:
                              maxLength: 8
                              type: string
                            scheme:
                              type: string
                          required:
                          - port
                          type: object
                        initialDelaySeconds:
                          format: int32
                          type: integer
                        periodSeconds:
                          format: int32
                          type: integer
                        successThreshold:
                          format: int32
                          type: integer
                        tcpSocket:
                          properties:
                            host:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                          required:
                          - port
                          type: object
                        terminationGracePeriodSeconds:
                          format: int64
                          type: integer
                        timeoutSeconds:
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
                            format: int32
                            type: integer
                          hostIP:
                            type: string
                          hostPort:
                            format: int32
                            type: integer
                          name:
                            maxLength: 253
                            type: string
                          protocol:
                            default: TCP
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
                          properties:
                            command:
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                        failureThreshold:
                          format: int32
                          type: integer
                        grpc:
                          properties:
                            mode:
                              type: string
                            port:
                              format: int32
                              type: integer
                            service:
                              type: string
                          required:
                          - port
                          type: object
                        httpGet:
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
                              x-kubernetes-int-or-string: true
                            protocol:
                              maxLength: 8
                              type: string
                            scheme:
                              type: string
                          required:
                          - port
                          type: object
                        initialDelaySeconds:
                          format: int32
                          type: integer
                        periodSeconds:
                          format: int32
                          type: integer
                        successThreshold:
                          format: int32
                          type: integer
                        tcpSocket:
                          properties:
                            host:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                          required:
                          - port
                          type: object
                        terminationGracePeriodSeconds:
                          format: int64
                          type: integer
                        timeoutSeconds:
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
                            type: string
                          restartPolicy:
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
                          items:
                            properties:
                              name:
                                maxLength: 253
                                type: string
                              request:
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
                            maxItems: 0
                            maxProperties: 0
                            minItems: 1
                            minProperties: 1
                            not:
                              enum:
                              - true
                              - false
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                            x-kubernetes-preserve-unknown-fields: true
                          type: object
                        requests:
                          additionalProperties:
                            maxItems: 0
                            maxProperties: 0
                            minItems: 1
                            minProperties: 1
                            not:
                              enum:
                              - true
                              - false
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                            x-kubernetes-preserve-unknown-fields: true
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
                            type: string
                          exitCodes:
                            properties:
                              operator:
                                type: string
                              values:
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
                          type: boolean
                        appArmorProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        capabilities:
                          properties:
                            add:
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            drop:
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                        privileged:
                          type: boolean
                        procMount:
                          type: string
                        readOnlyRootFilesystem:
                          type: boolean
                        runAsGroup:
                          format: int64
                          type: integer
                        runAsNonRoot:
                          type: boolean
                        runAsUser:
                          format: int64
                          type: integer
                        seLinuxOptions:
                          properties:
                            level:
                              type: string
                            role:
                              type: string
                            type:
                              type: string
                            user:
                              type: string
                          type: object
                        seccompProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        windowsOptions:
                          properties:
                            gmsaCredentialSpec:
                              type: string
                            gmsaCredentialSpecName:
                              type: string
                            hostProcess:
                              type: boolean
                            runAsUserName:
                              type: string
                          type: object
                      type: object
                    startupProbe:
                      description: StartupProbe indicates that the Pod has successfully
                        initialized
                      properties:
                        exec:
                          properties:
                            command:
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                        failureThreshold:
                          format: int32
                          type: integer
                        grpc:
                          properties:
                            mode:
                              type: string
                            port:
                              format: int32
                              type: integer
                            service:
                              type: string
                          required:
                          - port
                          type: object
                        httpGet:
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
                              x-kubernetes-int-or-string: true
                            protocol:
                              maxLength: 8
                              type: string
                            scheme:
                              type: string
                          required:
                          - port
                          type: object
                        initialDelaySeconds:
                          format: int32
                          type: integer
                        periodSeconds:
                          format: int32
                          type: integer
                        successThreshold:
                          format: int32
                          type: integer
                        tcpSocket:
                          properties:
                            host:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                          required:
                          - port
                          type: object
                        terminationGracePeriodSeconds:
                          format: int64
                          type: integer
                        timeoutSeconds:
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
                            type: string
                          name:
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
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: set
                          mountPath:
                            maxLength: 1024
                            type: string
                          mountPropagation:
                            type: string
                          name:
                            maxLength: 253
                            type: string
                          readOnly:
                            type: boolean
                          recursiveReadOnly:
                            type: string
                          subPath:
                            type: string
                          subPathExpr:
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
                  takeover:
                    description: Follows a cluster of another operator's, and then
                      takes its place.
                    properties:
                      cutover:
                        description: True stops that cluster, and has this one serve
                          under its Services and Secrets.
                        type: boolean
                      zalando:
                        description: The name of a postgresql of Zalando's operator.
                          It must differ from this resource's.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                        x-kubernetes-validations:
                        - message: cannot change
                          rule: self == oldSelf
                    required:
                    - zalando
                    type: object
                type: object
                x-kubernetes-validations:
                - message: needs exactly one of backup, standby, import and takeover
                  rule: '[has(self.backup), has(self.standby), has(self.__import__),
                    has(self.takeover)].exists_one(given, given)'
              storage:
                description: The volumes of each member.
                properties:
                  autoGrow:
                    description: Lets that volume grow before it fills.
                    properties:
                      cooldown:
                        description: How long it waits after a resize, such as 4h.
                          The default is 6h on Amazon EBS, and otherwise 0s.
                        maxLength: 20
                        pattern: ^([0-9]{1,4}[dhms]){1,4}$
                        type: string
                      limit:
                        description: The size beyond which it does not grow.
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: must be a size, such as 100Gi
                          rule: string(self).matches('^[0-9]{1,15}([.][0-9]{1,3})?([KMGTP]i|[kMGTP])?$')
                    required:
                    - limit
                    type: object
                  size:
                    description: Of the volume for the data. It may be raised and
                      lowered.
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
                  wal:
                    description: A second volume, for the WAL. Without it, the WAL
                      is with the data.
                    properties:
                      autoGrow:
                        description: Lets it grow before it fills.
                        properties:
                          cooldown:
                            description: How long it waits after a resize, such as
                              4h. The default is 6h on Amazon EBS, and otherwise 0s.
                            maxLength: 20
                            pattern: ^([0-9]{1,4}[dhms]){1,4}$
                            type: string
                          limit:
                            description: The size beyond which it does not grow.
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: must be a size, such as 100Gi
                              rule: string(self).matches('^[0-9]{1,15}([.][0-9]{1,3})?([KMGTP]i|[kMGTP])?$')
                        required:
                        - limit
                        type: object
                      size:
                        description: It may be raised and lowered.
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: must be a size of at least 512Mi, such as 5Gi
                          rule: string(self).matches('^[0-9]{1,15}([.][0-9]{1,3})?([KMGTP]i|[kMGTP])?$')
                            && !quantity(string(self)).isLessThan(quantity('512Mi'))
                      storageClassName:
                        description: The default is the default class of the Kubernetes
                          cluster, whatever class the data has.
                        maxLength: 253
                        type: string
                    required:
                    - size
                    type: object
                required:
                - size
                type: object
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
              upgrade:
                description: How a higher version is reached.
                properties:
                  cutover:
                    description: |-
                      Automatic, the default, cuts over as soon as the new members are ready, within rollout.windows if there are any.
                      Manual waits for pgsteady upgrade --cutover.
                    enum:
                    - Automatic
                    - Manual
                    type: string
                  strategy:
                    description: |-
                      InPlace, the default, stops the cluster for pg_upgrade. Online builds new members beside the old ones, and
                      pauses clients for seconds. It makes logical the default of wal_level, which restarts the members.
                    enum:
                    - InPlace
                    - Online
                    type: string
                type: object
              version:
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
            - fieldPath: .services.primary.internalTrafficPolicy
              message: 'cannot be Local, because the operator, replicas and poolers
                use this Service from other nodes: set it on one of services.aliases'
              rule: self.?services.?primary.?internalTrafficPolicy.orValue('Cluster')
                != 'Local'
            - fieldPath: .services.replica.internalTrafficPolicy
              message: 'cannot be Local with pooler.replicaPool, whose pods use this
                Service from other nodes: set it on one of services.aliases'
              rule: self.?services.?replica.?internalTrafficPolicy.orValue('Cluster')
                != 'Local' || !self.?pooler.?replicaPool.orValue(false)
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
              extensions:
                description: The extensions that have the members' image or settings
                  follow them.
                items:
                  description: ExtensionStatus is an extension that a cluster provides.
                  properties:
                    database:
                      description: For pg_cron, the one database that can have it.
                      type: string
                    name:
                      description: The name, as in CREATE EXTENSION.
                      type: string
                    phase:
                      description: WaitingForImage, WaitingForSettings or Ready.
                      type: string
                  required:
                  - name
                  - phase
                  type: object
                type: array
                x-kubernetes-list-type: atomic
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
                  pendingImage:
                    description: The image that the members get once it has passed
                      its check.
                    properties:
                      name:
                        description: Its name.
                        type: string
                      refusal:
                        description: Why its last check has failed.
                        type: string
                    required:
                    - name
                    type: object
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
              slots:
                description: Users' replication slots.
                properties:
                  hasLogical:
                    description: True while one is logical. wal_level then stays logical,
                      since PostgreSQL would not start otherwise.
                    type: boolean
                  lost:
                    description: Those that a failover or a restore has lost, or left
                      with a gap, in the last day.
                    items:
                      description: LostSlot is a replication slot that a new primary
                        did not have, or whose consumer was ahead of that.
                      properties:
                        name:
                          description: Its name.
                          type: string
                        skipped:
                          description: True if the slot is there, but its consumer
                            had read beyond the new primary's WAL, and skips changes.
                          type: boolean
                        time:
                          description: When that was noticed.
                          format: date-time
                          type: string
                      required:
                      - name
                      - time
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  present:
                    description: Those of the primary.
                    items:
                      description: Slot is a replication slot on the primary.
                      properties:
                        capPercent:
                          description: How much of `max_slot_wal_keep_size` it holds,
                            in steps of 10. Beyond 100 it is given up.
                          format: int32
                          type: integer
                        copies:
                          description: The replicas that would have it after their
                            promotion.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        lag:
                          description: The WAL that its consumer has yet to confirm,
                            within a factor of two. It is absent for a consumer that
                            keeps up.
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                          x-kubernetes-int-or-string: true
                        name:
                          description: Its name.
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  serverStart:
                    description: When the server that has them started.
                    format: date-time
                    type: string
                type: object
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
              storage:
                description: Growth, a move to new volumes, and the old ones.
                properties:
                  growth:
                    description: The volumes that have autoGrow.
                    items:
                      description: GrowthStatus is how far a volume has grown.
                      properties:
                        limit:
                          description: The size beyond which it does not grow.
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                          x-kubernetes-int-or-string: true
                        resized:
                          description: When the size was last raised.
                          format: date-time
                          type: string
                        size:
                          description: The size that its claims ask for.
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                          x-kubernetes-int-or-string: true
                        volume:
                          description: 'Which volume: data or wal.'
                          type: string
                      required:
                      - limit
                      - size
                      - volume
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  kept:
                    description: The claims that moves and scale-downs have left behind.
                      Delete them when you no longer need them.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  move:
                    description: Present while the members move to new volumes.
                    properties:
                      moved:
                        description: The number of members that serve from volumes
                          as the spec has them.
                        format: int32
                        type: integer
                      phase:
                        description: Preparing, Copying, Switching or Retiring.
                        type: string
                    required:
                    - moved
                    - phase
                    type: object
                type: object
              storageSize:
                description: The size in effect of the volume for the data.
                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                x-kubernetes-int-or-string: true
              takeover:
                description: Present if the cluster takes the place of another operator's.
                properties:
                  failure:
                    description: Why the last cutover gave up.
                    type: string
                  phase:
                    description: From Switching on, the old cluster has stopped for
                      good.
                    enum:
                    - Following
                    - Releasing
                    - Stopping
                    - Switching
                    - Switched
                    - Done
                    type: string
                required:
                - phase
                type: object
              upgrade:
                description: An online upgrade that is under way.
                properties:
                  lagBytes:
                    description: 'How far the new side is behind, in bytes of WAL:
                      rounded down to a power of two, and 0 below 1Mi.'
                    format: int64
                    type: integer
                  members:
                    description: The members of the new version.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  percent:
                    description: How much is copied or compared, in steps of ten.
                    format: int32
                    type: integer
                  phase:
                    description: How far it is. From Retiring on, the new version
                      serves.
                    enum:
                    - Publishing
                    - Copying
                    - CatchingUp
                    - Comparing
                    - Ready
                    - Retiring
                    - Abandoning
                    type: string
                  version:
                    description: The new major version.
                    format: int32
                    type: integer
                required:
                - members
                - phase
                - version
                type: object
              version:
                description: The major version in effect.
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
            || !string(self.spec.version).matches(''^[0-9]{1,9}$'') || int(self.spec.version)
            >= oldSelf.status.version'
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
