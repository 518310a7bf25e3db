package pgupgrade

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
)

func FuzzASettingIsCarriedOverAsItWas(f *testing.F) {
	for _, value := range []string{"", "it's\r\nport = 1 # \\n é", `\'`} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		if strings.ContainsRune(value, 0) {
			return
		}
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, "postgresql.conf"), []byte(postgres.ConfigLine("app.text", value)), 0o600))
		require.Equal(t, value, pgtest.Configured(t, dir, "app.text"))
	})
}

func FuzzAConnectionStringTakesAnyDatabase(f *testing.F) {
	for _, database := range []string{`a b='c\`, "x&user=y+%41#", "é\n"} {
		f.Add(database)
	}
	f.Fuzz(func(t *testing.T, database string) {
		if database == "" || strings.ContainsRune(database, 0) {
			return
		}
		config, err := pgconn.ParseConfig(postgres.With("host=h user=u dbname=d", "dbname", database))
		require.NoError(t, err)
		require.Equal(t, []string{"h", "u", database}, []string{config.Host, config.User, config.Database})
	})
}
