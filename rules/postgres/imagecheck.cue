package postgres

import "list"

// A new image reaches the members once a Job has held it against the data; see internal/operator/cluster/imagecheck.

#ImageCheck: {
	// The pinned name, and the image that the members were last given.
	name!: string
	kept!: string

	// Those that they may have instead.
	passed: [...string]

	// True while there is a primary to ask.
	isDue!: bool
}

_isImagePending: [
	if facts.imageCheck != _|_ {_wantedImage != facts.imageCheck.kept && !list.Contains(facts.imageCheck.passed, _wantedImage)},
	false,
][0]

if _isImagePending if facts.imageCheck.isDue {
	// A quota admits no pod without resources, and those of a member may fit no node a further time.
	let little = {cpu: "500m", memory: "256Mi"}
	objects: Job: (_agentJob & {
		_step: {name: "image", component: "check", attempt: "image", image: _wantedImage, keep: 600}
		_own: _hardened & {resources: {requests: little, limits: little}}
		_container: {name: "check", command: [_paths.agent, "image", "--version=\(facts.version)", "--service=\(_serviceOf.primary)"]}
		_mounts: [_checkLoginMount]
		_volumes: [_checkLoginVolume]
	}).out
}
