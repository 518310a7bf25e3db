package catalog

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// A script looks up routines, operators and domains in the extension's schema, where the database's owners can put their own.
// See https://www.postgresql.org/docs/current/extend-extensions.html#EXTEND-EXTENSIONS-SECURITY-SCRIPTS.

var (
	//go:embed extension_aside.sql
	moveAside string
	//go:embed extension_back.sql
	moveBack string
)

// sheltered has a superuser move those out of the script's reach, and back in the same transaction, so that nobody else notices.
func sheltered(next script, steps []step) []step {
	object, names := describe("extension", next.Name), []string{postgres.Literal(next.Name)}
	for _, name := range next.Requires {
		names = append(names, postgres.Literal(name))
	}
	return slices.Concat([]step{
		do(Bookkeeping, object, "SELECT set_config('pgsteady.schema', "+postgres.Literal(next.schema)+", true), "+
			"set_config('pgsteady.extensions', ARRAY["+strings.Join(names, ", ")+"]::text[]::text, true)"),
		do(Bookkeeping, object, moveAside),
	}, steps, []step{do(Bookkeeping, object, moveBack)})
}

// checkPath is for any other administrator, who can only refuse.
func checkPath(ctx context.Context, conn *pgx.Conn, database string, next script) error {
	planted, err := postgres.Column[string](conn.Query(ctx, `
		SELECT pg_describe_object(o.tableoid, o.oid, 0)
		FROM (SELECT tableoid, oid, pronamespace, proowner FROM pg_proc
		      UNION ALL SELECT tableoid, oid, oprnamespace, oprowner FROM pg_operator
		      UNION ALL SELECT tableoid, oid, typnamespace, typowner FROM pg_type WHERE typtype = 'd') o(tableoid, oid, schema, owner)
		JOIN pg_namespace n ON n.oid = o.schema JOIN pg_roles r ON r.oid = o.owner
		WHERE current_database() = $1::text AND nspname = ANY($2::text[]) AND NOT rolsuper AND rolname <> session_user
		ORDER BY 1 LIMIT 1`, database, next.path))
	if err != nil {
		return fmt.Errorf("inspect the schema for extension %q: %w", next.Name, err)
	}
	if len(planted) > 0 {
		return fail(UnsafeSchema, fmt.Sprintf("the script of extension %q could run %s with the administrator's rights: "+
			"give the extension a schema of its own, or install it by hand", next.Name, planted[0]))
	}
	return nil
}
