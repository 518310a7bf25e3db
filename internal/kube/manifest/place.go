package manifest

import (
	"fmt"
	"slices"
	"strconv"

	yamltree "go.yaml.in/yaml/v3"

	"github.com/pgsteady/pgsteady/internal/kube"
)

// Place is where something stands in the input.
type Place struct {
	File string `json:"file,omitempty"`
	// Line is zero if it is not known.
	Line int `json:"line,omitempty"`
}

// String has the form that editors and CI systems make a link of.
func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Place finds a field, or else the nearest thing around it that is there. Of the files that went into a
// kustomization's object, it takes the last one that has the field's value.
func (d Document) Place(field string) Place {
	path, value, isWhole := follow(d.Object.Object, field)
	place, best := Place{File: d.Source}, -1
	for _, f := range d.fragments() {
		if len(f.at) > len(path) || !slices.Equal(f.at, path[:len(f.at)]) {
			continue
		}
		line, node, depth := descend(f.node, path[len(f.at):])
		score := 2 * (len(f.at) + depth)
		if isWhole && score == 2*len(path) && node.Value == fmt.Sprint(value) {
			score++
		}
		// What no file has is best looked for in the resource itself, which comes before its patches.
		if score > best || score == best && score >= 2*len(path) && isWhole && field != "" {
			place, best = Place{f.file, f.offset + line}, score
		}
	}
	return place
}

func (d Document) fragments() []fragment {
	if d.texts == nil {
		return nil
	}
	return d.texts()
}

// descend returns the deepest node on a path, and the line of its key.
func descend(node *yamltree.Node, path []string) (line int, _ *yamltree.Node, depth int) {
	line = node.Line
	for _, step := range path {
		key, value := child(node, step)
		if at, err := strconv.Atoi(step); err == nil && node.Kind == yamltree.SequenceNode && at < len(node.Content) {
			key, value = node.Content[at], resolved(node.Content[at])
		}
		if key == nil {
			break
		}
		line, node, depth = key.Line, value, depth+1
	}
	return line, node, depth
}

// RepeatedKeys finds the keys that stand twice in one mapping. kubectl would drop the first without a word.
func (d Document) RepeatedKeys() (found kube.Mistakes) {
	var visit func(f fragment, field string, node *yamltree.Node)
	visit = func(f fragment, field string, node *yamltree.Node) {
		first := map[string]int{}
		for i, item := range node.Content {
			if node.Kind == yamltree.SequenceNode {
				visit(f, fmt.Sprintf("%s[%d]", field, i), item)
			} else if i%2 == 0 {
				if line, isRepeated := first[item.Value]; isRepeated && item.Tag != "!!merge" {
					found.Add((field + "." + item.Value)[1:], "stands in line %d too, which this one would replace; keep one of them", line)
				}
				first[item.Value] = f.offset + item.Line
				visit(f, field+"."+item.Value, node.Content[i+1])
			}
		}
	}
	for _, f := range d.fragments() {
		if f.kind != "" {
			visit(f, "", f.node)
		}
	}
	return found
}
