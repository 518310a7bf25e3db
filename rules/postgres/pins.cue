package postgres

import (
	"encoding/json"

	"pgsteady.io/rules/kube"
)

_defaultImage: [
	if facts.image != _|_ {facts.image},
	if settings.images["\(facts.version)"] != _|_ {settings.images["\(facts.version)"]},
	"",
][0]

// Until an upgrade is through, spec.image is for the version to come.
_hasOwnImage: [if resource.spec.image != _|_ {_wantedVersion == facts.version || !facts.initialized}, false][0]
_imageName: [if _hasOwnImage {resource.spec.image}, _defaultImage][0]

// The pins keep the plain name, also for a cluster whose members run the extended image.
_wantedImage: [if !_hasOwnImage && !facts.listing if _extensions.extended {(_extended & {plain: _imageName}).out}, _imageName][0]
_memberImage: [if _isImagePending {facts.imageCheck.kept}, _wantedImage][0]

// A tag can move, so new pods name the digest that the members have run.
_image: [if facts.resolved != _|_ if facts.resolved.image == _memberImage {"\(_memberImage)@\(facts.resolved.digest)"}, _memberImage][0]

// Without a resource, as under cue vet, there is no version and nothing to refuse.
if facts.version != _|_ if _imageName == "" {
	refusals: "spec.image": "there is no default image for PostgreSQL \(facts.version), so set this field"
}

// Pins outlive the resource, as the data does: under another C library, indexes can be corrupt.
objects: ConfigMap: "\(cluster.name)-pins": kube.Data & {
	apiVersion: "v1"
	data:       _pins

	// A copy that a backup tool restored has another uid than this one; see internal/operator/cluster/pins/restored.go.
	if facts.initialized if facts.pinsUID != _|_ {metadata: annotations: "pgsteady.io/uid": facts.pinsUID}
}

// The copy restores that ConfigMap if it is deleted. Its keys are sorted, so that its text is stable.
objects: StatefulSet: (cluster.name): metadata: annotations: "pgsteady.io/pins": json.Marshal({
	for key in (kube.#SortedKeys & {of: _pins}).keys {(key): _pins[key]}
})

_pins: {
	version: "\(facts.version)"

	// An image that never held data, perhaps a misspelt one, binds nobody. Nor does one that has yet to pass its check.
	image: [if !facts.initialized {_defaultImage}, if _isImagePending {facts.imageCheck.name}, _imageName][0]
	if facts.initialized {initialized: "true"}
	if facts.initialized if _memberImage != image {runs: _memberImage}
	if _isImagePending {pendingImage: _wantedImage}
	if facts.resolved != _|_ {resolved: json.Marshal(facts.resolved)}

	// Volumes beyond this number were retired by a scale-down.
	if facts.members != _|_ {members: "\(facts.members)"}
	if facts.installation != _|_ {installation: facts.installation}
	if facts.standby != "" {standby: facts.standby}
	if facts.upgradedFrom != _|_ {upgradedFrom: "\(facts.upgradedFrom)"}
	if facts.source != _|_ if facts.initialized {source: facts.source}
	if facts.restore != _|_ {restore: facts.restore}
	if facts.update != _|_ {update: facts.update}
	if facts.layout != _|_ {layout: facts.layout}
	if facts.move != _|_ {move: facts.move}
	if facts.takeover != _|_ {takeover: facts.takeover.state}
	if facts.scope != _|_ {scope: facts.scope}
	if facts.onlineState != _|_ {online: facts.onlineState}
	extensions: _extensions.pinned

	// By these, pgsteady backups finds the repository once the resource has gone.
	if resource.spec.backup != _|_ {
		backup: json.Marshal({for field in ["repository", "serviceAccountAnnotations"] if resource.spec.backup[field] != _|_ {(field): resource.spec.backup[field]}})
	}
	if facts.upgrade != _|_ {upgrade: json.Marshal(facts.upgrade)}
}
