package pgimport

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

func FuzzASourcesAddressKeepsItsNames(f *testing.F) {
	f.Add("admin", "shop")
	f.Add(`a' host='b`, `\' é\`)
	f.Fuzz(func(t *testing.T, username, database string) {
		source := protocol.ImportSource{Host: "h", Username: username, Databases: []string{database}, SSLMode: "disable"}
		if validate(source) != nil || strings.ContainsRune(username, 0) {
			return
		}
		remote, err := remoteOf(source, "")
		require.NoError(t, err)
		config, err := pgconn.ParseConfig(postgres.With(remote.address, "dbname", database))
		require.NoError(t, err)
		require.Equal(t, []string{"h", username, database}, []string{config.Host, config.User, config.Database})
	})
}
