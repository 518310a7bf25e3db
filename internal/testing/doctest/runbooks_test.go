package doctest

import (
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// The tests with nodes fail if they open a runbook and leave out one of its blocks. This one sees that they open all.
func TestEveryRunbookIsRunByATest(t *testing.T) {
	tests := contentOf(t, "internal/testing/e2e/*_test.go")
	for _, page := range Runbooks(t) {
		if name := strings.TrimSuffix(path.Base(page.Path), ".md"); name != "README" {
			assert.NotEmpty(t, page.Blocks, page.Path)
			assert.True(t, strings.Contains(tests, `.runbook("`+name+`"`), "no test opens %s", page.Path)
		}
	}
}
