package postgres

// The takeover of another operator's cluster; see internal/operator/cluster/takeover.

#Takeover: {
	state!: string
	order?: string
	phase!: "Following" | "Releasing" | "Stopping" | "Switching" | "Switched" | "Done"

	// These find the old cluster's pods, and its primary.
	selector?: [string]:        string
	primarySelector?: [string]: string
}

// Until then the aliases, and the Secrets of the superuser and the roles, are the old cluster's.
_ownsNames: [if facts.takeover != _|_ {facts.takeover.phase == "Switched" || facts.takeover.phase == "Done"}, true][0]

_takeoverHost: "\(cluster.name)-source"

if resource.spec.source.takeover != _|_ if resource.spec.source.takeover.zalando == cluster.name {
	refusals: "spec.source.takeover.zalando": "is this resource's own name, and so would be that of both StatefulSets; rename this one"
}

if facts.takeover != _|_ let takeover = facts.takeover {
	if takeover.phase != "Done" && resource.spec.source.takeover == _|_ {
		refusals: "spec.source.takeover": "keep this field until the cutover has been, and the old resource is removed; to give up, delete this resource"
	}
	if takeover.order != _|_ {objects: ConfigMap: (_shared): data: "takeover": takeover.order}

	if facts.standby == "Following" {
		// No slot outlasts the connection, so deleting this cluster leaves the old one as it was.
		patroni: postgresql: parameters: wal_receiver_create_temp_slot: "on"
		if takeover.primarySelector != _|_ {
			objects: Service: (_takeoverHost): {
				apiVersion: "v1"
				spec: {publishNotReadyAddresses: true, selector: takeover.primarySelector, ports: [_postgresPort]}
			}
		}
	}

	if takeover.selector != _|_ if resource.spec.podTemplate.metadata.labels != _|_ let labels = resource.spec.podTemplate.metadata.labels {
		if len([for key, value in takeover.selector if labels[key] != _|_ if labels[key] == value {key}]) == len(takeover.selector) {
			refusals: "spec.podTemplate.metadata.labels": "are those by which the old operator finds pods to delete; leave one out until its resource is removed"
		}
	}
}
