package postgres

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strconv"
	"strings"

	"pgsteady.io/rules/kube"
)

// The two Jobs of a major upgrade; see internal/operator/cluster/upgrade.

_wantedVersion: strconv.Atoi("\(resource.spec.version)")

if facts.rehearsal != _|_ {
	let secret = "\(cluster.name)-check-tls"
	let target = [
		if resource.spec.image != _|_ {resource.spec.image},
		if settings.images["\(_wantedVersion)"] != _|_ if _extensions.inUse {(_extended & {plain: settings.images["\(_wantedVersion)"]}).out},
		if settings.images["\(_wantedVersion)"] != _|_ {settings.images["\(_wantedVersion)"]},
		"",
	][0]
	if target == "" {refusals: "spec.image": "there is no default image for PostgreSQL \(_wantedVersion), so set this field"}

	objects: Secret: (secret): {
		apiVersion: "v1"
		type:       "Opaque"
		data: (kube.#Encoded & {text: {
			"tls.crt":       facts.rehearsal.login.certificate
			"tls.key":       facts.rehearsal.login.key
			"ca.crt":        facts.authority.certificate
			"server-ca.crt": _serverAuthorities
		}}).data
	}
	objects: Job: (_upgradeJob & {
		_step: {name: "check", component: "check", attempt: facts.rehearsal.attempt, image: target, version: _wantedVersion, keep: 600}

		// Kubernetes would expand $(NAME) in the settings.
		_args: ["check", "--service=\(_serviceOf.primary)", "--settings=\(strings.Replace(_proposedText, "$", "$$", -1))"]
		_mount: {name: "pgsteady-secrets", mountPath: _paths.secrets, readOnly: true}
		_volume: {name: "pgsteady-secrets", "secret": {secretName: secret, defaultMode: 0o440}}

		// The second Job has to run on the primary's node. If no Job fits there, that shows before anything stops.
		_beside: cluster.selector & {"pgsteady.io/role": "primary"}
	}).out
}

_halting: [if facts.upgrade != _|_ {facts.upgrade.refusal == _|_}, false][0]

// Agents of this version or an older one stop PostgreSQL, and start it no more.
if _halting {objects: ConfigMap: (_shared): data: retired: "\(facts.version)"}
if !_halting if facts.upgradedFrom != _|_ {objects: ConfigMap: (_shared): data: retired: "\(facts.upgradedFrom)"}

if _halting if facts.upgrade.member != _|_ {
	objects: Job: (_upgradeJob & {
		_step: {name: "apply", component: "upgrade", attempt: facts.upgrade.attempt, image: facts.upgrade.image, version: facts.upgrade.version, keep: 60}
		_args: ["apply", "--volume=\(_paths.volume)"]
		_mount: {name: "pgsteady", mountPath: _paths.volume}
		_volume: {name: "pgsteady", persistentVolumeClaim: claimName: "pgsteady-\(facts.upgrade.member)"}

		// The member's pod has the volume too.
		_beside: "statefulset.kubernetes.io/pod-name": facts.upgrade.member
	}).out
}

// A Job must run where members may, and as their user.
_likeMembers: (kube.#Merge & {
	let shared = ["securityContext", "tolerations", "nodeSelector", "imagePullSecrets", "priorityClassName", "runtimeClassName"]
	base: {for field in shared if pod.spec[field] != _|_ {(field): pod.spec[field]}}
	over: {for field in shared if resource.spec.podTemplate.spec[field] != _|_ {(field): resource.spec.podTemplate.spec[field]}}
}).out

_upgradeJob: {
	_step: {name: string, component: string, attempt: string, image: string, version: int, keep: int}
	_args: [...string]
	_mount:  _
	_volume: _
	_beside: [string]: string

	let marks = {labels: {"pgsteady.io/component": _step.component, "pgsteady.io/attempt": _step.attempt}}
	let mounts = [{name: "pgsteady-bin", mountPath: "/pgsteady/bin"}, {name: "pgsteady-old", mountPath: "/pgsteady/old"}]
	let podSpec = _likeMembers & {
		affinity: podAffinity: requiredDuringSchedulingIgnoredDuringExecution: [{
			topologyKey: "kubernetes.io/hostname"
			labelSelector: matchLabels: _beside
		}]
		restartPolicy:                "Never"
		automountServiceAccountToken: false
		enableServiceLinks:           false
		initContainers: [
			_hardened & _installs & {image: settings.agentImage},
			_hardened & {name: "old-programs", image: _image, command: [_paths.agent, "upgrade", "export"], volumeMounts: mounts},
		]
		containers: [_hardened & {
			name:  "upgrade"
			image: _step.image
			command: [_paths.agent, "upgrade", "--from=\(facts.version)", "--to=\(_step.version)"]
			args: _args
			volumeMounts: [
				for mount in mounts {mount},
				_mount,
				{name: "pgsteady-tmp", mountPath: "/tmp"},
				{name: "pgsteady-shm", mountPath: "/dev/shm"},
				{name: "pgsteady-bin", mountPath: "/etc/passwd", subPath: "passwd", readOnly: true},
			]
		}]
		volumes: [
			for part in ["bin", "old", "tmp"] {name: "pgsteady-\(part)", emptyDir: {}},
			{name: "pgsteady-shm", emptyDir: medium: "Memory"},
			_volume,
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
			podFailurePolicy: rules: [{action: "FailJob", onExitCodes: {containerName: "upgrade", operator: "In", values: [3]}}]
			template: {metadata: _marks & marks, spec: podSpec}
		}
	}
}
