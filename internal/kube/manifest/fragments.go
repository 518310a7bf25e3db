package manifest

import (
	"cmp"
	"strings"
	"sync"

	yamltree "go.yaml.in/yaml/v3"
)

type identity struct{ kind, namespace, name string }

// fragment is the YAML of an object, or of a patch to one. It is parsed only to find lines.
type fragment struct {
	identity

	file string
	node *yamltree.Node
	// offset makes a line of the file from that of a node.
	offset int
	// at is the path of the node in its object. Only an operation of a JSON patch has one.
	at []string
	// isInline is true for a patch inside a kustomization, whose target says what it is for.
	isInline bool
}

// objects returns a way to find the text of an object in a part.
func (p part) objects() func(identity) []fragment {
	index := sync.OnceValue(func() map[identity][]fragment {
		byIdentity := map[identity][]fragment{}
		for _, f := range p.fragments() {
			byIdentity[f.identity] = append(byIdentity[f.identity], f)
		}
		return byIdentity
	})
	return func(id identity) []fragment { return index()[id] }
}

// root is nil for a part that is no single YAML document, such as a stream of JSON.
func (p part) root() *yamltree.Node {
	var document yamltree.Node
	if yamltree.Unmarshal(p.text, &document) != nil || len(document.Content) == 0 {
		return nil
	}
	return document.Content[0]
}

func (p part) fragments() (found []fragment) {
	nodes := []*yamltree.Node{p.root()}
	if _, items := child(nodes[0], "items"); items != nil {
		nodes = items.Content
	} else if nodes[0] != nil && nodes[0].Kind == yamltree.SequenceNode {
		nodes = nodes[0].Content
	}
	for _, node := range nodes {
		_, metadata := child(node, "metadata")
		f := fragment{identity{textOf(node, "kind"), textOf(metadata, "namespace"), textOf(metadata, "name")}, p.file, node, p.line - 1, nil, false}
		if pointer := textOf(node, "path"); textOf(node, "op") != "" {
			for segment := range strings.SplitSeq(strings.TrimPrefix(pointer, "/"), "/") {
				f.at = append(f.at, strings.NewReplacer("~1", "/", "~0", "~").Replace(segment))
			}
			_, f.node = child(node, "value")
		}
		if f.node != nil && (f.kind != "" || f.at != nil) {
			found = append(found, f)
		}
	}
	return found
}

// inlinePatches are those that a kustomization has as literal blocks.
func (p part) inlinePatches() (found []fragment) {
	_, patches := child(p.root(), "patches")
	for _, entry := range cmp.Or(patches, &yamltree.Node{}).Content {
		if _, text := child(entry, "patch"); text != nil && text.Style == yamltree.LiteralStyle {
			for _, f := range (part{p.file, []byte(text.Value), p.line + text.Line}).fragments() {
				f.isInline = true
				found = append(found, f)
			}
		}
	}
	return found
}

// child finds a key of a mapping, also behind an alias or a merge key. Of two, the last counts.
func child(node *yamltree.Node, name string) (key, value *yamltree.Node) {
	if node = resolved(node); node == nil || node.Kind != yamltree.MappingNode {
		return nil, nil
	}
	var merged []*yamltree.Node
	for i := len(node.Content) - 2; i >= 0; i -= 2 {
		switch key, value := node.Content[i], resolved(node.Content[i+1]); {
		case key.Value == name:
			return key, value
		case key.Tag == "!!merge" && value.Kind == yamltree.SequenceNode:
			merged = append(merged, value.Content...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		}
	}
	for _, other := range merged {
		if key, value := child(other, name); key != nil {
			return key, value
		}
	}
	return nil, nil
}

func resolved(node *yamltree.Node) *yamltree.Node {
	if node != nil && node.Alias != nil {
		return node.Alias
	}
	return node
}

func textOf(node *yamltree.Node, name string) string {
	_, value := child(node, name)
	return cmp.Or(value, &yamltree.Node{}).Value
}
