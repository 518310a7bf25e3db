package role

import "pgsteady.io/rules/kube"

// What an application logs in with. Extra rules can use it too.
login: {
	username: [if facts.username != _|_ {facts.username}, if resource.spec.name != _|_ {resource.spec.name}, resource.metadata.name][0]
	password: facts.password
	host:     facts.endpoint.host
	port:     facts.endpoint.port
	sslmode:  facts.endpoint.sslmode
	ca:       facts.endpoint.ca
	verify:   facts.endpoint.verify
	mountPath: [if _wanted.mountPath != _|_ {_wanted.mountPath}, "\(kube.MountRoot)/\(_wanted.name)"][0]
	if facts.endpoint.pooler != _|_ {pooler: facts.endpoint.pooler}
	dbname: [if resource.spec.access != _|_ for access in resource.spec.access {access.database}, facts.endpoint.database][0]
}

_wanted: {
	name: *resource.metadata.name | string
	labels: {}
	annotations: {}
	templates: {}
	if resource.spec.secret != _|_ for key, value in resource.spec.secret {(key): value}
}

if resource.spec.login {
	objects: Secret: (_wanted.name): kube.Data & {
		apiVersion: "v1"
		metadata: {
			for field in ["labels", "annotations"] {
				(field): {for key, value in _wanted[field] if key !~ kube.OwnKeys {(key): value}}
			}
		}
		if facts.cluster != _|_ {metadata: labels: "pgsteady.io/cluster": facts.cluster}
		if facts.rotation != _|_ {metadata: annotations: "pgsteady.io/rotation": facts.rotation}
		type: "Opaque"
		if _wanted.passwordKey != _|_ {metadata: annotations: "pgsteady.io/password-key": _wanted.passwordKey}
		let encoded = kube.#Encoded & {text: {
			for key, value in _keys if _wanted.templates[key] == _|_ {(key): value}
			for key, template in _templates {(key): template.out}
		}}
		data: {
			for key, ours in encoded.data
			let value = [if facts.kept[key] != _|_ {facts.kept[key]}, ours][0]
			if value != null {(key): value}
		}
	}
}

// The keys beside the templates, and those of them that no template may replace.
_keys: {
	if _wanted.passwordKey != _|_ {(_wanted.passwordKey): login.password}
	if _wanted.passwordKey == _|_ let given = login {(kube.#Connection & {login: given}).text}
}
_fixedKeys: [if _wanted.passwordKey != _|_ {[_wanted.passwordKey]}, ["username", "password"]][0]

for field in ["labels", "annotations"] for key, _ in _wanted[field] if key =~ kube.OwnKeys {
	refusals: "spec.secret.\(field).\(key)": "is set by pgsteady"
}

if resource.spec.password.secretKeyRef != _|_ if resource.spec.password.secretKeyRef.name == _wanted.name {
	refusals: "spec.password.secretKeyRef.name": "is the Secret that this role writes; set spec.secret.name to another"
}
