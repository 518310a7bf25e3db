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

// ImageContents lists the extensions, libraries and locales of each database image, as JSON by major version.
//
//go:embed images/contents.json
var ImageContents []byte
