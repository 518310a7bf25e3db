package postgres

import "list"

_ordinals: [if facts.ordinals != _|_ {facts.ordinals}, list.Range(0, facts.replicas, 1)][0]

objects: StatefulSet: (cluster.name): {
	apiVersion: "apps/v1"
	spec: {
		replicas: [if facts.stopped {0}, facts.replicas][0]
		if facts.firstOrdinal > 0 {ordinals: start: facts.firstOrdinal}
		serviceName: _shared
		selector: matchLabels: cluster.selector

		// Kubernetes knows nothing of primaries, so it neither orders nor replaces members.
		podManagementPolicy: "Parallel"
		updateStrategy: type: "OnDelete"
		persistentVolumeClaimRetentionPolicy: {whenDeleted: "Retain", whenScaled: "Retain"}
		volumeClaimTemplates: _claimTemplates
		template:             _podTemplate
	}
}

objects: PodDisruptionBudget: (_shared): _budget & {spec: selector: matchLabels: cluster.selector}
