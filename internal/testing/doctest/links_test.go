package doctest

import (
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

// Links to other sites are only parsed: no test depends on the network.
func TestEveryLinkLeadsSomewhere(t *testing.T) {
	pages, anchors := Pages(t), map[string][]string{}
	for _, page := range pages {
		anchors[page.Path] = page.Anchors
	}
	for _, page := range pages {
		for _, link := range page.Links {
			target, err := url.Parse(link)
			require.NoError(t, err, page.Path)
			if target.IsAbs() {
				continue
			}
			file := page.Path
			if target.Path != "" {
				file = path.Join(path.Dir(page.Path), target.Path)
			}
			assertExists(t, file, page.Path)
			if target.Fragment != "" {
				assert.Contains(t, anchors[file], target.Fragment, "%s links to %s", page.Path, link)
			}
		}
	}
}

var ourFile = regexp.MustCompile(`^(\./|\.\./)?((api|cmd|deploy|docs|engine|internal|rules|testenv|\.ci|\.github)/[\w./*-]*|deploy)$`)

func TestEveryFileThatIsNamedExists(t *testing.T) {
	check := func(words []string, place string) {
		for _, word := range words {
			if found := ourFile.FindStringSubmatch(word); found != nil && path.Base(word) != "..." {
				assertExists(t, found[2], place)
			}
		}
	}
	for _, page := range Pages(t) {
		check(page.Spans, page.Path)
	}
	for _, command := range Commands(t) {
		check(command.Args, command.String())
	}
}

func assertExists(t *testing.T, pattern, place string) {
	t.Helper()
	found, err := filepath.Glob(kubetest.Root(pattern))
	require.NoError(t, err)
	assert.NotEmpty(t, found, "%s names %s", place, pattern)
}
