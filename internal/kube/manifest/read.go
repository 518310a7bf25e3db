// Package manifest reads resources from files, and treats them as the API server would.
package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/cli-runtime/pkg/resource"
	"sigs.k8s.io/yaml"
)

// Document is one object, and the file that it came from.
type Document struct {
	Source string
	Object *unstructured.Unstructured
}

// String names the object as it stands in its file.
func (d Document) String() string {
	return fmt.Sprintf("%s: %s %q", d.Source, d.Object.GetKind(), d.Object.GetName())
}

// Read reads files, directories and "-" with kubectl's own decoders, up to the limits. Lists become their items.
func Read(paths []string, stdin io.Reader) ([]Document, error) {
	var input reading
	var faults []error
	for _, path := range paths {
		sources, err := sourcesOf(path, stdin)
		faults = append(faults, err)
		for _, source := range sources {
			err := input.add(source)
			if err == nil {
				continue
			}
			faults = append(faults, fmt.Errorf("error parsing %s: %w", source.name, withoutDocuments(err)))
			if errors.Is(err, errTooLarge) || errors.Is(err, errAliases) || errors.Is(err, errDocuments) {
				return nil, utilerrors.NewAggregate(faults) // Every later file would get the blame too.
			}
		}
	}
	if err := utilerrors.NewAggregate(faults); err != nil {
		return nil, err
	}
	if len(input.found) == 0 {
		return nil, errors.New("the input holds no object")
	}
	return input.found, nil
}

// ToJSON converts one YAML document, such as that in an annotation, under the limits of Read.
func ToJSON(text []byte) ([]byte, error) {
	var used usage
	if err := used.addAliases(text); err != nil {
		return nil, err
	}
	json, err := yaml.YAMLToJSON(text)
	return json, cmp.Or(withOurDepth(err), used.addDocument(json))
}

type reading struct {
	usage

	found []Document
}

func (r *reading) add(from source) error {
	file, err := from.open()
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := r.readAll(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	if err := cmp.Or(err, r.addAliases(text)); err != nil {
		return err
	}
	documents, err := r.split(text)
	for _, json := range documents {
		if err := r.addObjects(json, from.name); err != nil {
			return err
		}
	}
	return err
}

// split returns as JSON each document that is not empty.
func (r *reading) split(text []byte) (documents [][]byte, err error) {
	decoder := utilyaml.NewYAMLOrJSONDecoder(bytes.NewReader(text), 4096)
	for {
		var document runtime.RawExtension
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err := cmp.Or(withOurDepth(err), r.addDocument(document.Raw)); err != nil {
			return nil, err
		}
		if len(document.Raw) > 0 {
			documents = append(documents, document.Raw)
		}
	}
}

func (r *reading) addObjects(json []byte, source string) error {
	builder := resource.NewLocalBuilder().Unstructured().Flatten().Stream(bytes.NewReader(json), "a document")
	return builder.Do().Visit(func(info *resource.Info, err error) error {
		if err != nil {
			return err
		}
		object, ok := info.Object.(*unstructured.Unstructured)
		if !ok {
			return errors.New("it holds something that is no Kubernetes object")
		}
		r.found = append(r.found, Document{Source: source, Object: object})
		return nil
	})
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
