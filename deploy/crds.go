// Package deploy holds the manifests that install pgsteady.
package deploy

import "embed"

// CRDs are the generated definitions, as crds/*.yaml.
//
//go:embed crds/*.yaml
var CRDs embed.FS

// Predecessors are definitions of the other operators' kinds that pgsteady translates, as predecessors/*.yaml.
//
//go:embed predecessors/*.yaml
var Predecessors embed.FS

// ImageContents lists the extensions and libraries of each database image, as JSON by a tag such as 17 or 17-extended.
//
//go:embed images/contents.json
var ImageContents []byte

// ImageLocales are the locales that every database image has, with white space between them.
//
//go:embed images/locales.txt
var ImageLocales string
