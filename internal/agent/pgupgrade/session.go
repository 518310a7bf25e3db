package pgupgrade

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

func session(ctx context.Context, server string, use func(*pgx.Conn) error) error {
	conn, err := postgres.Connect(ctx, with(server, "options", sessionOptions))
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	return use(conn)
}

var escapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

// with overrides a keyword in a connection string of either form.
func with(server, keyword, value string) string {
	if !strings.HasPrefix(server, "postgres://") && !strings.HasPrefix(server, "postgresql://") {
		return server + " " + keyword + "='" + escapes.Replace(value) + "'"
	}
	separator := "?"
	if strings.Contains(server, "?") {
		separator = "&"
	}
	return server + separator + keyword + "=" + strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
}

func column(ctx context.Context, conn *pgx.Conn, query string) ([]string, error) {
	rows, _ := conn.Query(ctx, query)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}

// A limit of -2 marks a database whose drop was interrupted.
const databasesQuery = "SELECT datname FROM pg_database WHERE datallowconn AND datconnlimit <> -2 ORDER BY 1"

func inDatabase(ctx context.Context, server, database string, use func(*pgx.Conn) error) error {
	if err := session(ctx, with(server, "dbname", database), use); err != nil {
		return fmt.Errorf("database %q: %w", database, err)
	}
	return nil
}
