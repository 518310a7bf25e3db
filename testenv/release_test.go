package testenv

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

var toolContent = []byte("#!/bin/sh\necho tool\n")

func releaseServer(t *testing.T) (url string, requests *atomic.Int32) {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	require.NoError(t, files.AddFS(fstest.MapFS{"v1/README": {Data: []byte("hello")}, "v1/tool": {Data: toolContent}}))
	require.NoError(t, files.Close())
	require.NoError(t, zipped.Close())

	published := http.FileServerFS(fstest.MapFS{
		"tool":        {Data: toolContent},
		"tampered":    {Data: []byte("something else")},
		"tool.sha256": {Data: []byte(digest(toolContent))},
		"tool.tgz":    {Data: archive.Bytes()},
		"SHA256SUMS":  {Data: []byte(digest(nil) + "  other.tgz\n" + digest(archive.Bytes()) + "  tool.tgz\n")},
	})
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		published.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/", requests
}

func TestDownloadKeepsOnlyWhatMatchesItsChecksum(t *testing.T) {
	url, _ := releaseServer(t)
	for _, c := range []struct{ name, file, checksums, wantErr string }{
		{"a bare program", "tool", "tool.sha256", ""},
		{"an archive", "tool.tgz", "SHA256SUMS", ""},
		{"a changed program", "tampered", "tool.sha256", "has the checksum"},
		{"a program that is not listed", "tool", "SHA256SUMS", "has the checksum"},
		{"no checksums", "tool", "missing", "404"},
	} {
		t.Run(c.name, func(t *testing.T) {
			target := filepath.Join(t.TempDir(), "bin", "tool")
			err := release{url: url + c.file, checksumURL: url + c.checksums}.download(t.Context(), target)
			if c.wantErr != "" {
				require.ErrorContains(t, err, c.wantErr)
				require.NoFileExists(t, target)
				return
			}
			require.NoError(t, err)
			require.True(t, fileHolds(target, string(toolContent)))
			require.True(t, installed(target), "it must be executable")
		})
	}
}

func TestRivalsInstallAToolsetOnce(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("programs are installed only on Linux")
	}
	url, requests := releaseServer(t)
	cache := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", cache)
	t.Setenv("PATH", t.TempDir())
	set := toolset{name: "set", programs: []string{"tool"}, release: func(program string) release {
		return release{url: url + program, checksumURL: url + program + ".sha256"}
	}}
	bin := filepath.Join(cache, "pgsteady", "tools", "set", "bin")
	require.NoError(t, os.MkdirAll(bin, 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(bin, "tool"), []byte("left by an interruption"), 0o755))

	var rivals errgroup.Group
	for range 4 {
		rivals.Go(func() error {
			_, err := set.find(t.Context(), "tool")
			return err
		})
	}
	require.NoError(t, rivals.Wait())
	require.True(t, fileHolds(filepath.Join(bin, "tool"), string(toolContent)))
	require.EqualValues(t, 2, requests.Load(), "one program and one checksum")

	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("PATH", bin)
	found, err := set.find(t.Context(), "tool")
	require.NoError(t, err)
	require.Equal(t, programs{"tool": filepath.Join(bin, "tool")}, found, "PATH comes first")
}
