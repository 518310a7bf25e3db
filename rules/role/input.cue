// Package role renders every object of a PostgresRole. The role itself is SQL.
package role

import "pgsteady.io/rules/kube"

// The resource. Its defaults repeat those of the CRD, for a preview without an API server.
resource: #PostgresRole

#PostgresRole: {
	apiVersion!: "pgsteady.io/v1"
	kind!:       "PostgresRole"
	metadata:    kube.#Metadata
	spec: {
		server: kube.#Server
		name?:  string
		kube.#RoleSettings
		deletionPolicy?: "Retain" | "Delete"
	}
	status?: {...}
}

// What the operator observed or generated. The defaults describe a new role.
facts: #Facts

#Facts: {
	password: *"GENERATED" | string

	// The second login, while a rotation has put that into the Secret, and the state of the rotation.
	username?: string
	rotation?: string

	// Values, in base64, that an adopted Secret keeps in place of those that it would get.
	kept: [string]: string | null

	// The cluster that declares the role in its own spec, if one does.
	cluster?: string

	// How applications reach the server.
	endpoint: {
		host:     *_host | string
		port:     *"5432" | string
		sslmode:  *"require" | string
		database: *"postgres" | string
		ca:       *"GENERATED" | string
		verify:   *"verify-full" | string
		pooler?:  string
	}
}

// A preview can know the address of a cluster, but not that of an outside server.
_host: [
	if resource.spec.server.kind == "PostgresServer" {"HOST"},
	if resource.spec.server.namespace != _|_ {"\(resource.spec.server.name)-rw.\(resource.spec.server.namespace).svc"},
	"\(resource.spec.server.name)-rw.\(resource.metadata.namespace).svc",
][0]
