package role

import "pgsteady.io/rules/kube"

let subject = {#kind: "PostgresRole", #name: resource.metadata.name, ...}

// Every object of the role, by kind and name.
objects: [Kind=string]: [Name=string]: {
	apiVersion!: string
	kind:        Kind
	metadata: kube.#Marks & subject & {name: Name, namespace: resource.metadata.namespace}
}

// A cluster's own role has no finalizer, unless it asks for Delete.
_hasFinalizer: [if resource.spec.deletionPolicy != _|_ {resource.spec.deletionPolicy == "Delete"}, facts.cluster == _|_][0]

if _hasFinalizer let witness = (kube.#Witness & subject) {
	objects: ConfigMap: (witness.name): {witness.object, ...}
}

// Reasons to render nothing, by the path of the field at fault.
refusals: [string]: string

// What the operator applies, and what the preview prints.
output: (kube.#Output & {#objects: objects, #refusals: refusals}).out
