// Package database renders every object of a PostgresDatabase. The database itself is SQL.
package database

import "pgsteady.io/rules/kube"

// The resource. Its defaults repeat those of the CRD, for a preview without an API server.
resource: #PostgresDatabase

#PostgresDatabase: {
	apiVersion!: "pgsteady.io/v1"
	kind!:       "PostgresDatabase"
	metadata:    kube.#Metadata
	spec: {
		server: kube.#Server
		name?:  string
		kube.#DatabaseSettings
	}
	status?: {...}
}

let subject = {#kind: "PostgresDatabase", #name: resource.metadata.name, ...}

// Every object of the database, by kind and name.
objects: [Kind=string]: [Name=string]: {
	apiVersion!: string
	kind:        Kind
	metadata: kube.#Marks & subject & {name: Name, namespace: resource.metadata.namespace}
}

if resource.spec.deletionPolicy == "Delete" let witness = (kube.#Witness & subject) {
	objects: ConfigMap: (witness.name): {witness.object, ...}
}

// Reasons to render nothing, by the path of the field at fault.
refusals: [string]: string

// What the operator applies, and what the preview prints.
output: (kube.#Output & {#objects: objects, #refusals: refusals}).out

// Otherwise the cue command passes over a misspelt field.
output: _checked: #PostgresDatabase & resource
