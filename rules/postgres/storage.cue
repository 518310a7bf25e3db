package postgres

import "pgsteady.io/rules/kube"

_claimSpec: {
	storage: #Storage
	spec: {
		accessModes: ["ReadWriteOnce"]
		resources: requests: "storage": storage.size
		if storage.storageClassName != _|_ {storageClassName: storage.storageClassName}
	}
}

// A StatefulSet would mount anybody's claim of the right name, and never enlarges one. So the
// claims are rendered too, and its template only serves while the operator is away.
for member in cluster.members let name = "pgsteady-\(member)" {
	objects: PersistentVolumeClaim: (name): kube.Data & {
		apiVersion: "v1"
		metadata: labels: cluster.selector
		spec: (_claimSpec & {storage: [if facts.claims[name] != _|_ {facts.claims[name]}, resource.spec.storage][0]}).spec
	}
}

_claimTemplate: kube.Data & {
	metadata: _marks & {name: "pgsteady"}
	spec: (_claimSpec & {storage: [if facts.claimTemplate != _|_ {facts.claimTemplate}, resource.spec.storage][0]}).spec
}
