package manifest

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

func isKustomization(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// realPath is the same for all names of a file.
func realPath(path string) string {
	absolute, _ := filepath.Abs(path)
	resolved, _ := filepath.EvalSymlinks(absolute)
	return cmp.Or(resolved, absolute, path)
}

// isKustomized is true for a file in or below the folder of a kustomization.
func (r *reading) isKustomized(path string) bool {
	return slices.ContainsFunc(r.built, func(dir string) bool { return strings.HasPrefix(path, dir+string(filepath.Separator)) })
}

// isNamed is true for the folder of a kustomization that the user has named, and not only found below another.
func (r *reading) isNamed(dir string) bool {
	return slices.ContainsFunc(slices.Concat(r.Kustomizations, r.Files), func(path string) bool {
		return realPath(path) == realPath(dir) || isKustomization(path) && realPath(filepath.Dir(path)) == realPath(dir)
	})
}

// addKustomizations builds those of -k, and those among the files. One that was only found, and that
// another uses, is taken for a base or a component.
func (r *reading) addKustomizations(sources []source) (faults []error) {
	dirs := slices.Clone(r.Kustomizations)
	for _, source := range sources {
		if source.isFile && isKustomization(source.name) {
			dirs = append(dirs, filepath.Dir(source.name))
		}
	}
	var builds []*build
	usedByOthers := map[string]bool{}
	for _, dir := range dirs {
		if slices.Contains(r.built, realPath(dir)) {
			continue
		}
		b := runBuild(dir)
		builds, r.built = append(builds, b), append(r.built, realPath(dir))
		for _, file := range b.files {
			r.used[file.path] = true
			if base := filepath.Dir(file.path); isKustomization(file.path) && base != realPath(dir) {
				usedByOthers[base] = true
			}
		}
	}
	for _, b := range builds {
		switch isFound := !r.isNamed(b.dir); {
		// In a cycle each is used by another, and all have failed.
		case isFound && usedByOthers[realPath(b.dir)] && !b.failsWith("cycle detected"):
			r.note(b.dir, "another kustomization builds on it; if it is also applied by itself, name it with -k")
		case isFound && b.failsWith("--enable-helm") && !slices.ContainsFunc(b.files, func(file inputFile) bool { return ourAPIVersion.Match(file.text) }):
			r.note(b.dir, "it renders a Helm chart; pipe kustomize build --enable-helm into -f -")
		default:
			if err := r.addBuild(b); err != nil {
				faults = append(faults, fmt.Errorf("building the kustomization %s: %w", b.dir, err))
			}
		}
	}
	return faults
}

// build is one run of kustomize. As its file system, it sees every file that goes into the result.
type build struct {
	filesys.FileSystem

	dir    string
	usage  usage
	files  []inputFile
	result resmap.ResMap
	// pastLimit is kept apart, since kustomize takes a file that it cannot read for a folder.
	err, pastLimit error
}

type inputFile struct {
	path string
	text []byte
}

// runBuild has the options of kubectl -k.
func runBuild(dir string) *build {
	b := &build{FileSystem: filesys.MakeFsOnDisk(), dir: dir}
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionLegacy
	b.result, b.err = krusty.MakeKustomizer(options).Run(b, dir)
	return b
}

// failsWith goes by the text, since kustomize's errors have no types.
func (b *build) failsWith(text string) bool {
	return b.err != nil && strings.Contains(b.err.Error(), text)
}

// quotesInput matches what kustomize says before it quotes a generator's values or a whole patch.
var quotesInput = regexp.MustCompile(`literal sources?|invalid utf8 bytes|with config:|\[patch:`)

// failure is err without those, which may be a Secret's and would land in a pipeline's log.
func (b *build) failure() error {
	if b.err == nil {
		return nil
	}
	if found := quotesInput.FindStringIndex(b.err.Error()); found != nil {
		return fmt.Errorf("%s (the rest can quote a Secret; kubectl kustomize shows it)", b.err.Error()[:found[1]])
	}
	return withoutDocuments(b.err)
}

// ReadFile holds a file to the limits before kustomize parses it.
func (b *build) ReadFile(path string) ([]byte, error) {
	text, err := b.usage.readText(fileSource(path, true))
	if isPastLimit(err) {
		b.pastLimit = cmp.Or(b.pastLimit, fmt.Errorf("%s: %w", path, err))
	}
	if err != nil {
		return nil, err
	}
	b.files = append(b.files, inputFile{realPath(path), text})
	return b.FileSystem.ReadFile(path) // A generator takes a file's very bytes.
}

func (r *reading) addBuild(b *build) error {
	if err := cmp.Or(b.pastLimit, b.failure(), r.add(b.usage)); err != nil {
		return err
	}
	fragments := sync.OnceValue(b.fragments)
	for _, built := range b.result.Resources() {
		document, err := built.MarshalJSON()
		if err := cmp.Or(err, r.addDocument(document)); err != nil {
			return err
		}
		if err := r.addObjects(document, b.dir, func(id identity) []fragment { return likelyOrigins(fragments(), id) }); err != nil {
			return withoutDocuments(err)
		}
	}
	return nil
}

// fragments are the resources and patches of a build, in the order in which kustomize read them.
func (b *build) fragments() (all []fragment) {
	var inline []fragment
	for _, file := range b.files {
		name := file.path
		if relative, err := filepath.Rel(realPath(b.dir), file.path); err == nil {
			name = filepath.Join(b.dir, relative)
		}
		for _, part := range partsOf(name, file.text) {
			if isKustomization(name) {
				// An overlay is read before its base, and its patches are applied after those of the base.
				inline = append(part.inlinePatches(), inline...)
			} else {
				all = append(all, part.fragments()...)
			}
		}
	}
	return append(all, inline...)
}

// likelyOrigins are the fragments that can have gone into an object. An overlay may have given its name a prefix
// and a suffix, and a patch may name no object. The result does not say more.
func likelyOrigins(fragments []fragment, id identity) (likely []fragment) {
	closest := ""
	for _, f := range fragments {
		if f.kind == id.kind && strings.Contains(id.name, f.name) && len(f.name) > len(closest) {
			closest = f.name
		}
	}
	for _, f := range fragments {
		if f.kind == "" || f.kind == id.kind && (f.name == closest || f.isInline) {
			likely = append(likely, f)
		}
	}
	return likely
}
