package postgres

_postgresPort: {name: "postgres", port: 5432, targetPort: 5432, protocol: "TCP"}

for role, suffix in {primary: "rw", replica: "ro"} {
	let wanted = resource.spec.services[role]
	objects: Service: "\(cluster.name)-\(suffix)": {
		apiVersion: "v1"
		if wanted.annotations != _|_ {metadata: annotations: wanted.annotations}
		spec: {
			type: wanted.type
			selector: cluster.selector & {"pgsteady.io/role": role}
			ports: [_postgresPort]
			if wanted.loadBalancerSourceRanges != _|_ {loadBalancerSourceRanges: wanted.loadBalancerSourceRanges}
		}
	}
}

objects: Service: (_shared): {
	apiVersion: "v1"
	spec: {
		clusterIP:                "None"
		publishNotReadyAddresses: true
		selector:                 cluster.selector
		ports: [_postgresPort]
	}
}
