package testenv

import (
	"bytes"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"text/template"
)

//go:embed config
var configFiles embed.FS

// settings is what the templates in config/ see.
type settings struct {
	HostIP, Network, Kubeconfig, CNIDir, PauseImage string
	Programs                                        programs
	Node                                            node
}

// write fills in the named templates, and puts the results in dir.
func (s settings) write(dir string, names ...string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, name := range names {
		parsed, err := template.New(name).Funcs(template.FuncMap{"quote": shellQuote}).ParseFS(configFiles, "config/"+name)
		if err != nil {
			return err
		}
		var content bytes.Buffer
		if err := parsed.Execute(&content, s); err != nil {
			return fmt.Errorf("filling in %s: %w", name, err)
		}
		if err := writeExecutable(filepath.Join(dir, name), content.Bytes()); err != nil {
			return err
		}
	}
	return nil
}
