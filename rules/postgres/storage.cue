package postgres

import "pgsteady.io/rules/kube"

// See internal/operator/cluster/volumes.

#Claim: {size!: string | int, storageClassName?: string}

#Claims: {data!: #Claim, wal?: #Claim, digest?: string}

// The names of the volumes in a pod, with which those of their claims begin.
_volumeNames: {data: "pgsteady", wal: "pgsteady-wal"}

_declared: {data: resource.spec.storage, if resource.spec.storage.wal != _|_ {wal: resource.spec.storage.wal}}

// Without facts, as in a preview, all is as the spec says.
_newClaims: [if facts.newClaims != _|_ {facts.newClaims}, _declared][0]
_templateClaims: [if facts.claimTemplates != _|_ {facts.claimTemplates}, _declared][0]
_claims: [
	if facts.claims != _|_ {facts.claims},
	{for member in cluster.members for volume, claim in _declared {"\(_volumeNames[volume])-\(member)": claim}},
][0]
_walRoom: [
	if facts.walRoom != _|_ {facts.walRoom},
	if _declared.wal != _|_ {bytes: (kube.#Quantity & {text: _declared.wal.size}).value, isShared: false},
	{bytes: (kube.#Quantity & {text: _declared.data.size}).value, isShared: true},
][0]

_claimSpec: {
	storage: {size: _, ...}
	spec: {
		accessModes: ["ReadWriteOnce"]
		resources: requests: "storage": storage.size
		if storage.storageClassName != _|_ {storageClassName: storage.storageClassName}
	}
}

// A StatefulSet would mount anybody's claim of the right name, and never enlarges one. So the
// claims are rendered too, and its templates only serve while the operator is away.
for name, claim in _claims {
	objects: PersistentVolumeClaim: (name): kube.Data & {
		apiVersion: "v1"
		metadata: labels: cluster.selector
		spec: (_claimSpec & {storage: claim}).spec
	}
}

_claimTemplates: [
	for volume in ["data", "wal"] if _templateClaims[volume] != _|_ {
		kube.Data & {
			metadata: _marks & {name: _volumeNames[volume]}
			spec: (_claimSpec & {storage: _templateClaims[volume]}).spec
		}
	},
]

if facts.claimTemplates.digest != _|_ {
	objects: StatefulSet: (cluster.name): metadata: annotations: "pgsteady.io/layout": facts.claimTemplates.digest
}

// The agent keeps the WAL there if the directory exists.
_walMounts: [if _templateClaims.wal != _|_ {name: _volumeNames.wal, mountPath: "/pgsteady/wal"}]
