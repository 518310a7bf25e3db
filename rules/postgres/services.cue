package postgres

import "list"

_postgresPort: {name: *"postgres" | string, port: 5432, targetPort: 5432, protocol: "TCP"}

_serviceOf: {primary: "\(cluster.name)-rw", replica: "\(cluster.name)-ro"}

// These go into a Service's spec as they are.
_serviceFields: ["loadBalancerSourceRanges", "loadBalancerClass", "externalTrafficPolicy", "internalTrafficPolicy", "ipFamilies", "ipFamilyPolicy"]

_service: {
	_wanted: _
	_selector: [string]: string
	out: {
		apiVersion: "v1"
		for field in ["labels", "annotations"] if _wanted[field] != _|_ {metadata: (field): _wanted[field]}
		spec: {
			type:     _wanted.type
			selector: _selector
			ports: [{
				_postgresPort
				if _wanted.portName != _|_ {name: _wanted.portName}
				if _wanted.nodePort != _|_ {nodePort: _wanted.nodePort}
			}]
			for field in _serviceFields if _wanted[field] != _|_ {(field): _wanted[field]}
		}
	}
}

for role, name in _serviceOf {
	objects: Service: (name): (_service & {_wanted: resource.spec.services[role], _selector: cluster.selector & {"pgsteady.io/role": role}}).out
}

objects: Service: (_shared): {
	apiVersion: "v1"
	spec: {
		clusterIP:                "None"
		publishNotReadyAddresses: true
		selector:                 cluster.selector
		ports: [_postgresPort]
	}
}

_aliases: [
	if resource.spec.services.aliases != _|_ for alias in resource.spec.services.aliases {
		path:   "spec.services.aliases[\(alias.name)]"
		wanted: alias
		selector: cluster.selector & {"pgsteady.io/role": alias.role}
	},
	if resource.spec.pooler.services.aliases != _|_ for alias in resource.spec.pooler.services.aliases {
		path:   "spec.pooler.services.aliases[\(alias.name)]"
		wanted: alias
		selector: (_poolerLabels & {_name: _poolerOf[alias.role]}).out
	},
]

_ownServices: [for suffix in ["rw", "ro", "members", "metrics", "pooler", "pooler-ro", "poolers"] {"\(cluster.name)-\(suffix)"}]

for alias in _aliases {
	let namesakes = [for other in _aliases if other.wanted.name == alias.wanted.name {other.path}]
	if list.Contains(_ownServices, alias.wanted.name) || len(namesakes) > 1 {
		refusals: "\(alias.path).name": "another Service of this cluster has that name"
	}
	if _ownsNames {objects: Service: (alias.wanted.name): (_service & {_wanted: alias.wanted, _selector: alias.selector}).out}
}
