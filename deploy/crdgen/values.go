package main

import (
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// A quantity such as 1e-999999999 would occupy whoever parses it for a very long time.
const anyExponent, smallExponent = `[eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))`, `[eE](\+|-)?[0-9]{1,2}`

// amendValue says which values a field takes, and leaves one check for each mistake: the API server
// reports every check that fails, and only a rule has words of its own.
func amendValue(path string, node *schema) {
	node.Pattern = strings.Replace(node.Pattern, anyExponent, smallExponent, 1)
	isQuantity := node.XIntOrString && strings.Contains(node.Pattern, smallExponent)
	if node.XIntOrString {
		node.AnyOf = nil
	}
	switch {
	case strings.HasSuffix(path, ".parameters{}"):
		scalar(node)
		node.Pattern, node.MaxLength = `^[^\x00-\x08\x0a-\x1f\x7f]*$`, new(int64(8192))
	case isQuantity && len(node.XValidations) > 0:
		node.Pattern = ""
	case isQuantity && strings.HasPrefix(path, ".spec."):
		// A pod takes any number, such as cpu: 0.5.
		scalar(node)
		node.Not = &schema{Enum: []apiextensionsv1.JSON{{Raw: []byte("true")}, {Raw: []byte("false")}}}
	case node.Type == "integer" && node.Minimum != nil && node.Maximum != nil:
		node.Format = ""
	}
}

// scalar admits strings, numbers and booleans. A structural schema cannot list types, so maps and
// lists are given bounds that none can meet. No rule can read such a field.
func scalar(node *schema) {
	node.XIntOrString, node.XPreserveUnknownFields = false, new(true)
	node.MinProperties, node.MaxProperties = new(int64(1)), new(int64(0))
	node.MinItems, node.MaxItems = new(int64(1)), new(int64(0))
}
