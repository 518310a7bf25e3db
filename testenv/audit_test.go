package testenv

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAuditLogCountsEachRequestOnce(t *testing.T) {
	const events = `{"stage": "ResponseStarted", "verb": "watch"}
{"stage": "ResponseComplete", "verb": "watch"}
{"stage": "ResponseStarted", "verb": "create"}
{"stage": "ResponseComplete", "verb": "create"}
{"stage": "ResponseComplete", "verb": "patch"}
`
	log := auditLog{path: filepath.Join(t.TempDir(), auditLogFile)}
	require.NoError(t, os.WriteFile(log.path, []byte(events[:len(events)-10]), 0o600))
	requests, err := log.read()
	require.NoError(t, err)
	require.Equal(t, []Request{{Verb: "watch"}, {Verb: "create"}}, requests, "half a line is not read yet")

	require.NoError(t, os.WriteFile(log.path, []byte(events), 0o600))
	requests, err = log.read()
	require.NoError(t, err)
	require.Equal(t, []Request{{Verb: "watch"}, {Verb: "create"}, {Verb: "patch"}}, requests)
}
