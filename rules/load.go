package rules

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/load"
	"cuelang.org/go/cue/parser"
	"k8s.io/utils/lru"
)

//go:embed cue.mod/module.cue */*.cue
var embedded embed.FS

// moduleRoot exists only in the loader's overlay.
const moduleRoot = "/pgsteady-rules"

// A ConfigMap, in which the operator gets and publishes extra rules, holds no more.
const mostExtraMiB = 1

// packageOf maps each kind to the package that renders it.
var packageOf = map[string]string{"Postgres": "postgres", "PostgresDatabase": "database", "PostgresRole": "role"}

// predecessors are the packages that translate another operator's resources.
var predecessors = []string{"movetokube", "zalando"}

var packages = slices.Concat(slices.Sorted(maps.Values(packageOf)), predecessors)

// Load compiles the built-in rules with the extra ones in a directory, unless that is empty.
func Load(settings Settings, extraDir string) (*Rules, error) {
	files, err := ReadExtra(extraDir)
	if err != nil {
		return nil, err
	}
	return Compile(settings, files)
}

// Compile is Load for the result of ReadExtra. Each file joins the package that it names.
func Compile(settings Settings, files map[string]string) (*Rules, error) {
	overlay := map[string]load.Source{}
	extra, err := addExtra(overlay, files)
	if err := cmp.Or(err, addBuiltIn(overlay)); err != nil {
		return nil, err
	}
	context := cuecontext.New()
	rules := &Rules{packages: map[string]func() (cue.Value, error){}, settings: settings, recent: lru.New(rememberedRenders)}
	for _, name := range packages {
		rules.packages[name] = sync.OnceValues(func() (cue.Value, error) { return compile(context, overlay, name) })
		// Most operators never translate, and so need not hold those rules.
		if !slices.Contains(predecessors, name) || len(extra[name]) > 0 {
			if _, err := rules.packages[name](); err != nil {
				return nil, err
			}
		}
		if err := checkNames(name, extra[name]); err != nil {
			return nil, fmt.Errorf("extra rules: %w", err)
		}
	}
	return rules, nil
}

func compile(context *cue.Context, overlay map[string]load.Source, name string) (cue.Value, error) {
	instance := load.Instances([]string{"./" + name}, &load.Config{Dir: moduleRoot, Overlay: overlay})[0]
	if instance.Err != nil {
		return cue.Value{}, explain(instance.Err)
	}
	value := context.BuildInstance(instance)
	// Without a resource, only a failure to compile means anything.
	if !value.LookupPath(cue.ParsePath("resource")).Exists() {
		return cue.Value{}, explain(value.Err())
	}
	return value, nil
}

func addBuiltIn(overlay map[string]load.Source) error {
	return fs.WalkDir(embedded, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := embedded.ReadFile(name)
		overlay[path.Join(moduleRoot, name)] = load.FromBytes(text)
		return err
	})
}

// ReadExtra reads the *.cue files of a flat directory, which is what a mounted ConfigMap gives. It returns their text by path.
func ReadExtra(dir string) (map[string]string, error) {
	if dir == "" {
		return nil, nil
	}
	entries, err := os.ReadDir(dir)
	files, size := map[string]string{}, int64(0)
	for _, entry := range entries {
		name := filepath.Join(dir, entry.Name())
		if err != nil || filepath.Ext(name) != ".cue" {
			continue
		}
		if info, err := os.Stat(name); err == nil { // Reading it names any fault.
			size += info.Size()
		}
		if size > mostExtraMiB<<20 {
			return nil, fmt.Errorf("extra rules: the files in %s are larger than the limit of %d MiB", dir, mostExtraMiB)
		}
		var text []byte
		text, err = os.ReadFile(name)
		files[name] = string(text)
	}
	if err != nil || len(files) == 0 {
		return nil, fmt.Errorf("extra rules: %w", cmp.Or(err, fmt.Errorf("%s holds no *.cue file", dir)))
	}
	return files, nil
}

// addExtra returns the files by their package.
func addExtra(overlay map[string]load.Source, texts map[string]string) (map[string][]*ast.File, error) {
	files := map[string][]*ast.File{}
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		file, err := parser.ParseFile(name, texts[name])
		if err != nil {
			return nil, fmt.Errorf("extra rules: %w", explain(err))
		}
		if !slices.Contains(packages, file.PackageName()) {
			return nil, fmt.Errorf("extra rules: %s must start with the package of a kind, such as \"package postgres\"", name)
		}
		overlay[path.Join(moduleRoot, file.PackageName(), "extra-"+filepath.Base(name))] = load.FromFile(file)
		files[file.PackageName()] = append(files[file.PackageName()], file)
	}
	return files, nil
}
