package member

import (
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/protocol"
	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
)

func FuzzASettingsCheckGetsAParameterAsItWasGiven(f *testing.F) {
	for _, value := range []string{"", `it's \n # \' é`, "\t'' \\"} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		if strings.ContainsAny(value, "\x00\n") {
			return // The CRD refuses these.
		}
		server := scratchServer{dir: t.TempDir()}
		require.NoError(t, server.configure(protocol.Settings{Parameters: map[string]string{"app.text": value, "work_mem": "8MB"}}))
		require.Equal(t, value, pgtest.Configured(t, server.dir, "app.text"))
	})
}

// The oracle follows https://www.postgresql.org/docs/current/libpq-pgpass.html.
func FuzzThePasswordFileHoldsOneLogin(f *testing.F) {
	f.Add("replicator", `a:b\c*`)
	f.Add("*", `\`)
	line, escaped := regexp.MustCompile(`\A\*:\*:\*:((?:\\.|[^\\:\n])*):((?:\\.|[^\\:\n])*)\n\z`), regexp.MustCompile(`\\(.)`)
	f.Fuzz(func(t *testing.T, username, password string) {
		if strings.ContainsFunc(username+" "+password, unicode.IsControl) {
			return // The operator refuses these.
		}
		fields := line.FindStringSubmatch(passwordLine(&protocol.StandbySource{Username: username, Password: password}))
		require.NotNil(t, fields)
		require.NotEqual(t, "*", fields[1], "that would match every user")
		require.Equal(t, []string{username, password}, []string{escaped.ReplaceAllString(fields[1], "$1"), escaped.ReplaceAllString(fields[2], "$1")})
	})
}
