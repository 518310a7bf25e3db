package rules

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/load"
	"cuelang.org/go/cue/parser"
	"k8s.io/utils/lru"
)

//go:embed cue.mod/module.cue */*.cue
var embedded embed.FS

// moduleRoot exists only in the loader's overlay.
const moduleRoot = "/pgsteady-rules"

// kinds maps each package of rules to the kind that it renders.
var kinds = map[string]string{"postgres": "Postgres", "database": "PostgresDatabase", "role": "PostgresRole"}

// Load compiles the built-in rules. Each *.cue file in extraDir, unless that is empty, joins the
// package that it names.
func Load(settings Settings, extraDir string) (*Rules, error) {
	overlay := map[string]load.Source{}
	if err := addBuiltIn(overlay); err != nil {
		return nil, err
	}
	if extraDir != "" {
		if err := addExtra(overlay, extraDir); err != nil {
			return nil, fmt.Errorf("extra rules: %w", err)
		}
	}
	context := cuecontext.New()
	rules := &Rules{packages: map[string]cue.Value{}, settings: settings, recent: lru.New(rememberedRenders)}
	for name, kind := range kinds {
		instance := load.Instances([]string{"./" + name}, &load.Config{Dir: moduleRoot, Overlay: overlay})[0]
		if instance.Err != nil {
			return nil, explain(instance.Err)
		}
		value := context.BuildInstance(instance)
		// Without a resource, only a failure to compile means anything.
		if !value.LookupPath(cue.ParsePath("resource")).Exists() {
			return nil, explain(value.Err())
		}
		rules.packages[kind] = value
	}
	return rules, nil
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

// addExtra reads a flat directory, which is what a mounted ConfigMap gives.
func addExtra(overlay map[string]load.Source, dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	builtIn := len(overlay)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".cue" {
			continue
		}
		name := filepath.Join(dir, entry.Name())
		file, err := parser.ParseFile(name, nil)
		if err != nil {
			return explain(err)
		}
		if _, known := kinds[file.PackageName()]; !known {
			return fmt.Errorf("%s must start with the package of a kind, such as \"package postgres\"", name)
		}
		overlay[path.Join(moduleRoot, file.PackageName(), "extra-"+entry.Name())] = load.FromFile(file)
	}
	if len(overlay) == builtIn {
		return fmt.Errorf("%s holds no *.cue file", dir)
	}
	return nil
}
