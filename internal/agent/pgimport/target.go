package pgimport

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// target is the private server that is being filled.
type target struct {
	address string
	major   int
	// admin is in template1, which is never imported and so holds no code from the source.
	admin *pgx.Conn
}

func openTarget(ctx context.Context, address string) (target, error) {
	admin, err := postgres.Connect(ctx, postgres.With(address, "dbname", "template1"))
	if err != nil {
		return target{}, err
	}
	t := target{address: address, admin: admin}
	if err = admin.QueryRow(ctx, "SELECT current_setting('server_version_num')::int / 10000").Scan(&t.major); err != nil {
		_ = admin.Close(ctx)
	}
	return t, err
}

// options keep an imported database's settings and event triggers out of our sessions.
func (t target) options() string {
	options := "-c role=none -c default_transaction_read_only=off -c lock_timeout=0 -c session_replication_role=replica"
	if t.major >= 17 {
		options += " -c event_triggers=off -c transaction_timeout=0"
	}
	return options
}

func (t target) session(ctx context.Context, database string, use func(*pgx.Conn) error) error {
	return postgres.Session(ctx, postgres.With(postgres.With(t.address, "dbname", database), "options", t.options()), use)
}

func (t target) createRoles(ctx context.Context, set roleSet) error {
	existing, err := postgres.Column[string](t.admin.Query(ctx, "SELECT rolname FROM pg_roles"))
	if err != nil {
		return err
	}
	for _, r := range set.roles {
		if !isOrdinary(r.Name) && slices.Contains(existing, r.Name) {
			continue
		}
		r.CreateRole = r.CreateRole && t.major >= 16 // Before that, it is as good as SUPERUSER.
		if err := execute(ctx, t.admin, r.statements()...); err != nil {
			return fmt.Errorf("role %q: %w", r.Name, err)
		}
	}
	for _, m := range set.memberships {
		if err := execute(ctx, t.admin, m.statement()); err != nil {
			return fmt.Errorf("role %q as a member of %q: %w", m.Member, m.Group, err)
		}
	}
	return nil
}

// lobby is where pg_restore creates databases from. In any other encoding, it would convert their names and their owners'.
const lobby = "pgsteady_import"

func (t target) copyDatabases(ctx context.Context, from remote, databases []database) error {
	if err := execute(ctx, t.admin, "CREATE DATABASE "+lobby+" TEMPLATE template0 ENCODING SQL_ASCII LOCALE 'C'"); err != nil {
		return err
	}
	for _, d := range databases {
		if err := t.copyDatabase(ctx, from, d); err != nil {
			return fmt.Errorf("database %q: %w", d.name, err)
		}
	}
	return execute(ctx, t.admin, "DROP DATABASE "+lobby)
}

// Importing postgres replaces that database, and with it what our own roles were granted there.
const ownGrants = `
SELECT format('GRANT EXECUTE ON FUNCTION %s TO %s', oid::regprocedure, grantee::regrole)
FROM pg_proc, aclexplode(proacl) WHERE pg_get_userbyid(grantee) LIKE 'pgsteady%'
UNION ALL
SELECT format('GRANT %s ON DATABASE postgres TO %s', privilege_type, grantee::regrole)
FROM pg_database, aclexplode(datacl) WHERE datname = 'postgres' AND pg_get_userbyid(grantee) LIKE 'pgsteady%'`

func (t target) copyDatabase(ctx context.Context, from remote, d database) error {
	var grants []string
	if d.name == "postgres" {
		err := t.session(ctx, d.name, func(conn *pgx.Conn) (err error) {
			grants, err = postgres.Column[string](conn.Query(ctx, ownGrants))
			return err
		})
		if err != nil {
			return err
		}
	}
	if err := t.stream(ctx, from, d); err != nil {
		return err
	}
	if err := t.resetOwnSettings(ctx, d.name); err != nil {
		return err
	}
	return t.session(ctx, d.name, func(conn *pgx.Conn) error { return execute(ctx, conn, append(grants, "ANALYZE")...) })
}

// resetOwnSettings takes back what the dump said about our roles in that database.
func (t target) resetOwnSettings(ctx context.Context, database string) error {
	names, err := postgres.Column[string](t.admin.Query(ctx, "SELECT rolname FROM pg_roles WHERE rolname ~ $1", ownRole.String()))
	if err != nil {
		return err
	}
	for i, name := range names {
		names[i] = "ALTER ROLE " + postgres.Ident(name) + " IN DATABASE " + postgres.Ident(database) + " RESET ALL"
	}
	return execute(ctx, t.admin, names...)
}

const powersQuery = `
SELECT format('role %I', rolname) || ' ' || md5(r::text) FROM pg_authid r
UNION ALL SELECT format('membership of %s in %s', member::regrole, roleid::regrole) || ' ' || md5(m::text) FROM pg_auth_members m
UNION ALL SELECT format('setting %s', name) || ' ' || md5(setting) FROM pg_file_settings`

// powers describes what no restore has a reason to change.
func (t target) powers(ctx context.Context) ([]string, error) {
	return postgres.Column[string](t.admin.Query(ctx, powersQuery))
}

// requirePowers catches one owner's code that has used the rights of another in the same database.
func (t target) requirePowers(ctx context.Context, before []string) error {
	after, err := t.powers(ctx)
	slices.Sort(before)
	for _, power := range after {
		if _, known := slices.BinarySearch(before, power); !known {
			return fmt.Errorf("code in the source's databases changed the %s during the restore", power[:strings.LastIndex(power, " ")])
		}
	}
	return err
}

// execute bypasses pgx, which would look for placeholders in users' text.
func execute(ctx context.Context, conn *pgx.Conn, statements ...string) error {
	for _, statement := range statements {
		if err := conn.PgConn().Exec(ctx, statement).Close(); err != nil {
			return err
		}
	}
	return nil
}
