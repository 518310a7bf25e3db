package manifest

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/cli-runtime/pkg/resource"
)

// source is a file, an address or standard input. kubectl's reader would open these itself, and read without a limit.
type source struct {
	name string
	open func() (io.ReadCloser, error)
}

// sourcesOf takes a path as kubectl's -f does.
func sourcesOf(path string, stdin io.Reader) ([]source, error) {
	switch {
	case path == "-":
		return []source{{"standard input", func() (io.ReadCloser, error) { return io.NopCloser(stdin), nil }}}, nil
	case strings.HasPrefix(path, "http://"), strings.HasPrefix(path, "https://"):
		return []source{{path, func() (io.ReadCloser, error) { return download(path) }}}, nil
	}
	matches := []string{path}
	if _, err := os.Stat(path); os.IsNotExist(err) {
		if matches, _ = filepath.Glob(path); len(matches) == 0 {
			return nil, fmt.Errorf("the path %q does not exist", path)
		}
	}
	var sources []source
	for _, match := range matches {
		files, err := filesIn(match)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			sources = append(sources, source{file, func() (io.ReadCloser, error) { return os.Open(file) }})
		}
	}
	return sources, nil
}

// filesIn returns the manifests directly in a directory, or else the path itself.
func filesIn(path string) ([]string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	entries, err := os.ReadDir(path)
	var files []string
	for _, entry := range entries {
		if !entry.IsDir() && slices.Contains(resource.FileExtensions, filepath.Ext(entry.Name())) {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	return files, err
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
