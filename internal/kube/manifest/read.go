// Package manifest reads resources from files, and treats them as the API server would.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"

	v1 "github.com/pgsteady/pgsteady/api/v1"
)

// Document is one object, and the file or kustomization that it came from.
type Document struct {
	Source string
	Object *unstructured.Unstructured

	// texts finds the YAML that it was made of.
	texts func() []fragment
}

// String names the object as it stands in its file.
func (d Document) String() string {
	return fmt.Sprintf("%s: %s %q", d.Source, d.Object.GetKind(), d.Object.GetName())
}

// Input is what kubectl's -f, -R and -k name.
type Input struct {
	// Files are files, directories, patterns, addresses and "-".
	Files          []string
	Recursive      bool
	Kustomizations []string
	Stdin          io.Reader
}

// Read is Input.Read for callers with no use for notes.
func Read(paths []string, stdin io.Reader) ([]Document, error) {
	documents, _, err := Input{Files: paths, Stdin: stdin}.Read()
	return documents, err
}

// Read reads the input with kubectl's own decoders, up to the limits. Lists become their items, and a kustomization
// among the files is built. Each note names something that was left out. Leaving out a folder with a resource of ours is an error.
func (in Input) Read() (documents []Document, notes []string, err error) {
	r := &reading{Input: in, used: map[string]bool{}}
	var sources []source
	var faults []error
	for _, path := range in.Files {
		found, err := r.sourcesOf(path)
		sources, faults = append(sources, found...), append(faults, err)
	}
	faults = append(faults, r.addKustomizations(sources)...)
	for _, source := range sources {
		if slices.ContainsFunc(faults, isPastLimit) {
			return nil, nil, utilerrors.NewAggregate(faults) // Every later file would get the blame too.
		}
		if err := r.addSource(source); err != nil {
			faults = append(faults, fmt.Errorf("error parsing %s: %w", source.name, withoutDocuments(err)))
		}
	}
	for _, folder := range r.leftOut {
		faults = append(faults, r.noteLeftOut(folder))
	}
	if err := utilerrors.NewAggregate(faults); err != nil {
		return nil, nil, err
	}
	return r.found, r.notes, nil
}

type reading struct {
	Input
	usage

	found   []Document
	notes   []string
	leftOut []leftOut
	// used has the real path of each file that has been read, and built that of each kustomization's directory.
	used  map[string]bool
	built []string
}

func (r *reading) note(name, why string) { r.notes = append(r.notes, name+" is skipped: "+why) }

func (r *reading) addSource(from source) error {
	if from.isFile {
		path := realPath(from.name)
		switch {
		case isKustomization(path), r.used[path] && from.isFound:
			return nil
		case r.used[path]:
			r.note(from.name, "it is named twice, or a kustomization of the input has it")
			return nil
		case from.isFound && r.isKustomized(path):
			r.note(from.name, "the kustomization of its folder does not list it")
			return nil
		}
		r.used[path] = true
	}
	text, err := r.readText(from)
	if err != nil {
		return err
	}
	if from.name == standardInput && len(bytes.TrimSpace(text)) == 0 {
		return errors.New("it is empty, so the command before this one may have failed")
	}
	for _, part := range partsOf(from.name, text) {
		err := r.addPart(part)
		// A repository has YAML for other programs too, such as Helm's values.
		if errors.Is(err, errNoManifest) && from.isFound {
			r.note(Place{from.name, part.line}.String(), "it has no kind, so it is no manifest")
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (r *reading) noteLeftOut(folder leftOut) error {
	files := slices.DeleteFunc(folder.files, func(file string) bool { return r.used[realPath(file)] })
	for _, file := range files {
		// Each has the whole limit, since none is kept.
		if text, _ := new(usage).readText(fileSource(file, true)); ourAPIVersion.Match(text) {
			return fmt.Errorf("%s would be skipped, and %s holds a resource of %s: %s", folder.name, file, v1.GroupVersion.Group, folder.why)
		}
	}
	if len(files) > 0 {
		r.note(folder.name, folder.why)
	}
	return nil
}
