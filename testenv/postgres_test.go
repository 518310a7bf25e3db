package testenv

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"
)

func TestPostgresChecksPasswordsAndLogsStatements(t *testing.T) {
	for _, major := range []int{15, 18} {
		t.Run(fmt.Sprint(major), func(t *testing.T) {
			server, err := StartPostgres(t.Context(), major)
			Require(t, err)
			t.Cleanup(server.Stop)

			conn, err := pgx.Connect(t.Context(), server.URL("postgres"))
			require.NoError(t, err)
			var got int
			query := "SELECT current_setting('server_version_num')::int / 10000"
			require.NoError(t, conn.QueryRow(t.Context(), query).Scan(&got))
			require.Equal(t, major, got)
			log, err := os.ReadFile(server.LogPath)
			require.NoError(t, err)
			require.Contains(t, string(log), query)

			_, err = pgx.Connect(t.Context(), strings.Replace(server.URL("postgres"), server.Password, "wrong", 1))
			var refusal *pgconn.PgError
			require.ErrorAs(t, err, &refusal)
			require.Equal(t, "28P01", refusal.Code)

			server.Stop()
			require.Error(t, conn.Ping(t.Context()))
			require.NoFileExists(t, server.LogPath)
		})
	}
}
