package zalando

import (
	"list"
	"strings"
)

_pooler: [if given.connectionPooler != _|_ {given.connectionPooler}, #Pooler][0]
_primaryPool: [if given.enableConnectionPooler != _|_ {given.enableConnectionPooler}, given.connectionPooler != _|_][0]

_poolerLabels: {application: "db-connection-pooler", for key, value in labels if key != "application" {(key): value}}

if _primaryPool || given.enableReplicaConnectionPooler {
	let ownResources = (_resources & {of: _pooler.resources}).out
	postgres: pooler: {
		instances: _pooler.numberOfInstances
		mode:      _pooler.mode

		// There, the limit is for all pods together, and half of it is the size of a pool.
		let connections = list.Max([div(_pooler.maxDBConnections, _pooler.numberOfInstances), 2])
		parameters: {max_db_connections: connections, default_pool_size: div(connections, 2), max_client_conn: 10000, ignore_startup_parameters: "extra_float_digits,options"}
		if len(ownResources) > 0 {resources: ownResources}
		podTemplate: {
			metadata: "labels": _poolerLabels
			if len(given.podAnnotations) > 0 {metadata: annotations: given.podAnnotations}
			if len(given.tolerations) > 0 {spec: tolerations: given.tolerations}
		}
		services: primary: {
			"labels": {_poolerLabels, "spilo-role": "master"}
			(_exposure & {word: "MasterPooler"}).out
		}
		if given.enableReplicaConnectionPooler {
			replicaPool: true
			services: aliases: [{
				"name": "\(name)-pooler-repl"
				role:   "replica"
				"labels": {_poolerLabels, "spilo-role": "replica"}
				(_exposure & {word: "ReplicaPooler"}).out
			}]
		}
	}

	if !_primaryPool {
		warnings: "spec.enableReplicaConnectionPooler": "brings a pooler for the primary too; leave that unused"
	}
	if len(given.nodeAffinity) > 0 {
		warnings: "spec.nodeAffinity": "holds for the members only; place the poolers with spec.pooler.podTemplate.spec.nodeSelector"
	}
	if _pooler.dockerImage != _|_ {
		warnings: "spec.connectionPooler.dockerImage": "is left out; spec.pooler.image takes an image with PgBouncer 1.24 or later"
	}
	for field in ["schema", "user"] if _pooler[field] != _|_ {
		warnings: "spec.connectionPooler.\(field)": "is left out, as the pooler has a login and a function of its own; remove it"
	}
	let superusers = list.SortStrings([for user, role in _users if role.attributes != _|_ if list.Contains(role.attributes, "superuser") {user}])
	if len(superusers) > 0 {
		warnings: "spec.users": "no superuser can log in through the pooler; take that flag from \(strings.Join(superusers, ", ")), or connect to \(name)"
	}
}
