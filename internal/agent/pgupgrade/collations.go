package pgupgrade

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Built-in collations are missing from pg_depend. The database's own has oid 100.
const collationsInUse = `
SELECT 'collation ' || oid::regcollation, pg_collation_actual_version(oid) FROM pg_collation
WHERE oid <> 100 AND oid IN (
	SELECT refobjid FROM pg_depend WHERE refclassid = 'pg_collation'::regclass
	UNION SELECT unnest(indcollation::oid[]) FROM pg_index UNION SELECT unnest(partcollation::oid[]) FROM pg_partitioned_table)
UNION ALL SELECT 'the default collation', %s FROM pg_database WHERE datname = current_database()`

// 14 has only libc for databases, all of whose locales have the library's version.
const defaultVersionBefore15 = `CASE WHEN datcollate !~* '^(C|POSIX)($|\.)' THEN
	(SELECT max(pg_collation_actual_version(oid)) FROM pg_collation WHERE collprovider = 'c') END`

// collationVersions asks the server's libraries about each collation that is in use and has a version.
func collationVersions(ctx context.Context, server string, major int, databases []string) (map[string]string, error) {
	defaultVersion := "pg_database_collation_actual_version(oid)"
	if major < 15 {
		defaultVersion = defaultVersionBefore15
	}
	found := map[string]string{}
	for _, database := range databases {
		err := inDatabase(ctx, server, database, func(conn *pgx.Conn) error {
			var name string
			var version *string
			rows, _ := conn.Query(ctx, fmt.Sprintf(collationsInUse, defaultVersion))
			_, err := pgx.ForEachRow(rows, []any{&name, &version}, func() error {
				if version != nil {
					found[fmt.Sprintf("%s in database %q", name, database)] = *version
				}
				return nil
			})
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

func compareCollations(before, after map[string]string) error {
	var changed []string
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if now, known := after[name]; known && now != before[name] {
			changed = append(changed, fmt.Sprintf("%s (%s, then %s)", name, before[name], now))
		}
	}
	if changed != nil {
		return refuse("the new image may sort text differently, which would corrupt indexes; "+
			"use one with the same C library and ICU, or import into a new cluster: %s", strings.Join(changed, ", "))
	}
	return nil
}
