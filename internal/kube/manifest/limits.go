package manifest

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	yamltree "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// See docs/limits.md. The first three count all that one command reads.
const (
	mostInputMiB  = 64
	mostAliasMiB  = 8
	mostDocuments = 100_000
	mostLevels    = 128
	// The API server takes no larger request.
	mostResourceMiB = 3
)

var (
	errTooLarge  = fmt.Errorf("the input is larger than the limit of %d MiB", mostInputMiB)
	errAliases   = fmt.Errorf("YAML aliases expand to more than the limit of %d MiB", mostAliasMiB)
	errDocuments = fmt.Errorf("the input has more than the limit of %d documents", mostDocuments)
	errTooDeep   = fmt.Errorf("a document is nested deeper than the limit of %d levels", mostLevels)
)

// usage is how much of the limits an input has taken so far.
type usage struct{ bytes, aliased, documents int }

func isPastLimit(err error) bool {
	return errors.Is(err, errTooLarge) || errors.Is(err, errAliases) || errors.Is(err, errDocuments)
}

// add counts what a kustomization has read.
func (u *usage) add(other usage) error {
	if u.bytes += other.bytes; u.bytes > mostInputMiB<<20 {
		return errTooLarge
	}
	u.aliased += other.aliased
	return u.addAliases(nil)
}

func (u *usage) readAll(from io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(from, int64(mostInputMiB<<20-u.bytes+1)))
	if u.bytes += len(text); u.bytes > mostInputMiB<<20 {
		return nil, errTooLarge
	}
	return text, err
}

func (u *usage) addDocument(json []byte) error {
	if u.documents++; u.documents > mostDocuments {
		return errDocuments
	}
	if depthOf(json) > mostLevels {
		return errTooDeep
	}
	return nil
}

// addAliases measures without expanding. The decoder limits only the number of aliased values, and not
// their length. Faults of syntax are left for it to name.
func (u *usage) addAliases(text []byte) error {
	documents := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text)))
	for document, err := documents.Read(); err == nil; document, err = documents.Read() {
		var root yamltree.Node
		if bytes.ContainsRune(document, '&') && bytes.ContainsRune(document, '*') && yamltree.Unmarshal(document, &root) == nil {
			u.measure(&root, map[*yamltree.Node]int{})
		}
	}
	if u.aliased > mostAliasMiB<<20 {
		return errAliases
	}
	return nil
}

// measure returns the expanded size of a node. It stops past the limit, so that no sum overflows.
func (u *usage) measure(node *yamltree.Node, anchored map[*yamltree.Node]int) int {
	const punctuation = 2
	if u.aliased > mostAliasMiB<<20 {
		return 0
	}
	if node.Alias != nil {
		u.aliased += anchored[node.Alias]
		return anchored[node.Alias]
	}
	size := len(node.Value) + punctuation
	for _, child := range node.Content {
		size += u.measure(child, anchored)
	}
	if node.Anchor != "" {
		anchored[node] = size
	}
	return size
}

// depthOf counts the levels of valid JSON.
func depthOf(json []byte) (deepest int) {
	depth, inString := 0, false
	for at := 0; at < len(json); at++ {
		switch c := json[at]; {
		case c == '\\':
			at++
		case c == '"':
			inString = !inString
		case inString:
		case c == '{' || c == '[':
			depth++
			deepest = max(deepest, depth)
		case c == '}' || c == ']':
			depth--
		}
	}
	return deepest
}

func checkSize(resource *unstructured.Unstructured) error {
	text, err := resource.MarshalJSON()
	if len(text) > mostResourceMiB<<20 {
		return fmt.Errorf("it has %d bytes as JSON, and the API server's limit is %d MiB", len(text), mostResourceMiB)
	}
	return err
}
