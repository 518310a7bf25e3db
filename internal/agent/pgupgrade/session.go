package pgupgrade

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

func session(ctx context.Context, server string, use func(*pgx.Conn) error) error {
	return postgres.Session(ctx, postgres.With(server, "options", sessionOptions), use)
}

// A limit of -2 marks a database whose drop was interrupted.
const databasesQuery = "SELECT datname FROM pg_database WHERE datallowconn AND datconnlimit <> -2 ORDER BY 1"

func inDatabase(ctx context.Context, server, database string, use func(*pgx.Conn) error) error {
	if err := session(ctx, postgres.With(server, "dbname", database), use); err != nil {
		return fmt.Errorf("database %q: %w", database, err)
	}
	return nil
}
