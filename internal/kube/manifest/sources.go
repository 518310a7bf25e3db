package manifest

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/cli-runtime/pkg/resource"
)

const standardInput = "standard input"

// source is a file, an address or standard input. kubectl's reader would open these itself, and read without a limit.
type source struct {
	name string
	open func() (io.ReadCloser, error)
	// isFile is true if name is a path, and isFound if only its directory was named.
	isFile, isFound bool
}

func fileSource(path string, isFound bool) source {
	return source{name: path, isFile: true, isFound: isFound, open: func() (io.ReadCloser, error) { return os.Open(path) }}
}

// sourcesOf takes a path as kubectl's -f does.
func (r *reading) sourcesOf(path string) ([]source, error) {
	switch {
	case path == "-":
		return []source{{name: standardInput, open: func() (io.ReadCloser, error) { return io.NopCloser(r.Stdin), nil }}}, nil
	case strings.HasPrefix(path, "http://"), strings.HasPrefix(path, "https://"):
		return []source{{name: path, open: func() (io.ReadCloser, error) { return download(path) }}}, nil
	}
	matches := []string{path}
	if _, err := os.Stat(path); os.IsNotExist(err) {
		if matches, _ = filepath.Glob(path); len(matches) == 0 {
			return nil, fmt.Errorf("the path %q does not exist", path)
		}
	}
	var sources []source
	for _, match := range matches {
		if info, err := os.Stat(match); err != nil || !info.IsDir() {
			sources = append(sources, fileSource(match, false))
			continue
		}
		found, err := r.sourcesIn(match)
		if err != nil {
			return nil, err
		}
		sources = append(sources, found...)
	}
	return sources, nil
}

// sourcesIn returns the manifests in a directory, and notes each folder that it leaves out.
func (r *reading) sourcesIn(dir string) (sources []source, err error) {
	if _, err := os.Stat(filepath.Join(dir, "Chart.yaml")); err == nil {
		r.leaveOut(dir, "it is a Helm chart; pipe helm template into -f -")
		return nil, nil
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case entry.Name() == ".git" || strings.HasPrefix(entry.Name(), ".."): // A mounted ConfigMap has each file twice.
		case entry.Type()&fs.ModeSymlink != 0 && isDirectory(path):
			r.leaveOut(path, "it is a link to a folder; name it with -f")
		case entry.IsDir() && !r.Recursive:
			r.leaveOut(path, "it is a subfolder; give -R, or name the files, as in -f '"+filepath.Join(dir, "*.yaml")+"'")
		case entry.IsDir():
			below, failure := r.sourcesIn(path)
			sources, err = append(sources, below...), cmp.Or(err, failure)
		case isManifestName(path):
			sources = append(sources, fileSource(path, true))
		}
	}
	return sources, err
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isManifestName(path string) bool {
	return slices.Contains(resource.FileExtensions, filepath.Ext(path)) || isKustomization(path)
}

// leaveOut remembers the manifests below a folder. A kustomization may yet read them.
func (r *reading) leaveOut(dir, why string) {
	folder := leftOut{name: dir, why: why}
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && isManifestName(path) {
			folder.files = append(folder.files, filepath.Join(dir, path))
		}
		return nil // What cannot be listed was not asked for.
	})
	r.leftOut = append(r.leftOut, folder)
}

// leftOut is a folder that is not read.
type leftOut struct {
	name, why string
	files     []string
}

func download(address string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(context.Background(), http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, cmp.Or(response.Body.Close(), fmt.Errorf("the server answered %s", response.Status))
	}
	return response.Body, nil
}
