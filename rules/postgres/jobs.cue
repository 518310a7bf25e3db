package postgres

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"

	"pgsteady.io/rules/kube"
)

// What the Jobs share that run the agent in another image than the members'.

// A Job must run where members may, and as their user.
_likeMembers: (kube.#Merge & {
	let shared = ["securityContext", "tolerations", "nodeSelector", "imagePullSecrets", "priorityClassName", "runtimeClassName"]
	base: {for field in shared if pod.spec[field] != _|_ {(field): pod.spec[field]}}
	over: {for field in shared if resource.spec.podTemplate.spec[field] != _|_ {(field): resource.spec.podTemplate.spec[field]}}
}).out

_checkLoginMount: {name: "pgsteady-secrets", mountPath: _paths.secrets, readOnly: true}
_checkLoginVolume: {name: "pgsteady-secrets", secret: {secretName: "\(cluster.name)-check-tls", defaultMode: 0o440}}

if facts.checkLogin != _|_ {
	objects: Secret: (_checkLoginVolume.secret.secretName): {
		apiVersion: "v1"
		type:       "Opaque"
		data: (kube.#Encoded & {text: {
			"tls.crt":       facts.checkLogin.certificate
			"tls.key":       facts.checkLogin.key
			"ca.crt":        facts.authority.certificate
			"server-ca.crt": _serverAuthorities
		}}).data
	}
}

_agentJob: {
	_step: {name: string, component: string, attempt: string, image: string, keep: int}
	_own: {...}
	_container: {name: string, command: [...string], args?: [...string]}
	_earlier: [...]
	_mounts: [...]
	_volumes: [...]
	_placement: {...}

	let marks = {labels: {"pgsteady.io/component": _step.component, "pgsteady.io/attempt": _step.attempt}}
	let podSpec = _likeMembers & _placement & {
		restartPolicy:                "Never"
		automountServiceAccountToken: false
		enableServiceLinks:           false
		initContainers: [_own & _installs & {image: settings.agentImage}, for container in _earlier {container}]
		containers: [_own & {
			_container
			image: _step.image
			volumeMounts: [
				{name: "pgsteady-bin", mountPath: "/pgsteady/bin"},
				for mount in _mounts {mount},
				{name: "pgsteady-tmp", mountPath: "/tmp"},
				{name: "pgsteady-shm", mountPath: "/dev/shm"},
				{name: "pgsteady-bin", mountPath: "/etc/passwd", subPath: "passwd", readOnly: true},
			]
		}]
		volumes: [
			for part in ["bin", "tmp"] {name: "pgsteady-\(part)", emptyDir: {}},
			{name: "pgsteady-shm", emptyDir: medium: "Memory"},
			for volume in _volumes {volume},
		]
	}

	// A Job's pod cannot change, so another pod is another Job.
	let digest = strings.SliceRunes(hex.Encode(sha256.Sum256(_step.attempt+json.Marshal(podSpec))), 0, 4)
	out: "\(cluster.name)-\(_step.name)-\(digest)": {
		apiVersion: "batch/v1"
		metadata: marks & {annotations: "pgsteady.io/image": _step.image}
		spec: {
			// Once it has gone, it is made again.
			ttlSecondsAfterFinished: _step.keep
			backoffLimit:            3
			podFailurePolicy: rules: [{action: "FailJob", onExitCodes: {containerName: _container.name, operator: "In", values: [3]}}]
			template: {metadata: _marks & marks, spec: podSpec}
		}
	}
}
