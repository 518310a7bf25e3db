package postgres

import (
	"context"
	"maps"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Connect opens a session on which the user's settings have no effect.
func Connect(ctx context.Context, server string) (*pgx.Conn, error) {
	config, err := pgx.ParseConfig(server)
	if err != nil {
		return nil, err
	}
	config.DefaultQueryExecMode = pgx.QueryExecModeSimpleProtocol
	maps.Copy(config.RuntimeParams, map[string]string{
		"application_name": "pgsteady", "search_path": "pg_catalog", "client_encoding": "UTF8", "standard_conforming_strings": "on",
		"default_transaction_read_only": "off", "statement_timeout": "0", "idle_session_timeout": "0",
		"default_transaction_isolation": "read committed", "local_preload_libraries": "", "jit": "off",
		"synchronous_commit": "local", // No replica can connect before the logins are done.
	})
	config.AfterConnect = func(ctx context.Context, connection *pgconn.PgConn) error {
		if connection.ParameterStatus("server_version") < "17" { // It would refuse this at startup too.
			return nil
		}
		return connection.Exec(ctx, "SET transaction_timeout = 0").Close()
	}
	return pgx.ConnectConfig(ctx, config)
}

// Session connects for as long as use takes.
func Session(ctx context.Context, server string, use func(*pgx.Conn) error) error {
	connection, err := Connect(ctx, server)
	if err != nil {
		return err
	}
	defer func() { _ = connection.Close(ctx) }()
	return use(connection)
}

// With sets a keyword of a connection string.
func With(server, keyword, value string) string {
	return server + " " + keyword + "='" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(value) + "'"
}

// Column collects the result of a query with one column.
func Column[T any](rows pgx.Rows, err error) ([]T, error) {
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, pgx.RowTo[T])
}

// Rows collects the result of a query into the exported fields of T, in order.
func Rows[T any](rows pgx.Rows, err error) ([]T, error) {
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, pgx.RowToStructByPos[T])
}
