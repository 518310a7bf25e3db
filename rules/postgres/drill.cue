package postgres

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"

	"pgsteady.io/rules/kube"
)

// The Jobs that read the repository: that of a drill, and that of pgsteady backups.

_repositoryPod: _likeMembers & {
	restartPolicy: "Never"

	// The account is only for a cloud's identity.
	serviceAccountName:           _shared
	automountServiceAccountToken: false
	enableServiceLinks:           false
}

_jobMounts: [
	{name: "pgsteady-bin", mountPath: "/pgsteady/bin"},
	{name: "pgsteady-bin", mountPath: "/etc/passwd", subPath: "passwd", readOnly: true},
]
_keysMount: {name: "pgsteady-backup", mountPath: "/pgsteady/backup", readOnly: true}

// A drill has one volume, so the WAL that it replays needs room there.
_drillClaim: {
	if _newClaims.data.storageClassName != _|_ {storageClassName: _newClaims.data.storageClassName}
	size: [
		if _newClaims.wal != _|_ {"\(div((kube.#Quantity & {text: _newClaims.data.size}).value+(kube.#Quantity & {text: _newClaims.wal.size}).value, 1Mi))Mi"},
		_newClaims.data.size,
	][0]
}

if facts.drill != _|_ if resource.spec.backup.drill != _|_ {
	let wanted = resource.spec.backup.drill
	let marks = {labels: {"pgsteady.io/component": "drill", "pgsteady.io/attempt": facts.drill}}
	let scratch = {name: "pgsteady", mountPath: _paths.volume}
	let podSpec = _repositoryPod & {
		initContainers: [
			_hardened & _installs & {image: settings.agentImage},
			_hardened & {
				name:  "restore"
				image: _image
				command: [_paths.agent, "drill", "restore", "--data=\(_paths.data)"]
				volumeMounts: [for mount in _jobMounts {mount}, scratch, _keysMount, {name: "pgsteady-keys", mountPath: "/tmp"}]
			},
		]
		containers: [_hardened & {
			name:  "check"
			image: _image
			command: [_paths.agent, "drill", "check", "--data=\(_paths.data)"]

			// Kubernetes would expand $(NAME) in the user's text.
			args: [for arg in [
				if wanted.check != _|_ {"--database=\(wanted.check.database)"},
				if wanted.check != _|_ {"--query=\(wanted.check.query)"},
				if _parameters.shared_preload_libraries != _|_ {"--preload=\(_parameters.shared_preload_libraries)"},
			] {strings.Replace(arg, "$", "$$", -1)}]
			volumeMounts: [for mount in _jobMounts {mount}, scratch, {name: "pgsteady-tmp", mountPath: "/tmp"}, {name: "pgsteady-shm", mountPath: "/dev/shm"}]
		}]
		volumes: [
			for part in ["bin", "keys", "tmp"] {name: "pgsteady-\(part)", emptyDir: {}},
			{name: "pgsteady-shm", emptyDir: medium: "Memory"},
			{name: "pgsteady-backup", secret: {secretName: "\(_shared)-backup", defaultMode: 0o440}},

			// It goes with the pod.
			{name: "pgsteady", ephemeral: volumeClaimTemplate: spec: (_claimSpec & {storage: _drillClaim}).spec},
		]
	}

	// A Job's pod cannot change, so another pod is another Job.
	let digest = strings.SliceRunes(hex.Encode(sha256.Sum256(facts.drill+json.Marshal(podSpec))), 0, 4)
	objects: Job: "\(cluster.name)-drill-\(digest)": {
		apiVersion: "batch/v1"
		metadata:   marks
		spec: {
			activeDeadlineSeconds: 86400
			backoffLimit:          0

			// An eviction says nothing of the backups.
			podFailurePolicy: rules: [{action: "Ignore", onPodConditions: [{type: "DisruptionTarget", status: "True"}]}]
			template: {metadata: _marks & marks & {labels: _identityLabels}, spec: podSpec}
		}
	}
}

// Only the command creates these, and removes them again.
if facts.listing {
	let name = "\(cluster.name)-listing"
	let marks = {labels: "pgsteady.io/component": "listing"}
	objects: Secret: (name): {
		apiVersion: "v1"
		metadata:   marks
		data: (kube.#Encoded & {text: _agentConfig}).data
	}
	objects: Job: (name): {
		apiVersion: "batch/v1"
		metadata:   marks
		spec: {
			activeDeadlineSeconds:   3600
			ttlSecondsAfterFinished: 60
			backoffLimit:            0
			template: metadata: _marks & marks & {labels: _identityLabels}
			template: spec: _repositoryPod & {
				initContainers: [_hardened & _installs & {image: settings.agentImage}]
				containers: [_hardened & {
					"name": "list"
					image:  _image
					command: [_paths.agent, "repository", "list"]
					volumeMounts: [for mount in _jobMounts {mount}, _keysMount, {"name": "pgsteady-tmp", mountPath: "/tmp"}]
				}]
				volumes: [
					for part in ["bin", "tmp"] {"name": "pgsteady-\(part)", emptyDir: {}},
					{"name": "pgsteady-backup", secret: {secretName: name, defaultMode: 0o440}},
				]
			}
		}
	}
}
