// Package collation finds the indexes that another C library or ICU has sorted, and rebuilds them.
// Such an index gives wrong answers with no error: https://wiki.postgresql.org/wiki/Locale_data_changes
//
// Each server is a superuser's connection string of keywords.
package collation

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/postgres/pgsession"
)

// The providers whose order depends on a library, as pg_collation spells them.
const (
	Libc = "c"
	ICU  = "i"
)

// Use is a collation of one database, and what is stored in its order.
type Use struct {
	Database, Name   string
	Provider, Locale string
	// Recorded is the version that the catalog has, and Actual that of the server's library.
	Recorded, Actual string
	// Refresh is the statement that records the actual version.
	Refresh string
	Indexes []string
	// Partitioned are the tables that are split into ranges of it.
	Partitioned []string
}

// IsStale is true if the server's library may sort otherwise than the one that was recorded.
func (u Use) IsStale() bool { return u.Recorded != u.Actual }

// Dependent is a common table expression: each index or partitioned table, with each collation that it uses.
// The database's own has oid 100. B-trees of jsonb and of rows compare text by that, and do not say so.
const Dependent = `dependent (used, relation, is_index) AS (
	SELECT used, indexrelid, true FROM pg_index JOIN pg_class c ON c.oid = indexrelid, LATERAL (
		SELECT unnest(indcollation::oid[])
		UNION SELECT found[1]::oid FROM regexp_matches(concat(indexprs, indpred), ':inputcollid ([0-9]+)', 'g') found
		UNION SELECT 100 FROM pg_opclass o WHERE o.oid = ANY (indclass::oid[]) AND opcmethod = (SELECT oid FROM pg_am WHERE amname = 'btree')
			AND opcintype IN ('jsonb'::regtype, 'record'::regtype)) u (used)
	WHERE indexrelid >= 16384 AND indisvalid AND relkind = 'i' AND relpersistence <> 't'
	UNION SELECT unnest(partcollation::oid[]), partrelid, false FROM pg_partitioned_table WHERE partstrat = 'r')`

// JSON reaches the columns that only some versions have.
const selectUses = `
WITH ` + Dependent + `,
known (oid, name, provider, locale, recorded, actual, refresh) AS MATERIALIZED (
	SELECT oid, 'collation ' || oid::regcollation, collprovider::text, coalesce(j ->> 'colllocale', j ->> 'colliculocale', collcollate),
		collversion, pg_collation_actual_version(oid), format('ALTER COLLATION %%s REFRESH VERSION', oid::regcollation)
	FROM pg_collation c, to_jsonb(c) j WHERE oid <> 100 AND oid IN (SELECT used FROM dependent)
	UNION ALL
	SELECT 100, '` + ofDatabaseName + `', coalesce(j ->> 'datlocprovider', 'c'), coalesce(j ->> 'datlocale', j ->> 'daticulocale', datcollate), own.*
	FROM pg_database d, to_jsonb(d) j, LATERAL (%s) own WHERE datname = current_database())
SELECT current_database()::text, name, provider, locale, coalesce(recorded, ''), actual, refresh,
	coalesce(array_agg(relation::regclass::text ORDER BY relation) FILTER (WHERE is_index), '{}'),
	coalesce(array_agg(relation::regclass::text ORDER BY relation) FILTER (WHERE NOT is_index), '{}')
FROM known JOIN dependent ON used = oid WHERE actual IS NOT NULL AND provider IN ('c', 'i') GROUP BY 2, 3, 4, 5, 6, 7 ORDER BY 2`

const (
	ofDatabaseName = "the default collation"

	ofDatabase = `SELECT datcollversion, pg_database_collation_actual_version(d.oid), format('ALTER DATABASE %I REFRESH COLLATION VERSION', datname)`
	// 14 records no version for a database. It has only libc for one, all of whose locales have the library's version.
	ofDatabaseIn14 = `SELECT collversion, pg_collation_actual_version(oid), format('ALTER COLLATION %s REFRESH VERSION', oid::regcollation)
		FROM pg_collation WHERE collprovider = 'c' AND collversion IS NOT NULL AND datcollate !~* '^(C|POSIX)($|\.)' ORDER BY oid LIMIT 1`
)

func recordsDatabases(conn *pgx.Conn) bool { return pgsession.Major(conn) >= 15 }

func usesIn(ctx context.Context, conn *pgx.Conn) ([]Use, error) {
	own := ofDatabaseIn14
	if recordsDatabases(conn) {
		own = ofDatabase
	}
	return postgres.Rows[Use](conn.Query(ctx, fmt.Sprintf(selectUses, own)))
}

// Uses returns those of all databases that take connections.
func Uses(ctx context.Context, server string) (uses []Use, err error) {
	err = postgres.EachDatabase(ctx, server, func(conn *pgx.Conn) error {
		found, err := usesIn(ctx, conn)
		uses = append(uses, found...)
		return err
	})
	return uses, err
}

// Stale keeps those that are.
func Stale(uses []Use) []Use {
	return slices.DeleteFunc(slices.Clone(uses), func(use Use) bool { return !use.IsStale() })
}

// Describe names the first few of what depends on some collations, for a status.
func Describe(uses []Use) string {
	const most = 5
	var phrases []string
	room, total := most, 0
	for _, use := range uses {
		names := slices.Concat(use.Partitioned, use.Indexes)
		if total += len(names); room > 0 {
			names = names[:min(len(names), room)]
			room -= len(names)
			phrases = append(phrases, fmt.Sprintf("%s in database %q, by %s (version %s, and then %s)",
				strings.Join(names, ", "), use.Database, use.Name, cmp.Or(use.Recorded, "unknown"), use.Actual))
		}
	}
	if total > most {
		phrases = append(phrases, fmt.Sprintf("and %d more", total-most))
	}
	return strings.Join(phrases, "; ")
}
