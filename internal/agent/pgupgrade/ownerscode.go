package pgupgrade

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// pg_upgrade restores each schema as the superuser, and cannot be told otherwise. It reads no rows, so the code of
// an ordinary role can run in only two ways: PostgreSQL works out the calls in an expression whose arguments are
// constant, and it checks a constant against the domains in its type. A schema in which either would happen is refused.

// Built-in functions have oids of at most four digits.
const selectExpressions = `
WITH expression (owner, tree, relation, source, name) AS (
	SELECT relowner, tree, c.oid, 'ONLY ' || c.oid::regclass, c.oid::regclass::text FROM pg_class c JOIN (
		SELECT adrelid, adbin FROM pg_attrdef JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum AND attgenerated <> ''
		UNION ALL SELECT conrelid, conbin FROM pg_constraint
		UNION ALL SELECT partrelid, partexprs FROM pg_partitioned_table
		UNION ALL SELECT indrelid, indexprs FROM pg_index UNION ALL SELECT indrelid, indpred FROM pg_index
		UNION ALL SELECT stxrelid, stxexprs FROM pg_statistic_ext) e (relation, tree) ON relation = c.oid
	UNION ALL
	SELECT typowner, conbin, 0, format('(SELECT NULL::%s AS value OFFSET 0) v', typbasetype::regtype), t.oid::regtype::text
	FROM pg_type t JOIN pg_constraint ON contypid = t.oid)
SELECT rolname::text, format('EXPLAIN SELECT %s FROM %s', pg_get_expr(tree, relation), source), name
FROM expression JOIN pg_roles r ON r.oid = owner WHERE NOT rolsuper AND tree::text ~ 'funcid [0-9]{5}' ORDER BY 1, 3`

// Inside such a function, nothing can switch back to the session's superuser.
const createPlanner = `CREATE FUNCTION pg_temp.plan(statement text) RETURNS void LANGUAGE plpgsql SECURITY DEFINER AS 'BEGIN EXECUTE statement; END'`

const selectCalled = `
SELECT p.oid::regprocedure::text FROM pg_proc p JOIN pg_roles r ON r.oid = proowner
WHERE NOT rolsuper AND NOT prosecdef AND pg_stat_get_xact_function_calls(p.oid) > 0 ORDER BY 1`

// A domain matters if its check can do more than the immutable functions of a superuser, and so does each type that contains it.
const selectCheckedConstants = `
WITH RECURSIVE checked (type, domain) AS (
	SELECT t.oid, t.oid FROM pg_type t JOIN pg_constraint ON contypid = t.oid JOIN pg_roles r ON r.oid = typowner
	WHERE NOT rolsuper AND (conbin::text ~ 'COERCETODOMAIN |COERCEVIAIO' OR EXISTS (
		SELECT FROM regexp_matches(conbin::text, 'funcid ([0-9]+)', 'g') found JOIN pg_proc p ON p.oid = found[1]::oid JOIN pg_roles o ON o.oid = proowner
		WHERE NOT prosecdef AND (NOT o.rolsuper OR provolatile <> 'i')))
	UNION
	SELECT whole, domain FROM checked JOIN (
		SELECT oid, typelem FROM pg_type UNION ALL SELECT oid, typbasetype FROM pg_type
		UNION ALL SELECT reltype, atttypid FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
		UNION ALL SELECT rngtypid, rngsubtype FROM pg_range UNION ALL SELECT rngmultitypid, rngsubtype FROM pg_range) parts (whole, part) ON part = type),
tree (tree) AS (
	SELECT adbin::text FROM pg_attrdef UNION ALL SELECT conbin::text FROM pg_constraint UNION ALL SELECT typdefaultbin::text FROM pg_type
	UNION ALL SELECT unnest(ARRAY[indexprs::text, indpred::text]) FROM pg_index
	UNION ALL SELECT unnest(ARRAY[ev_qual::text, ev_action::text]) FROM pg_rewrite WHERE oid >= 16384
	UNION ALL SELECT unnest(ARRAY[proargdefaults::text, prosqlbody::text]) FROM pg_proc
	UNION ALL SELECT unnest(ARRAY[polqual::text, polwithcheck::text]) FROM pg_policy
	UNION ALL SELECT tgqual::text FROM pg_trigger UNION ALL SELECT partexprs::text FROM pg_partitioned_table UNION ALL SELECT relpartbound::text FROM pg_class
	UNION ALL SELECT stxexprs::text FROM pg_statistic_ext UNION ALL SELECT to_jsonb(p) ->> 'prqual' FROM pg_publication_rel p)
SELECT DISTINCT 'the check of the domain ' || domain::regtype FROM checked WHERE type IN (
	SELECT found[1]::oid FROM tree, regexp_matches(tree, ':consttype ([0-9]+) ', 'g') found
	UNION SELECT atttypid FROM pg_attribute WHERE atthasmissing
	UNION SELECT aggtranstype FROM pg_aggregate WHERE agginitval IS NOT NULL UNION SELECT aggmtranstype FROM pg_aggregate WHERE aggminitval IS NOT NULL)
ORDER BY 1`

// refuseOwnersCode is for a private server. It changes nothing.
func refuseOwnersCode(ctx context.Context, server string, databases []string) error {
	for _, database := range databases {
		var found []string
		err := inDatabase(ctx, server, database, func(conn *pgx.Conn) (err error) {
			if found, err = postgres.Column[string](conn.Query(ctx, selectCheckedConstants)); err == nil && len(found) == 0 {
				found, err = calledInPlanning(ctx, conn)
			}
			return err
		})
		if err != nil {
			return err
		}
		if len(found) > 0 {
			return refuse("pg_upgrade would run code of an ordinary role as the superuser; in database %q, make these SECURITY DEFINER, "+
				"or no longer apply them to constants: %s", database, postgres.OneLine(strings.Join(found, ", "), maxErrorBytes/2))
		}
	}
	return nil
}

// calledInPlanning plans each expression as its owner, and sees which functions that has called.
func calledInPlanning(ctx context.Context, conn *pgx.Conn) ([]string, error) {
	expressions, err := postgres.Rows[struct{ Owner, Statement, Name string }](conn.Query(ctx, selectExpressions))
	if err != nil || len(expressions) == 0 {
		return nil, err
	}
	// The session ends without a commit, so no deferred trigger fires.
	if _, err := conn.Exec(ctx, "BEGIN; SET track_functions = 'all'; SET session_replication_role = replica; "+createPlanner); err != nil {
		return nil, err
	}
	for _, e := range expressions {
		statements := "ALTER FUNCTION pg_temp.plan OWNER TO " + postgres.Ident(e.Owner) + "; SELECT pg_temp.plan(" + postgres.Literal(e.Statement) + "); " +
			"SET search_path = pg_catalog, pg_temp" // A function may have changed it.
		if err := conn.PgConn().Exec(ctx, statements).Close(); err != nil {
			// A call that fails is not counted, and might succeed for a superuser.
			return []string{"the functions in an expression of " + e.Name}, ctx.Err()
		}
	}
	return postgres.Column[string](conn.Query(ctx, selectCalled))
}
