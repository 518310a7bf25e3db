//go:build linux

package member

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
)

func TestMakingADatabaseAsksForNoHugePages(t *testing.T) {
	eachVersion(t, func(f fixture) {
		pgtest.DieOfHugePages(f.T)
		data := f.newDatabase()
		for name, want := range map[string]string{"max_connections": "100\n", "shared_buffers": "16384\n"} {
			got, err := postgres.Output(f.Context(), "postgres", "-C", name, "-D", string(data))
			require.NoError(f, err)
			require.Equal(f, want, got, name)
		}

		// Restored data has the configuration of its source.
		f.write(data.path("postgresql.auto.conf"), []byte("huge_pages = try\n"))
		_, err := postgres.Output(f.Context(), "postgres", "--single", "-D", string(data), "postgres")
		require.ErrorContains(f, err, "bad system call", "the filter must be able to fail this test")
		require.NoError(f, data.prepare(f.Context(), "on"))
		// Restores, imports and the copy of a standby run this server.
		require.NoError(f, data.startOnce(f.Context()))
	})
}
