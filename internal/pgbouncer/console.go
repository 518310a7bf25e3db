// Package pgbouncer talks to the admin console of the PgBouncer in the same pod.
package pgbouncer

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// See https://www.pgbouncer.org/usage.html#admin-console.

// ConsoleName is both a database and a user, which PgBouncer admits only from its own uid and socket.
const ConsoleName = "pgbouncer"

// Row is by the names of columns.
type Row map[string]string

func (r Row) Number(column string) float64 {
	number, _ := strconv.ParseFloat(r[column], 64)
	return number
}

func Show(ctx context.Context, what string) ([]Row, error) { return console(ctx, "SHOW "+what) }

func Command(ctx context.Context, text string) error {
	_, err := console(ctx, text)
	return err
}

// console outlasts its context, because PgBouncer takes a cancelled command for a RESUME.
func console(ctx context.Context, text string) (rows []Row, err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 4*time.Second)
	defer cancel()
	connection, err := pgconn.Connect(ctx, "host=/tmp port=5432 sslmode=disable user="+ConsoleName+" dbname="+ConsoleName)
	if err != nil {
		return nil, err
	}
	defer func() { _ = connection.Close(ctx) }()
	results, err := connection.Exec(ctx, text).ReadAll()
	for _, result := range results {
		for _, values := range result.Rows {
			next := Row{}
			for at, field := range result.FieldDescriptions {
				next[field.Name] = string(values[at])
			}
			rows = append(rows, next)
		}
	}
	return rows, err
}

// Setting reads one entry of a command that lists keys and values.
func Setting(ctx context.Context, what, key string) Row {
	rows, _ := Show(ctx, what)
	if at := slices.IndexFunc(rows, func(r Row) bool { return r["key"] == key }); at >= 0 {
		return rows[at]
	}
	return nil
}

// Settings has the value of each setting, by its name.
func Settings(ctx context.Context) (Row, error) {
	rows, err := Show(ctx, "CONFIG")
	settings := Row{}
	for _, row := range rows {
		settings[row["key"]] = row["value"]
	}
	return settings, err
}

func IsPaused(ctx context.Context) bool { return Setting(ctx, "STATE", "paused")["value"] == "yes" }

// Obsolete lists the connections to servers that were there at the last RECONNECT.
func Obsolete(ctx context.Context) ([]Row, error) {
	servers, err := Show(ctx, "SERVERS")
	return slices.DeleteFunc(servers, func(server Row) bool { return server["close_needed"] != "1" }), err
}
