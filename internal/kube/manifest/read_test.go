package manifest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func object(name string) string { return "apiVersion: v1\nkind: A\nmetadata: {name: " + name + "}\n" }

func folder(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

func TestAPathMeansWhatItDoesToKubectl(t *testing.T) {
	dir := folder(t, map[string]string{"a.yaml": object("a"), "b.yml": object("b"), "c.txt": object("c"), "d.yaml/e.yaml": object("e")})
	site := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer site.Close()
	for path, want := range map[string]string{
		dir: "ab", dir + "/c.txt": "c", dir + "/*.yaml": "ae", site.URL + "/b.yml": "b",
	} {
		documents, err := Read([]string{path}, nil)
		require.NoError(t, err)
		names := ""
		for _, document := range documents {
			names += document.Object.GetName()
		}
		require.Equal(t, want, names, path)
	}
	_, err := Read([]string{site.URL + "/absent", dir + "/*.json"}, nil)
	require.ErrorContains(t, err, "404")
	require.ErrorContains(t, err, `*.json" does not exist`)
}

func readText(text string) error {
	_, err := Read([]string{"-"}, strings.NewReader(text))
	return err
}

func TestNestingIsTakenUpToTheLimit(t *testing.T) {
	for _, document := range []string{object("a") + "x: %s", `{"apiVersion": "v1", "kind": "A", "x": %s}`} {
		levels := func(count int) string {
			return fmt.Sprintf(document, strings.Repeat("[", count-1)+`"[\"{"`+strings.Repeat("]", count-1))
		}
		require.NoError(t, readText(levels(mostLevels)))
		require.ErrorIs(t, readText(levels(mostLevels+1)), errTooDeep)
		require.ErrorIs(t, readText(levels(20_000)), errTooDeep)
	}
}

func TestAliasesCountByWhatTheyExpandTo(t *testing.T) {
	copies := func(count int) string {
		return object("a") + "x: &x " + strings.Repeat("x", 1000) + "\nz: [" + strings.Repeat("*x, ", count) + "]\n"
	}
	require.NoError(t, readText(copies(100)))
	require.ErrorIs(t, readText(copies(5000)+"---\n"+copies(5000)), errAliases)

	doubling := object("a") + "x0: &x0 []\n"
	for i := range 100 {
		doubling += fmt.Sprintf("x%d: &x%[1]d [*x%d, *x%[2]d]\n", i+1, i)
	}
	require.ErrorIs(t, readText(doubling), errAliases)
	require.ErrorContains(t, readText("x: &x [*x]"), "contains itself")
}

func TestTheLimitOfBytesIsExactAndCountsAllFiles(t *testing.T) {
	used := usage{bytes: mostInputMiB<<20 - 2}
	for _, want := range []error{nil, nil, errTooLarge} {
		_, err := used.readAll(strings.NewReader("a"))
		require.ErrorIs(t, err, want)
	}
}
