package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// Unaffected ends a superuser's connection string. A database's owner can set the role of everyone who connects. As a replica, a session fires no trigger.
const Unaffected = " role=none session_replication_role=replica lock_timeout=0"

// A limit of -2 marks a database whose drop was interrupted.
const selectDatabases = "SELECT datname FROM pg_database WHERE datallowconn AND datconnlimit <> -2 ORDER BY 1"

// EachDatabase opens a superuser's session in each database that takes connections, until one fails.
func EachDatabase(ctx context.Context, server string, use func(*pgx.Conn) error) error {
	var databases []string
	err := Session(ctx, server+Unaffected, func(conn *pgx.Conn) (err error) {
		databases, err = Column[string](conn.Query(ctx, selectDatabases))
		return err
	})
	if err != nil {
		return err
	}
	for _, database := range databases {
		if err := Session(ctx, With(server+Unaffected, "dbname", database), use); err != nil {
			return fmt.Errorf("database %q: %w", database, err)
		}
	}
	return nil
}
