package pgrestore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/postgres/pgsession"
)

// loader is the login that restores what ordinary roles own. SET ROLE would not do: their code could reset that.
const loader = "pgsteady_loader"

// The owners' code has no reason to change the schema. It could otherwise put its own table where the superuser is about to load one.
const createLoader = `
CREATE ROLE ` + loader + ` LOGIN;
CREATE SCHEMA ` + loader + `;
CREATE FUNCTION ` + loader + `.guard() RETURNS event_trigger LANGUAGE plpgsql SET search_path = pg_catalog AS $$
DECLARE callers text;
BEGIN
	GET DIAGNOSTICS callers = PG_CONTEXT;
	IF session_user = '` + loader + `' AND strpos(callers, chr(10)) > 0 THEN
		RAISE EXCEPTION 'a function of the database tried %, while its tables were restored', tg_tag;
	END IF;
END $$;
CREATE EVENT TRIGGER ` + loader + ` ON ddl_command_start EXECUTE FUNCTION ` + loader + `.guard();
ALTER EVENT TRIGGER ` + loader + ` ENABLE ALWAYS`

// What PostgreSQL makes beside a range type stays with its maker, as in any restore.
const dropLoader = `DROP SCHEMA ` + loader + ` CASCADE; REASSIGN OWNED BY ` + loader + ` TO postgres; DROP ROLE ` + loader

// Privileges are restored last, so until then everybody is lent those that making an object needs.
const selectLacking = `
SELECT format('%s ON SCHEMA %I', privilege, nspname) FROM pg_namespace, unnest('{USAGE,CREATE}'::text[]) privilege
WHERE nspname !~ '^pg_' AND nspname NOT IN ('information_schema', '` + loader + `') AND NOT has_schema_privilege('public', oid, privilege)
UNION ALL SELECT format('CONNECT ON DATABASE %I', current_database()) WHERE NOT has_database_privilege('public', current_database(), 'CONNECT')
UNION ALL SELECT format('USAGE ON FOREIGN SERVER %I', srvname) FROM pg_foreign_server WHERE NOT has_server_privilege('public', oid, 'USAGE')
UNION ALL SELECT format('REFERENCES ON TABLE %s', oid::regclass) FROM pg_class
WHERE oid >= 16384 AND relkind IN ('r', 'p') AND oid IN (SELECT indrelid FROM pg_index WHERE indisunique)
  AND NOT has_table_privilege('` + loader + `', oid, 'REFERENCES')`

// rights is the superuser's session in the database, and what it has to take back.
type rights struct {
	conn *pgx.Conn
	undo []string
}

func (r *rights) execute(ctx context.Context, statements ...string) error {
	return r.conn.PgConn().Exec(ctx, strings.Join(statements, ";\n")).Close()
}

func (r *rights) createLoader(ctx context.Context, owners map[string]bool, parameters []string) error {
	var database string
	var limit int
	if err := r.conn.QueryRow(ctx, "SELECT quote_ident(datname), datconnlimit FROM pg_database WHERE datname = current_database()").Scan(&database, &limit); err != nil {
		return err
	}
	r.undo = []string{fmt.Sprintf("ALTER DATABASE %s CONNECTION LIMIT %d", database, limit)}
	statements := []string{createLoader, "ALTER DATABASE " + database + " CONNECTION LIMIT -1"}
	for _, owner := range slices.Sorted(maps.Keys(owners)) {
		statements = append(statements, "GRANT "+postgres.Ident(owner)+" TO "+loader)
	}
	for _, parameter := range parameters {
		if privilege := "SET ON PARAMETER " + pgx.Identifier(strings.Split(parameter, ".")).Sanitize(); pgsession.Major(r.conn) >= 15 {
			statements, r.undo = append(statements, "GRANT "+privilege+" TO "+loader), append(r.undo, "REVOKE "+privilege+" FROM "+loader)
		}
	}
	return r.execute(ctx, statements...)
}

// lend precedes each step of the loader, as the one before may have made more.
func (r *rights) lend(ctx context.Context) error {
	lacking, err := postgres.Column[string](r.conn.Query(ctx, selectLacking))
	for _, privilege := range lacking {
		if r.undo = append(r.undo, "REVOKE "+privilege+" FROM PUBLIC"); err == nil {
			err = r.execute(ctx, "GRANT "+privilege+" TO PUBLIC")
		}
	}
	return err
}

func (r *rights) takeBack(ctx context.Context) error {
	for _, statement := range append(r.undo, dropLoader) {
		if err := r.execute(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}
