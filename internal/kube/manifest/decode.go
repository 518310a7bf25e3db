package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/cli-runtime/pkg/resource"
	"sigs.k8s.io/yaml"
)

var (
	errNoManifest = errors.New("a document has neither a kind nor the apiVersion of a group")
	ourAPIVersion = regexp.MustCompile(`apiVersion["']?\s*:\s*["']?pgsteady\.io/`)
	separator     = regexp.MustCompile(`(?m)^---[ \t]*(#.*)?\r?$\n?`)
)

// ToJSON converts one YAML document, such as that in an annotation, under the limits of Read.
func ToJSON(text []byte) ([]byte, error) {
	var used usage
	if err := used.addAliases(text); err != nil {
		return nil, err
	}
	json, err := yaml.YAMLToJSON(text)
	return json, cmp.Or(withOurDepth(err), used.addDocument(json))
}

func (u *usage) readText(from source) ([]byte, error) {
	file, err := from.open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := u.readAll(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	return text, cmp.Or(err, u.addAliases(text))
}

// part is the text between two separators of a file.
type part struct {
	file string
	text []byte
	// line is that of its start.
	line int
}

func partsOf(file string, text []byte) (parts []part) {
	from, line := 0, 1
	for _, at := range append(separator.FindAllIndex(text, mostDocuments+1), []int{len(text), len(text)}) {
		parts = append(parts, part{file, text[from:at[0]], line})
		from, line = at[1], line+bytes.Count(text[from:at[1]], []byte("\n"))
	}
	return parts
}

func (r *reading) addPart(from part) error {
	documents, err := r.split(from.text)
	if err != nil && !isPastLimit(err) {
		// The decoder counts lines from the start of what it is given.
		_, again := new(usage).split(append(bytes.Repeat([]byte("\n"), from.line-1), from.text...))
		return cmp.Or(again, err)
	}
	texts := from.objects()
	for _, document := range documents {
		if err := r.addObjects(document, from.file, texts); err != nil {
			return err
		}
	}
	return err
}

// split returns as JSON each document that is not empty.
func (u *usage) split(text []byte) (documents [][]byte, err error) {
	decoder := utilyaml.NewYAMLOrJSONDecoder(bytes.NewReader(text), 4096)
	for {
		var document runtime.RawExtension
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err := cmp.Or(withOurDepth(err), u.addDocument(document.Raw)); err != nil {
			return nil, err
		}
		if len(document.Raw) > 0 {
			documents = append(documents, document.Raw)
		}
	}
}

func (r *reading) addObjects(document []byte, source string, texts func(identity) []fragment) error {
	builder := resource.NewLocalBuilder().Unstructured().Flatten().Stream(bytes.NewReader(document), "a document")
	err := builder.Do().Visit(func(info *resource.Info, err error) error {
		if err != nil {
			return err
		}
		object, ok := info.Object.(*unstructured.Unstructured)
		if !ok {
			return errors.New("it holds something that is no Kubernetes object")
		}
		id := identity{object.GetKind(), object.GetNamespace(), object.GetName()}
		r.found = append(r.found, Document{Source: source, Object: object, texts: func() []fragment { return texts(id) }})
		return nil
	})
	if err != nil && !looksLikeManifest(document) {
		return errNoManifest
	}
	return err
}

func looksLikeManifest(document []byte) bool {
	var head metav1.TypeMeta
	_ = json.Unmarshal(document, &head) // A list or a scalar has neither field.
	return head.Kind != "" || strings.Contains(head.APIVersion, "/")
}

// The decoders give up at a much greater depth, and would name that as the limit.
func withOurDepth(err error) error {
	if err != nil && strings.Contains(err.Error(), "exceeded max depth") {
		return errTooDeep
	}
	return err
}

// The reader quotes a whole document that it cannot place, and that may hold passwords.
var quotedDocument = regexp.MustCompile(`(?s)Object '(Kind|apiVersion)' is missing in '.*'`)

func withoutDocuments(err error) error {
	if !quotedDocument.MatchString(err.Error()) {
		return err
	}
	return errors.New(quotedDocument.ReplaceAllString(err.Error(), "Object '$1' is missing"))
}
