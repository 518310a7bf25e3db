package member

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgsteady/pgsteady/internal/pgbackrest"
	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Drill is what the Job in rules/postgres/drill.cue runs. Its first container has the repository's keys
// and restores. Its second has none, and runs the data.
type Drill struct {
	Data DataDir
	// Query, unless empty, must give true in Database.
	Database, Query string
	// Preload is the cluster's shared_preload_libraries.
	Preload string
}

const drillFile = "pgsteady.drill"

// Restore fetches the latest state.
func (d *Drill) Restore(ctx context.Context) error {
	if err := nameUser(); err != nil {
		return err
	}
	return withOwnRepository(func(repository *pgbackrest.Client) error {
		began := time.Now()
		restored, err := repository.Restore(ctx, string(d.Data), pgbackrest.Target{}, "postgres", d.Data.major())
		if err == nil {
			return d.Data.mark(drillFile, protocol.Encode(&protocol.DrillResult{
				Backup: restored.Label, LastCommit: restored.LastCommit, RestoreSeconds: int64(time.Since(began).Round(time.Second).Seconds()),
			}))
		}
		// A failed restore seldom names the file at fault.
		if verified, _ := repository.Verify(ctx); verified.Damage != "" {
			return fmt.Errorf("the repository has damaged files: %s; the restore ended with: %w", verified.Damage, err)
		}
		return err
	})
}

// Check reads every page, table and index, and runs the query. It returns a protocol.DrillResult.
func (d *Drill) Check(ctx context.Context) (string, error) {
	if err := denyNetwork(); err != nil {
		return "", fmt.Errorf("cutting the drill off from the network: %w", err)
	}
	control, err := d.Data.readControl(ctx)
	if err == nil && control["Data page checksum version"] != "0" {
		_, err = postgres.Output(ctx, "pg_checksums", "--check", "--pgdata="+string(d.Data))
	}
	if err != nil {
		return "", err
	}
	// Without workers, a preloaded scheduler runs no job.
	server, err := d.Data.startPrivately(ctx, "archive_mode=off", "shared_buffers=64MB", "max_worker_processes=0", "shared_preload_libraries="+d.Preload)
	if err != nil {
		return "", err
	}
	err = checkRelations(ctx, server)
	if err == nil && d.Query != "" {
		err = d.ask(ctx, server)
	}
	return d.Data.marked(drillFile), errors.Join(err, server.Stop())
}

func checkRelations(ctx context.Context, server *postgres.Server) error {
	amcheck := postgres.Command(ctx, "pg_amcheck", "--all", "--install-missing", "--heapallindexed", "--username=postgres", "--host="+server.Socket)
	amcheck.Env = append(amcheck.Env, "PGOPTIONS=-c role=none -c default_transaction_read_only=off -c statement_timeout=0")
	if printed, err := amcheck.CombinedOutput(); err != nil {
		return postgres.Failure("pg_amcheck", err, string(printed))
	}
	return nil
}

// ask runs the query as a role that can read everything, and do nothing else.
func (d *Drill) ask(ctx context.Context, server *postgres.Server) error {
	role := "pgsteady_drill_" + strings.ToLower(rand.Text()[:8])
	err := postgres.Session(ctx, server.Address()+postgres.Unaffected, func(admin *pgx.Conn) error {
		return admin.PgConn().Exec(ctx, "CREATE ROLE "+role+" LOGIN BYPASSRLS IN ROLE pg_read_all_data; GRANT CONNECT ON DATABASE "+postgres.Ident(d.Database)+" TO "+role).Close()
	})
	if err == nil {
		err = postgres.Session(ctx, postgres.With(server.Address()+" role=none user="+role, "dbname", d.Database), func(reader *pgx.Conn) error {
			if _, err := reader.Exec(ctx, `SET search_path = public; SET statement_timeout = '1h'; BEGIN READ ONLY`); err != nil {
				return err
			}
			// This protocol takes one statement, which thus cannot leave the transaction.
			result := reader.PgConn().ExecParams(ctx, d.Query, nil, nil, nil, nil).Read()
			isTrue := len(result.Rows) == 1 && len(result.Rows[0]) == 1 && result.FieldDescriptions[0].DataTypeOID == pgtype.BoolOID && string(result.Rows[0][0]) == "t"
			if result.Err == nil && !isTrue {
				return errors.New("it does not give true")
			}
			return result.Err
		})
	}
	if err != nil {
		return fmt.Errorf("the query of spec.backup.drill.check: %w", err)
	}
	return nil
}
