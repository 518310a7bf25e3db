package postgres

import "pgsteady.io/rules/kube"

// Shorthands, for extra rules too.
cluster: {
	name:      resource.metadata.name
	namespace: resource.metadata.namespace
	members: [for ordinal in _ordinals {"\(name)-\(ordinal)"}]
	selector: {
		"pgsteady.io/cluster":   name
		"pgsteady.io/component": "postgres"
	}
}

// The name of all that only the members use.
_shared: "\(cluster.name)-members"

_marks: kube.#Marks & {
	#kind: "Postgres"
	#name: cluster.name
	labels: "pgsteady.io/cluster": cluster.name
}

// Every object of the cluster, by kind and name.
objects: [Kind=string]: [Name=string]: {
	apiVersion!: string
	kind:        Kind
	metadata: _marks & {name: Name, namespace: cluster.namespace}
}

// Reasons to render nothing, by the path of the field at fault.
refusals: [string]: string

// What the operator applies, and what the preview prints.
output: {
	for path, reason in refusals let message = "\(path): \(reason)" {error(message)}
	apiVersion: "v1"
	kind:       "List"
	items: (kube.#Ordered & {objects: _objects}).items

	// Otherwise it depends on the order of evaluation whether CUE notices a misspelt field.
	_checked: #Postgres & resource
}
_objects: objects
