package pooler

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// See https://www.pgbouncer.org/usage.html#admin-console.

// consoleName is both a database and a user, which PgBouncer admits only from its own uid and socket.
const consoleName = "pgbouncer"

// row is by the names of columns.
type row map[string]string

func (r row) number(column string) float64 {
	number, _ := strconv.ParseFloat(r[column], 64)
	return number
}

func show(ctx context.Context, what string) ([]row, error) { return console(ctx, "SHOW "+what) }

func command(ctx context.Context, text string) error {
	_, err := console(ctx, text)
	return err
}

// console outlasts its context, because PgBouncer takes a cancelled command for a RESUME.
func console(ctx context.Context, text string) (rows []row, err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 4*time.Second)
	defer cancel()
	connection, err := pgconn.Connect(ctx, "host=/tmp port=5432 sslmode=disable user="+consoleName+" dbname="+consoleName)
	if err != nil {
		return nil, err
	}
	defer func() { _ = connection.Close(ctx) }()
	results, err := connection.Exec(ctx, text).ReadAll()
	for _, result := range results {
		for _, values := range result.Rows {
			next := row{}
			for at, field := range result.FieldDescriptions {
				next[field.Name] = string(values[at])
			}
			rows = append(rows, next)
		}
	}
	return rows, err
}

// setting reads one entry of a command that lists keys and values.
func setting(ctx context.Context, what, key string) row {
	rows, _ := show(ctx, what)
	if at := slices.IndexFunc(rows, func(r row) bool { return r["key"] == key }); at >= 0 {
		return rows[at]
	}
	return nil
}

func isPaused(ctx context.Context) bool { return setting(ctx, "STATE", "paused")["value"] == "yes" }

// obsolete lists the connections to servers that were there at the last RECONNECT.
func obsolete(ctx context.Context) ([]row, error) {
	servers, err := show(ctx, "SERVERS")
	return slices.DeleteFunc(servers, func(server row) bool { return server["close_needed"] != "1" }), err
}
