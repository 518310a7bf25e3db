package testenv

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// A release is a program as its makers publish it: bare, or in a gzipped tar file.
type release struct {
	url, checksumURL string
}

// download writes the program to target, and nothing if the checksum is wrong.
func (r release) download(ctx context.Context, target string) error {
	checksums, err := httpGet(ctx, r.checksumURL)
	if err != nil {
		return err
	}
	content, err := httpGet(ctx, r.url)
	if err != nil {
		return err
	}
	got, want := digest(content), checksumOf(path.Base(r.url), string(checksums))
	if got != want {
		return fmt.Errorf("%s has the checksum %s, but %s says %q", r.url, got, r.checksumURL, want)
	}
	if strings.HasSuffix(r.url, "gz") {
		if content, err = extract(content, filepath.Base(target)); err != nil {
			return fmt.Errorf("looking for %s in %s: %w", filepath.Base(target), r.url, err)
		}
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	return writeExecutable(target, content)
}

// checksumOf reads either a lone checksum or the output of sha256sum.
func checksumOf(file, checksums string) string {
	for line := range strings.Lines(checksums) {
		fields := strings.Fields(line)
		if len(fields) == 1 || len(fields) == 2 && path.Base(fields[1]) == file {
			return fields[0]
		}
	}
	return ""
}

func extract(archive []byte, name string) ([]byte, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	files := tar.NewReader(unzipped)
	for {
		header, err := files.Next()
		if err != nil {
			return nil, err
		}
		if header.Typeflag == tar.TypeReg && path.Base(header.Name) == name {
			return io.ReadAll(files)
		}
	}
}

func httpGet(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("fetching %s: %s", url, response.Status)
	}
	return io.ReadAll(response.Body)
}
