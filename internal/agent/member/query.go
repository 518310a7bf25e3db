package member

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// query reads one row from the member's own server.
func query(ctx context.Context, text string, results ...any) error {
	return queryOnce(ctx, localServer, text, results...)
}

func queryOnce(ctx context.Context, server, text string, results ...any) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return postgres.Session(ctx, server, func(connection *pgx.Conn) error { return connection.QueryRow(ctx, text).Scan(results...) })
}
