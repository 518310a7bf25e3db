package postgres

// New pods disconnect their clients, so nothing here depends on the members' pod.

// Extra rules can add fields to each pooler's pod here.
poolerPod: {...}

_poolerPodOf: {
	_name: string
	_role: string
	_labels: [string]: string
	_wanted: _

	let own = _hardened & {if _wanted.resources != _|_ {resources: _wanted.resources}}
	out: poolerPod & {
		metadata: _marks & {labels: _labels}
		spec: {
			automountServiceAccountToken: false
			enableServiceLinks:           false

			// The agent gives clients half of that to leave.
			terminationGracePeriodSeconds: *60 | int
			securityContext:               _podSecurity
			affinity: (_apart & {_of: _labels}).out
			initContainers: [own & _installs & {image: settings.agentImage}]
			containers: [own & {
				name: "pgbouncer"
				image: [
					if _wanted.image != _|_ {_wanted.image},
					if settings.images["\(facts.version)"] != _|_ {settings.images["\(facts.version)"]},

					// Without the digest, since learning that must not replace a pooler's pods.
					_imageName,
				][0]
				command: [_paths.agent, "pooler", "--role=\(_role)", "--service=\(_serviceOf[_role])"]
				ports: [
					{name: "postgres", containerPort: 5432, protocol: "TCP"},
					{name: "control", containerPort: 8008, protocol: "TCP"},
					{name: "pgsteady", containerPort: 8009, protocol: "TCP"},
				]
				readinessProbe: {httpGet: {path: "/readyz", port: 8009}, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 3}
				livenessProbe: {httpGet: {path: "/livez", port: 8009}, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 6}
				volumeMounts: [
					{name: "pgsteady-bin", mountPath: "/pgsteady/bin", readOnly: true},
					{name: "pgsteady-config", mountPath: _paths.config, readOnly: true},
					{name: "pgsteady-secrets", mountPath: _paths.secrets, readOnly: true},
					{name: "pgsteady-tmp", mountPath: "/tmp"},
				]
			}]
			volumes: [
				{name: "pgsteady-bin", emptyDir: {}},
				{name: "pgsteady-config", configMap: name: _name},
				{name: "pgsteady-secrets", secret: {secretName: _poolerSecret, defaultMode: 0o440}},
				{name: "pgsteady-tmp", emptyDir: {}},
			]
		}
	}
}
