package postgres

import (
	"encoding/json"

	"pgsteady.io/rules/kube"
)

// The primary's agent archives and backs up. All that it needs is in a Secret that every member
// mounts from the first day, so that nothing here restarts one.

_agentConfig: {
	if facts.agentConfig.backups != "" {"backups.json": facts.agentConfig.backups}
	if facts.agentConfig.origin != "" {"origin.json": facts.agentConfig.origin}
	if facts.agentConfig.standby != "" {"standby.json": facts.agentConfig.standby}
	if facts.standbyLogin != _|_ {"standby-ca.crt": facts.standbyLogin.ca + _serverAuthorities}
}

if len(_agentConfig) > 0 {
	objects: Secret: "\(_shared)-backup": {
		apiVersion: "v1"
		type:       "Opaque"
		data: (kube.#Encoded & {text: _agentConfig}).data
	}
}

if facts.agentConfig.stamp != "" {objects: ConfigMap: (_shared): data: origin: facts.agentConfig.stamp}

// The agent writes that file only while the cluster holds the repository's lease. Without it, WAL waits.
_archiveCommand: [if resource.spec.backup != _|_ {"pgbackrest --config=/tmp/pgbackrest/archive.conf --stanza=pgsteady archive-push %p"}, "true"][0]

if resource.spec.backup != _|_ {
	// The most that the loss of every volume costs.
	parameters: archive_timeout: *"60s" | string

	if len(facts.backupRequests) > 0 {objects: ConfigMap: (_shared): data: backups: json.Marshal(facts.backupRequests)}

	if facts.stopped {objects: ConfigMap: (_shared): data: hibernated: "true"}

	if resource.spec.backup.serviceAccountAnnotations != _|_ {
		objects: ServiceAccount: (_shared): metadata: annotations: resource.spec.backup.serviceAccountAnnotations
	}
}

if facts.restoring {objects: ConfigMap: (_shared): data: restore: facts.restore}

// Azure's webhook gives an identity only to pods with this label.
_identityLabels: {}
_azureIdentity: "azure.workload.identity/use": "true"
if resource.spec.backup.repository.azure != _|_ if resource.spec.backup.repository.azure.secretName == _|_ {
	_identityLabels: _azureIdentity
}
for user in ["backup", "standby"] if resource.spec.source[user].repository.azure != _|_ {
	if resource.spec.source[user].repository.azure.secretName == _|_ {_identityLabels: _azureIdentity}
}
pod: metadata: labels: _identityLabels
