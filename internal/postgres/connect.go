package postgres

import (
	"context"
	"maps"

	"github.com/jackc/pgx/v5"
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
		"default_transaction_read_only": "off", "statement_timeout": "0",
		"synchronous_commit": "local", // No replica can connect before the logins are done.
	})
	return pgx.ConnectConfig(ctx, config)
}
