package postgres

import (
	"strings"

	"pgsteady.io/rules/kube"
)

_customRoots: strings.Join(facts.custom.roots, "")

// What clients know a server by. The authority in use comes first, for those that read only one.
_serverAuthorities: [if facts.custom.served != _|_ {_customRoots + facts.authority.certificate}, facts.authority.certificate + _customRoots][0]

_superuser: {
	_name: string
	let connection = kube.#Connection & {login: {
		username: [if facts.superuser.alternate {"pgsteady_superuser"}, "postgres"][0]
		verify:    facts.superuser.verify
		mountPath: "\(kube.MountRoot)/\(_name)"
		password:  facts.password
		host:      "\(cluster.name)-rw.\(cluster.namespace).svc"
		port:      "5432"
		dbname:    "postgres"
		sslmode:   "require"
		ca:        _serverAuthorities
	}}
	apiVersion: "v1"
	type:       "Opaque"
	data: (kube.#Encoded & {text: connection.text}).data
}

objects: Secret: "\(cluster.name)-superuser": kube.Data & _superuser & {
	_name: "\(cluster.name)-superuser"
	if facts.superuser.rotation != "" {metadata: annotations: "pgsteady.io/rotation": facts.superuser.rotation}
}

if resource.spec.superuserAlias != _|_ let alias = resource.spec.superuserAlias {
	if alias.name =~ "^\(cluster.name)-(superuser|members(-ca|-backup)?|pooler-tls|upgrade.*)$" {
		refusals: "spec.superuserAlias.name": "another Secret of this cluster has that name"
	}
	if _ownsNames {objects: Secret: (alias.name): _superuser & {_name: alias.name, if alias.labels != _|_ {metadata: labels: alias.labels}}}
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

// A client's certificate is checked against ca.crt, which never holds an authority of the user's.
_certificates: {
	_own: _
	_more: [string]: string
	let served = [if facts.custom.served != _|_ {facts.custom.served}, _own][0]
	out: {
		apiVersion: "v1"
		type:       "Opaque"
		data: (kube.#Encoded & {text: _more & {
			"ca.crt":        facts.authority.certificate
			"tls.crt":       _own.certificate
			"tls.key":       _own.key
			"server-ca.crt": _serverAuthorities
			"server.crt":    served.certificate
			"server.key":    served.key
		}}).data
	}
}

// Mounted whole, so that a new key reaches the members without a restart.
objects: Secret: (_shared): (_certificates & {
	_own: facts.member
	let own = [if facts.superuser.alternate {facts.superuser.other}, facts.password][0]
	let alternate = [if facts.superuser.alternate {facts.password}, facts.superuser.other][0]
	_more: "superuser-password": own
	if alternate != "" {_more: "alternate-password": alternate}
	if facts.superuser.staged != "" {_more: logins: facts.superuser.staged}
	if _customRoots != "" {_more: "custom-ca.crt": _customRoots}
}).out

if facts.custom.changed != _|_ {
	objects: Secret: (_shared): metadata: annotations: "pgsteady.io/trust-changed": facts.custom.changed
}
