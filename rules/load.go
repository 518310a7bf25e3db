package rules

import (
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

// Load compiles the built-in rules. Each *.cue file in extraDir, unless that is empty, joins the
// package that it names.
func Load(settings Settings, extraDir string) (*Rules, error) {
	overlay := map[string]load.Source{}
	if err := addBuiltIn(overlay); err != nil {
		return nil, err
	}
	var extra map[string][]*ast.File
	if extraDir != "" {
		var err error
		if extra, err = addExtra(overlay, extraDir); err != nil {
			return nil, fmt.Errorf("extra rules: %w", err)
		}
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

// addExtra reads a flat directory, which is what a mounted ConfigMap gives. It returns the files by their package.
func addExtra(overlay map[string]load.Source, dir string) (map[string][]*ast.File, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var size int64
	files := map[string][]*ast.File{}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".cue" {
			continue
		}
		name := filepath.Join(dir, entry.Name())
		if info, err := os.Stat(name); err == nil { // The parser names any fault.
			size += info.Size()
		}
		if size > mostExtraMiB<<20 {
			return nil, fmt.Errorf("the files in %s are larger than the limit of %d MiB", dir, mostExtraMiB)
		}
		file, err := parser.ParseFile(name, nil)
		if err != nil {
			return nil, explain(err)
		}
		if !slices.Contains(packages, file.PackageName()) {
			return nil, fmt.Errorf("%s must start with the package of a kind, such as \"package postgres\"", name)
		}
		overlay[path.Join(moduleRoot, file.PackageName(), "extra-"+entry.Name())] = load.FromFile(file)
		files[file.PackageName()] = append(files[file.PackageName()], file)
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s holds no *.cue file", dir)
	}
	return files, nil
}
