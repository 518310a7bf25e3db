// Package imagecheck holds what a running server uses against an empty server of a new image.
package imagecheck

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/postgres/collation"
	"github.com/pgsteady/pgsteady/internal/postgres/extensions"
	"github.com/pgsteady/pgsteady/internal/postgres/pgsession"
)

// Findings are empty if the image can take the running one's place, one member at a time.
type Findings struct {
	// Lacking names each extension, library and locale that a database uses, and the image does not have.
	Lacking []string
	// Unsorted have the running version as Recorded, and the image's as Actual.
	Unsorted []collation.Use
}

// need is something that a database has from its image.
type need struct{ Kind, Name, Version, Database string }

const selectNeeds = `
SELECT *, current_database()::text FROM (
	SELECT 'extension', extname::text, extversion FROM pg_extension
	UNION SELECT 'library', regexp_replace(file, '^\$libdir/|\.so$', '', 'g'), '' FROM (
		SELECT probin FROM pg_proc WHERE oid >= 16384
		UNION SELECT plugin FROM pg_replication_slots WHERE database = current_database()
		UNION SELECT btrim(unnest(string_to_array(current_setting('shared_preload_libraries'), ',')), ' "')) files (file)
		WHERE file ~ '^(\$libdir/)?[^/]+$'
	UNION SELECT 'locale', unnest(ARRAY[datcollate::text, datctype::text]), '' FROM pg_database WHERE datname = current_database()
	UNION SELECT 'locale', unnest(ARRAY[collcollate::text, collctype::text]), '' FROM pg_collation WHERE collprovider = 'c' AND oid IN (
		SELECT attcollation FROM pg_attribute UNION SELECT typcollation FROM pg_type)) needs ORDER BY 1, 2`

// These take a need's name and version. An unknown locale is an error. The code of an extension serves the versions from which it can be updated.
var has = map[string]string{
	"extension": `SELECT EXISTS (SELECT FROM pg_available_extensions WHERE name = $1 AND CASE WHEN $2 IN ('', default_version) THEN true ELSE
		EXISTS (SELECT FROM pg_extension_update_paths(name) WHERE source = $2 AND target = default_version AND path IS NOT NULL) END)`,
	"library": `SELECT (pg_stat_file(setting || '/' || $1 || '.so' || $2, true)).size IS NOT NULL FROM pg_config WHERE name = 'PKGLIBDIR'`,
	"locale":  `SELECT set_config('lc_time', $1 || $2, true) IS NOT NULL`,
}

// Compare only reads from live. Both are a superuser's connection strings of keywords.
func Compare(ctx context.Context, live, empty string) (found Findings, err error) {
	var needs []need
	err = postgres.EachDatabase(ctx, live, func(conn *pgx.Conn) error {
		all, err := postgres.Rows[need](conn.Query(ctx, selectNeeds))
		if err != nil {
			return err
		}
		// What the running image lacks too is no reason to keep it.
		lacking, err := lackingOn(ctx, conn, all)
		needs = append(needs, slices.DeleteFunc(all, func(n need) bool { return slices.Contains(lacking, n) })...)
		return err
	})
	if err != nil {
		return found, err
	}
	uses, err := collation.Uses(ctx, live)
	if err != nil {
		return found, err
	}
	err = postgres.Session(ctx, empty, func(conn *pgx.Conn) error {
		lacking, err := lackingOn(ctx, conn, needs)
		if found.Lacking = describe(lacking); err != nil || len(lacking) > 0 {
			return err
		}
		for i, use := range uses {
			uses[i].Recorded = use.Actual
			if uses[i].Actual, err = versionOn(ctx, conn, use); err != nil {
				return fmt.Errorf("%s of database %q: %w", use.Name, use.Database, err)
			}
		}
		found.Unsorted = collation.Stale(uses)
		return nil
	})
	return found, err
}

func lackingOn(ctx context.Context, conn *pgx.Conn, needs []need) (lacking []need, err error) {
	for _, n := range needs {
		var isThere bool
		version := n.Version
		if extensions.Extended[n.Name].HoldsNoData {
			version = "" // It is made anew.
		}
		if err := conn.QueryRow(ctx, has[n.Kind], n.Name, version).Scan(&isThere); err != nil && pgsession.State(err) != pgsession.InvalidParameterValue {
			return nil, fmt.Errorf("looking for the %s %s: %w", n.Kind, n.Name, err)
		}
		if !isThere {
			lacking = append(lacking, n)
		}
	}
	return lacking, nil
}

// describe names each once, with the first database that has it.
func describe(needs []need) (phrases []string) {
	for _, n := range needs {
		what := fmt.Sprintf("the %s %s of database ", n.Kind, strings.TrimSpace(n.Name+" "+n.Version))
		if !slices.ContainsFunc(phrases, func(phrase string) bool { return strings.HasPrefix(phrase, what) }) {
			phrases = append(phrases, fmt.Sprintf("%s%q", what, n.Database))
		}
	}
	return phrases
}

// versionOn asks a server that initdb has just made. All locales of the C library have that library's version.
func versionOn(ctx context.Context, conn *pgx.Conn, use collation.Use) (version string, err error) {
	query := `SELECT coalesce(max(collversion), 'none') FROM pg_collation WHERE collprovider = 'c'`
	if use.Provider == collation.ICU {
		query = `SELECT collversion FROM pg_collation WHERE collname = 'asked'`
		_, err = conn.Exec(ctx, "DROP COLLATION IF EXISTS public.asked; CREATE COLLATION public.asked (provider = icu, locale = "+postgres.Literal(use.Locale)+")")
	}
	if err == nil {
		err = conn.QueryRow(ctx, query).Scan(&version)
	}
	return version, err
}
