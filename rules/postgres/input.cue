// Package postgres renders every object of a Postgres resource.
package postgres

import (
	"strconv"

	"pgsteady.io/rules/kube"
)

// The resource. Its defaults repeat those of the CRD, for a preview without an API server.
resource: #Postgres

#Postgres: {
	apiVersion!: "pgsteady.io/v1"
	kind!:       "Postgres"
	metadata:    kube.#Metadata
	spec: {
		version!:  int | string
		instances: *1 | int
		image?:    string
		storage!:  #Storage
		resources?: {...}
		parameters: [string]: string | number | bool
		extensions?: [...string]
		hba: *_defaultHBA | [...string]
		initdb: {
			encoding: *"UTF8" | string
			locale:   *"C.UTF-8" | string
		}
		replication: {
			synchronous?: int
			strict:       *false | bool
		}
		failover: {
			ttl:        *"20s" | string
			maximumLag: *"1Mi" | string | int
		}
		rollout: {
			policy: *"Automatic" | "Manual"
			windows?: [...string]
		}
		upgrade?: {strategy?: "InPlace" | "Online", cutover?: "Automatic" | "Manual"}
		sidecars: [...#Container]
		podTemplate?: {
			metadata?: {
				labels?: [string]:      string
				annotations?: [string]: string
			}
			spec?: {
				containers?: [...#Container]
				initContainers?: [...#Container]
				...
			}
		}
		services: #Services
		roleLabel?: {key!: string, primary: *"primary" | string, replica: *"replica" | string}
		superuserAlias?: {name!: string, labels?: [string]: string}
		superuserPassword?: rotation?: kube.#Rotation
		networkPolicy?: {clients?: [...{...}], monitoring?: [...{...}]}
		pooler?: #Pooler
		tls?: {secretName?: string, authorityLifetime?: string, certificateLifetime?: string}
		monitoring?: {enabled?: bool, labels?: [string]: string}
		databases?: [...{name!: string, kube.#DatabaseSettings}]
		roles?: [...{name!: string, deletionPolicy?: "Retain" | "Delete", kube.#RoleSettings}]
		tenants?: [...{namespaceSelector!: {...}, privileged?: bool}]
		backup?:             #Backup
		source?:             #Source
		hibernated?:         bool
		deletionProtection?: bool
		paused?:             bool
		deletionPolicy:      *"Retain" | "Delete"
	}
	status?: {...}
}

_defaultHBA: ["hostssl all all all scram-sha-256"]

#Storage: {#Volume, wal?: #Volume}

#Volume: {
	size!:             string | int
	storageClassName?: string
	autoGrow?: {limit!: string | int, cooldown?: string}
}

#Container: {
	name!: string
	ports?: [...{protocol: *"TCP" | string, ...}]
	...
}

#Services: {
	primary: #Service
	replica: #Service
	aliases?: [...{name!: string, role: *"primary" | "replica", portName: *"postgres" | string, #Service}]
}

#Service: {
	type:      *"ClusterIP" | "NodePort" | "LoadBalancer"
	nodePort?: int
	labels?: [string]:      string
	annotations?: [string]: string
	loadBalancerSourceRanges?: [...string]
	loadBalancerClass?:     string
	externalTrafficPolicy?: "Cluster" | "Local"
	internalTrafficPolicy?: "Cluster" | "Local"
	ipFamilies?: [..."IPv4" | "IPv6"]
	ipFamilyPolicy?: "SingleStack" | "PreferDualStack" | "RequireDualStack"
}

#Pooler: {
	instances:   *2 | int
	mode:        *"transaction" | "session" | "statement"
	replicaPool: *false | bool
	parameters: [string]: string | number | bool
	image?: string
	resources?: {...}
	podTemplate?: {...}
	services: #Services
}

#Repository: {
	s3?: {
		bucket!:     string
		path?:       string
		endpoint?:   string
		region:      *"us-east-1" | string
		addressing?: "Path" | "Host"
		secretName?: string
		identity?:   "Keys" | "WebIdentity" | "Instance"
	}
	gcs?: {bucket!: string, path?: string, endpoint?: string, secretName?: string}
	azure?: {account!: string, container!: string, path?: string, endpoint?: string, secretName?: string}
	encryption?: secretKeyRef: {name!: string, key: *"password" | string}
}

#Backup: {
	repository!: #Repository
	schedule: {full: *"0 1 * * 0" | string, incremental: *"0 1 * * 1-6" | string}
	retention: {days: *14 | int, full: *2 | int}
	drill?: {schedule: *"0 4 * * 0" | string, check?: {database!: string, query!: string}}
	restoreIfPresent?: bool
	allowRestore?: [...{namespaceSelector!: {...}}]
	serviceAccountAnnotations?: [string]: string
}

#Source: {
	backup?: {cluster?: string, namespace?: string, repository?: #Repository, target?: {time?: string, backup?: string, lsn?: string}}
	standby?: {#RemoteServer, repository?: #Repository, slot?: string, promote: *false | bool}
	import?: {#RemoteServer, databases!: [...string]}
	takeover?: {zalando!: string, cutover?: bool}
}

#RemoteServer: {host?: string, port: *5432 | int, secretName?: string, sslMode?: string}

// What the operator observed or generated. The defaults describe a new cluster.
facts: #Facts

#Facts: {
	// What the cluster keeps from its creation; see pins.cue.
	version: *strconv.Atoi("\(resource.spec.version)") | int
	image?:  string
	resolved?: {image: string, digest: string, revision: string, template: string}
	initialized:   *false | bool
	members?:      int
	installation?: string
	standby: *[if resource.spec.source.standby != _|_ {"Following"}, ""][0] | "" | "Following" | "Promoting"
	upgradedFrom?: int
	upgrade?: {attempt: string, version: int, image: string, member?: string, claim?: string, refusal?: string}
	source?: string

	// Patroni's scope, once an online upgrade has changed it. onlineState is JSON; see internal/operator/cluster/online.
	scope?:       string
	onlineState?: string
	online?:      #Online

	takeover?: #Takeover

	// See extensions.cue.
	extensions?: #Extensions

	// The last restore in place, as JSON; see InPlaceRestore in internal/protocol.
	restore?:  string
	restoring: *false | bool

	// The last turn in a PostgresUpdate, as JSON; see Update in internal/operator/cluster/pins.
	update?: string

	// True while the primary has a logical slot of the user's.
	hasLogicalSlots: *false | bool

	// The drill that is due.
	drill?: string

	// The members in which a person has PostgreSQL stopped.
	fenced?: [...string]

	// True for pgsteady backups, which lists the repository of a cluster that has no members.
	listing: *false | bool

	// The uid that the ConfigMap of the pins stores.
	pinsUID?: string

	// The attempt whose check precedes an upgrade, and the check of a new image.
	rehearsal?:  string
	imageCheck?: #ImageCheck

	// The client certificate of their Jobs.
	checkLogin?: #KeyPair

	// The files of the agent configuration in internal/protocol, each "" if there is none.
	agentConfig: {
		backups: *[if resource.spec.backup != _|_ {"GENERATED"}, ""][0] | string
		origin: *[if resource.spec.backup != _|_ || resource.spec.source != _|_ {"GENERATED"}, ""][0] | string
		standby: *[if resource.spec.source.standby != _|_ {"GENERATED"}, ""][0] | string
		stamp: *origin | string
	}
	standbyLogin?: {username: string, sslmode: string, ca: string}

	// The PostgresBackups that have yet to be taken.
	backupRequests: [...{id: string, name: string, type: string, keep?: bool, label?: string}]

	// More than spec.instances while a member beyond them leads, or may have to.
	replicas: *resource.spec.instances | int

	// A move to new volumes gives the members higher ordinals. Meanwhile, the StatefulSet has none of them.
	firstOrdinal: *0 | int
	ordinals?: [...int]

	// The layout of the volumes and the move to another, as JSON; see internal/operator/cluster/move.
	layout?: string
	move?:   string

	// True while there are to be no pods: from hibernation until the last one has gone.
	stopped: *[if resource.spec.hibernated != _|_ {resource.spec.hibernated}, false][0] | bool

	// The user's settings as Patroni has them, and those that the members have tried with success.
	// The first is absent while no member may run Patroni; see settings.cue.
	settingsInEffect?: string
	settingsAccepted?: string

	// The volume that holds the WAL.
	walRoom?: {bytes: int, isShared: bool}

	// Which members may start Patroni.
	startup: {
		state:   *"Closed" | "Initialize" | "Lead" | "Open"
		member?: string
	}

	// The claims by name, the StatefulSet's templates, which cannot change, and what a new member gets.
	claims?: [string]: #Claim
	claimTemplates?: #Claims
	newClaims?:      #Claims

	// True where the platform assigns user ids, as OpenShift does.
	assignedIDs: *false | bool

	// See Superuser in internal/operator/cluster/credentials.
	superuser: {
		alternate: *false | bool
		other:     *"" | string
		staged:    *"" | string
		rotation:  *"" | string
		verify:    *"verify-full" | string
	}

	password:  *"GENERATED" | string
	authority: #KeyPair
	member:    #KeyPair
	pooler:    #KeyPair

	// The last good certificate of spec.tls.secretName, the roots that are trusted for it, and when
	// either last changed; see Custom in internal/operator/cluster/credentials.
	custom: {
		served?: #KeyPair
		roots: [...string]
		changed?: string
	}

	// The poolers whose new pods wait.
	pausedPoolers: [...string]

	// True where the kind PodMonitor exists.
	podMonitors: *false | bool
}

#KeyPair: {
	certificate: *"GENERATED" | string
	key:         *"GENERATED" | string
}

// The administrator's choices: from the operator's flags, or from extra rules.
settings: #Settings

#Settings: {
	agentImage: *"localhost/pgsteady:dev" | string
	images:     kube.#Images

	// Where the operator's pods run.
	operatorNamespace: *"pgsteady-system" | string

	// The user and group of members, unless the platform assigns them.
	uid: *999 | int
}
