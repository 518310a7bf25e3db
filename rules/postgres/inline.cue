package postgres

import "pgsteady.io/rules/kube"

// A cluster's databases and roles are resources like any other, which the cluster owns.
for field, kind in {databases: "PostgresDatabase", roles: "PostgresRole"}
if resource.spec[field] != _|_ && _ownsNames
for entry in resource.spec[field]
let name = "\(cluster.name)-\((kube.#Slug & {text: entry.name}).out)" {
	objects: (kind): (name): {
		apiVersion: "pgsteady.io/v1"
		spec: {
			server: {"kind": "Postgres", "name": cluster.name}
			for key, value in entry {(key): value}
		}
	}
}
