package postgres

import "pgsteady.io/rules/kube"

objects: Secret: "\(cluster.name)-superuser": kube.Data & {
	apiVersion: "v1"
	type:       "Opaque"
	let connection = kube.#Connection & {login: {
		username: "postgres"
		password: facts.password
		host:     "\(cluster.name)-rw.\(cluster.namespace).svc"
		port:     "5432"
		dbname:   "postgres"
		sslmode:  "require"
		ca:       facts.authority.certificate
	}}
	data: (kube.#Encoded & {text: connection.text}).data
}

// No pod mounts the authority's key.
objects: Secret: "\(_shared)-ca": kube.Data & {
	apiVersion: "v1"
	type:       "Opaque"
	data: (kube.#Encoded & {text: {
		"tls.crt": facts.authority.certificate
		"tls.key": facts.authority.key
	}}).data
}

// Mounted whole, so that a new key reaches the members without a restart.
objects: Secret: (_shared): {
	apiVersion: "v1"
	type:       "Opaque"
	data: (kube.#Encoded & {text: {
		"ca.crt":             facts.authority.certificate
		"tls.crt":            facts.member.certificate
		"tls.key":            facts.member.key
		"superuser-password": facts.password
	}}).data
}
