package postgres

import "list"

// Each pooler by its name, with the role of the members behind it.
_poolers: {
	if resource.spec.pooler != _|_ {
		(_poolerOf.primary): "primary"
		if resource.spec.pooler.replicaPool {(_poolerOf.replica): "replica"}
	}
}

_poolerOf: {primary: "\(cluster.name)-pooler", replica: "\(cluster.name)-pooler-ro"}

_poolerLabels: {
	_name: string
	out: {"pgsteady.io/cluster": cluster.name, "pgsteady.io/component": "pooler", "pgsteady.io/pooler": _name}
}

if resource.spec.pooler.services.aliases != _|_ if !resource.spec.pooler.replicaPool
for alias in resource.spec.pooler.services.aliases if alias.role == "replica" {
	refusals: "spec.pooler.services.aliases[\(alias.name)].role": "needs spec.pooler.replicaPool"
}

_poolerSecret: "\(cluster.name)-pooler-tls"

for name, role in _poolers {
	let wanted = resource.spec.pooler
	let podLabels = (_poolerLabels & {_name: name}).out
	let base = (_poolerPodOf & {_name: name, _role: role, _labels: podLabels, _wanted: wanted}).out

	objects: Deployment: (name): {
		apiVersion: "apps/v1"
		spec: {
			replicas: [if facts.stopped {0}, wanted.instances][0]
			selector: matchLabels: podLabels
			strategy: {type: "RollingUpdate", rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
			revisionHistoryLimit: 1
			if list.Contains(facts.pausedPoolers, name) {paused: true}
			template: (_overlaid & {_base: base, _spec: wanted}).out
		}
	}

	objects: PodDisruptionBudget: (name): _budget & {spec: selector: matchLabels: podLabels}
	objects: Service: (name): (_service & {_wanted: wanted.services[role], _selector: podLabels}).out

	objects: ConfigMap: (name): {
		apiVersion: "v1"
		data: "pgbouncer.ini": (_pgbouncerConfig & {_role: role, _wanted: wanted}).out
		data: peers: "\(_poolerPeers).\(cluster.namespace).svc"
		if _userPoolerParameters.max_db_connections == _|_ {data: connections: "\(_poolerBudget)"}
		if _monitored {data: monitoring: "true"}
	}
}

// Its certificate logs in as pgsteady_pooler. It never has the members' key.
if resource.spec.pooler != _|_ {
	objects: Secret: (_poolerSecret): (_certificates & {_own: facts.pooler, _more: {}}).out
}

// The poolers find each other here, to pass on the cancellation of a query.
_poolerPeers: "\(cluster.name)-poolers"

if resource.spec.pooler != _|_ {
	objects: Service: (_poolerPeers): {
		apiVersion: "v1"
		spec: {
			clusterIP:                "None"
			publishNotReadyAddresses: true
			selector: {"pgsteady.io/cluster": cluster.name, "pgsteady.io/component": "pooler"}
			ports: [_postgresPort]
		}
	}
}
