package collation

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// underWay is an empty schema in the database postgres, which is there until every database has the same versions again.
const underWay = "pgsteady_rebuilding"

// One collation of each version stands for its like. A tenant can make a collation with any version, but not in this database.
const selectDiffer = `
SELECT to_regnamespace('` + underWay + `') IS NOT NULL OR EXISTS (
	SELECT FROM (SELECT min(oid) oid, collversion FROM pg_collation WHERE collversion IS NOT NULL AND collnamespace = 'pg_catalog'::regnamespace
		GROUP BY collprovider, collversion) sample WHERE collversion <> pg_collation_actual_version(oid))`

const (
	staleDatabase = `datcollversion <> pg_database_collation_actual_version(oid)`

	selectRefreshes = `SELECT format('ALTER COLLATION %s REFRESH VERSION', oid::regcollation) FROM pg_collation
		WHERE CASE WHEN collversion IS NOT NULL AND collencoding IN (-1, pg_char_to_encoding(getdatabaseencoding()))
			THEN collversion <> pg_collation_actual_version(oid) END`
	selectDatabasesRefresh = ` UNION ALL SELECT format('ALTER DATABASE %I REFRESH COLLATION VERSION', datname) FROM pg_database
		WHERE datname = current_database() AND ` + staleDatabase
)

// LibrariesDiffer says with one query whether any Use can be stale.
func LibrariesDiffer(ctx context.Context, server string) (differ bool, err error) {
	err = postgres.Session(ctx, server, func(conn *pgx.Conn) error {
		query := selectDiffer
		if recordsDatabases(conn) {
			query += " OR EXISTS (SELECT FROM pg_database WHERE datallowconn AND datconnlimit <> -2 AND " + staleDatabase + ")"
		}
		return conn.QueryRow(ctx, query).Scan(&differ)
	})
	return differ, err
}

// Rebuild sorts every stale index anew, and records the versions of the server's libraries. It can be interrupted.
func Rebuild(ctx context.Context, server string) error {
	send := func(statements string) error {
		return postgres.Session(ctx, server, func(conn *pgx.Conn) error { return conn.PgConn().Exec(ctx, statements).Close() })
	}
	// New databases get their recorded versions from template0.
	if err := send("CREATE SCHEMA IF NOT EXISTS " + underWay + "; ALTER DATABASE template0 ALLOW_CONNECTIONS true"); err != nil {
		return err
	}
	if err := postgres.EachDatabase(ctx, server, func(conn *pgx.Conn) error { return rebuildIn(ctx, conn) }); err != nil {
		return err
	}
	return send("ALTER DATABASE template0 ALLOW_CONNECTIONS false; DROP SCHEMA " + underWay)
}

// rebuildIn takes one transaction, so that a database's record is true of all its indexes, whichever library opens it next.
func rebuildIn(ctx context.Context, conn *pgx.Conn) error {
	uses, err := usesIn(ctx, conn)
	if err != nil {
		return err
	}
	var statements []string
	for _, use := range Stale(uses) {
		if len(use.Partitioned) > 0 {
			return fmt.Errorf("rows may lie in the wrong partitions of %s; move those, rebuild the indexes, and run: %s", strings.Join(use.Partitioned, ", "), use.Refresh)
		}
		for _, index := range use.Indexes {
			statements = append(statements, "REINDEX INDEX "+index)
		}
	}
	query := selectRefreshes
	if recordsDatabases(conn) {
		query += selectDatabasesRefresh
	}
	refreshes, err := postgres.Column[string](conn.Query(ctx, query))
	if err != nil {
		return err
	}
	slices.Sort(statements)
	return conn.PgConn().Exec(ctx, strings.Join(append(slices.Compact(statements), refreshes...), "; ")).Close()
}
