package postgres

import (
	"list"

	"pgsteady.io/rules/kube"
)

// Other rules read the two sides, never the result: CUE 0.17 can take that for a structural cycle.
_podTemplate: [
	if resource.spec.podTemplate != _|_ {(kube.#Merge & {base: pod, over: resource.spec.podTemplate}).out},
	pod,
][0]

_templateContainers: [if resource.spec.podTemplate.spec.containers != _|_ {resource.spec.podTemplate.spec.containers}, []][0]

// The CRD checks each list by itself. These clashes are between lists.
if resource.spec.podTemplate.spec != _|_ {
	let containers = list.Concat([[{name: _postgres.name, ports: _postgres.ports}], resource.spec.sidecars, _templateContainers])
	let listeners = {
		for container in containers if container.ports != _|_ for port in container.ports {
			"\(port.containerPort)/\(port.protocol)": (container.name): true
		}
	}
	for port, users in listeners if len(users) > 1 {
		let names = (kube.#SortedKeys & {of: users}).keys
		refusals: "spec.podTemplate.spec.containers[].ports[\(port)]": "is taken by both \(names[0]) and \(names[1])"
	}
	if resource.spec.podTemplate.spec.initContainers != _|_
	for init in resource.spec.podTemplate.spec.initContainers
	for container in containers if container.name == init.name {
		refusals: "spec.podTemplate.spec.initContainers[\(init.name)].name": "a container has the same name"
	}
}
