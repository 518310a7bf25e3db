package pgimport

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"
)

func FuzzASourcesAddressKeepsItsNames(f *testing.F) {
	f.Add("admin", "shop")
	f.Add(`a' host='b`, `\' é\`)
	f.Fuzz(func(t *testing.T, username, database string) {
		source := Source{Host: "h", Username: username, Databases: []string{database}, SSLMode: "disable"}
		if source.validate() != nil || strings.ContainsRune(username, 0) {
			return
		}
		remote, err := source.remote("")
		require.NoError(t, err)
		config, err := pgconn.ParseConfig(inDatabase(remote.address, database))
		require.NoError(t, err)
		require.Equal(t, []string{"h", username, database}, []string{config.Host, config.User, config.Database})
	})
}
