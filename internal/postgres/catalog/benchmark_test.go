package catalog_test

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
	"github.com/pgsteady/pgsteady/internal/postgres/scram"
	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
	"github.com/pgsteady/pgsteady/testenv"
)

const fleetSize, batchSize = 100, 20

// BenchmarkHundredDatabases makes 100 databases with an Owner login each, as an administrator who
// is no superuser. One psql then sends the very same statements to a twin server, in as few
// transactions as it can, with no reading and with its verifiers ready. They take turns in batches, so that
// both feel the same noise. Run it with -benchtime 1x.
func BenchmarkHundredDatabases(b *testing.B) {
	for _, major := range []int{15, 18} {
		for _, workers := range []int{1, 4} {
			b.Run(fmt.Sprintf("postgres=%d/workers=%d", major, workers), func(b *testing.B) {
				var ours, theirs time.Duration
				for b.Loop() {
					a, c := race(b, major, workers)
					ours, theirs = ours+a, theirs+c
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(ours.Seconds()/float64(b.N), "s/op")
				b.ReportMetric(theirs.Seconds()/float64(b.N), "psql-s/op")
				b.ReportMetric(ours.Seconds()/theirs.Seconds(), "x-psql")
			})
		}
	}
}

func race(b *testing.B, major, workers int) (ours, theirs time.Duration) {
	var twins [2]*pgtest.Env
	for i := range twins {
		server, err := testenv.StartPostgres(b.Context(), major)
		testenv.Require(b, err)
		defer server.Stop()
		twins[i] = pgtest.On(b, server, major, false)
	}
	config := twins[0].Config()
	config.LockTimeout = 0
	server, err := catalog.Open(config)
	require.NoError(b, err)
	defer server.Close()

	for first := 0; first < fleetSize; first += batchSize {
		start := time.Now()
		changes := createBatch(b, server, first, workers)
		ours += time.Since(start)
		theirs += replay(b, twins[1], changes)
	}
	return ours, theirs
}

func createBatch(b *testing.B, server *catalog.Server, first, workers int) catalog.Changes {
	changes, errs := make([]catalog.Changes, batchSize), make([]error, batchSize)
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			for i := worker; i < batchSize; i += workers {
				id := catalog.Identity{Namespace: "bench", Name: fmt.Sprint("db", first+i)}
				database, databaseErr := server.EnsureDatabase(b.Context(), id, catalog.Database{Name: id.Name})
				role, roleErr := server.EnsureRole(b.Context(), id, catalog.Role{
					Name: id.Name + "_app", Login: true, Password: &catalog.Password{Text: pgtest.Password},
					Access: []catalog.Access{{Database: id.Name, Level: catalog.Owner}},
				})
				changes[i], errs[i] = slices.Concat(database, role), errors.Join(databaseErr, roleErr)
			}
		})
	}
	group.Wait()
	require.NoError(b, errors.Join(errs...))
	return slices.Concat(changes...)
}

// replay spares psql every connection that it can: one for the batch, and one for each database.
func replay(b *testing.B, e *pgtest.Env, changes catalog.Changes) time.Duration {
	verifier, err := scram.Verifier(pgtest.Password)
	require.NoError(b, err)
	slices.SortStableFunc(changes, func(x, y catalog.Change) int { return strings.Compare(x.Database, y.Database) })
	var script strings.Builder
	database := ""
	for _, change := range changes {
		switch {
		case change.Database != database:
			database = change.Database
			script.WriteString(";\n\\connect " + database + "\n" + change.SQL + "\\;")
		case strings.HasPrefix(change.SQL, "CREATE DATABASE"):
			script.WriteString(";\n" + change.SQL + ";\n")
		default:
			script.WriteString(strings.ReplaceAll(change.SQL, "'<verifier>'", postgres.Literal(verifier)) + "\\;")
		}
	}
	psql := exec.CommandContext(b.Context(), filepath.Join(e.Server.BinDir, "psql"),
		"-Xq", "-v", "ON_ERROR_STOP=1", "-d", e.URI(e.Admin, pgtest.Password, "postgres"))
	psql.Env, psql.Stdin = []string{"PGPASSWORD=" + pgtest.Password}, strings.NewReader(script.String()+";\n")
	start := time.Now()
	output, err := psql.CombinedOutput()
	elapsed := time.Since(start)
	require.NoError(b, err, string(output))
	e.Login("db0_app", "db0").Exec("CREATE TABLE IF NOT EXISTS t ()").Close()
	return elapsed
}
