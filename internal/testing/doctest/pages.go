// Package doctest reads the README and the manual, and its tests check them against the product.
// Pgsteady's own commands are checked in internal/cli, which has the command tree.
package doctest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

// Page is one Markdown file.
type Page struct {
	// Path is relative to the repository.
	Path    string
	Anchors []string
	Links   []string
	// Spans are the pieces of code in running text and tables.
	Spans  []string
	Blocks []Block
}

// Block is a fenced block.
type Block struct {
	// Place is the page and the line.
	Place string
	// Section is the heading above it.
	Section        string
	Language, Text string
}

// Pages returns the README, the guide for contributors, and the manual.
func Pages(t *testing.T) []Page {
	t.Helper()
	manual, err := filepath.Glob(kubetest.Root("docs", "*.md"))
	require.NoError(t, err)
	require.NotEmpty(t, manual)
	pages := []Page{readPage(t, "README.md"), readPage(t, "CONTRIBUTING.md")}
	for _, path := range manual {
		pages = append(pages, readPage(t, "docs/"+filepath.Base(path)))
	}
	return append(pages, Runbooks(t)...)
}

// Runbooks returns the pages in docs/runbooks.
func Runbooks(t *testing.T) (pages []Page) {
	t.Helper()
	paths, err := filepath.Glob(kubetest.Root("docs", "runbooks", "*.md"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		pages = append(pages, readPage(t, "docs/runbooks/"+filepath.Base(path)))
	}
	return pages
}

// Blocks returns the blocks of all pages that are in this language. There must be some.
func Blocks(t *testing.T, language string) (blocks []Block) {
	t.Helper()
	for _, page := range Pages(t) {
		for _, block := range page.Blocks {
			if block.Language == language {
				blocks = append(blocks, block)
			}
		}
	}
	require.NotEmpty(t, blocks, language)
	return blocks
}

// GitHub leaves this out of a heading's anchor.
var punctuation = regexp.MustCompile(`[^\w -]`)

func readPage(t *testing.T, path string) Page {
	source, err := os.ReadFile(kubetest.Root(path))
	require.NoError(t, err)
	page, section := Page{Path: path}, ""
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	require.NoError(t, ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			section = textOf(node, source)
			title := punctuation.ReplaceAllString(strings.ToLower(section), "")
			page.Anchors = append(page.Anchors, strings.ReplaceAll(title, " ", "-"))
		case *ast.Link:
			page.Links = append(page.Links, string(node.Destination))
		case *ast.CodeSpan:
			page.Spans = append(page.Spans, textOf(node, source))
		case *ast.FencedCodeBlock:
			place := fmt.Sprintf("%s:%d", path, strings.Count(string(source[:node.Lines().At(0).Start]), "\n"))
			page.Blocks = append(page.Blocks, Block{place, section, string(node.Language(source)), string(node.Lines().Value(source))})
		}
		return ast.WalkContinue, nil
	}))
	return page
}

func textOf(node ast.Node, source []byte) (all string) {
	if leaf, ok := node.(*ast.Text); ok {
		return strings.ReplaceAll(string(leaf.Value(source)), "\n", " ")
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all += textOf(child, source)
	}
	return all
}
