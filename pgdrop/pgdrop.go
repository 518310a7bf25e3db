// Package pgdrop drops a PostgreSQL database or role from whatever state it is in: there, half
// dropped, or gone.
//
// A drop can be stopped at any point and called again. When something stands in its way, it
// returns a [*BlockedError] that names it; call again when that is gone. An administrator with only
// CREATEDB and CREATEROLE is enough, on PostgreSQL 14 or later.
package pgdrop

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/postgres/pgsession"
)

// Connector runs use on an administrator's connection to database, or to the maintenance database
// if that is "". A drop holds one connection at a time.
//
// [Connect] makes one. One of your own must pin search_path to pg_catalog, since the database may
// belong to someone else, and should set lock_timeout and statement_timeout.
type Connector func(ctx context.Context, database string, use func(*pgx.Conn) error) error

// Connect returns a Connector that opens a connection for each use, with config's database as the
// maintenance database. A statement may take 60 seconds, and wait 2 for a lock. The Tracer and
// AfterConnect of config are not used.
func Connect(config *pgx.ConnConfig) Connector {
	pinned := config.Copy()
	pinned.ConnectTimeout = cmp.Or(pinned.ConnectTimeout, pgsession.DefaultConnectTimeout)
	pgsession.Pin(pinned, pgsession.DefaultStatementTimeout, pgsession.DefaultLockTimeout)
	return func(ctx context.Context, database string, use func(*pgx.Conn) error) error {
		target := pinned.Copy()
		target.Database = cmp.Or(database, pinned.Database)
		conn, err := pgx.ConnectConfig(ctx, target)
		if err != nil {
			return err
		}
		defer func() { _ = conn.Close(ctx) }()
		return use(conn)
	}
}
