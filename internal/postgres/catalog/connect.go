package catalog

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// PostgreSQL lets every login connect to a new database, and has no way to refuse only some. So on a server
// that pgsteady runs, the databases that nobody declares are closed to PUBLIC, once it has a declared login.

// databaseGrants is a lock: two changes of one database's privileges would collide.
const databaseGrants = "privileges on databases"

// Those who keep their access are the logins that are not ours, and whoever was granted something inside.
const selectOpenDatabases = `
	SELECT datname, ARRAY(
		SELECT rolname FROM pg_roles r
		WHERE NOT rolsuper AND r.oid <> datdba AND rolname !~ '^(pg|pgsteady)_' AND (
			rolcanlogin AND rolname <> $2 AND NOT starts_with(coalesce(shobj_description(r.oid, 'pg_authid'), ''), $1) OR
			datname <> current_database() AND NOT datistemplate AND r.oid IN (SELECT refobjid FROM pg_shdepend WHERE dbid = d.oid AND deptype = 'a'))
		ORDER BY 1)
	FROM pg_database d
	WHERE datallowconn AND datconnlimit <> -2 AND has_database_privilege('public', d.oid, 'CONNECT')
	  AND NOT (starts_with(coalesce(shobj_description(datdba, 'pg_authid'), ''), $1) AND shobj_description(datdba, 'pg_authid') LIKE '%"level":"Owner"%')
	ORDER BY 1`

type openDatabase struct {
	Name  string
	Users []string
}

// readOpenDatabases counts a login that is about to be adopted as ours.
func readOpenDatabases(ctx context.Context, conn *pgx.Conn, adopted string) ([]openDatabase, error) {
	open, err := postgres.Rows[openDatabase](conn.Query(ctx, selectOpenDatabases, markPrefix, adopted))
	if err != nil {
		return nil, fmt.Errorf("list the databases that are open to PUBLIC: %w", err)
	}
	return open, nil
}

// OpenDatabases lists those that nobody declares, and that every login can connect to.
func (s *Server) OpenDatabases(ctx context.Context) (names []string, err error) {
	err = s.pool.With(ctx, "", func(conn *pgx.Conn) error {
		open, err := readOpenDatabases(ctx, conn, "")
		for _, database := range open {
			names = append(names, database.Name)
		}
		return err
	})
	if err != nil {
		return nil, explain(ctx, err)
	}
	return names, nil
}

func (p *pass) closeDatabases(ctx context.Context, plan *rolePlan) error {
	if !p.id.Exclusive || !plan.spec.Login {
		return nil
	}
	adopted := plan.spec.Name
	if plan.keeps() {
		adopted = ""
	}
	return p.exclusively(ctx, databaseGrants, func() error {
		return p.pool.With(ctx, "", func(conn *pgx.Conn) error {
			open, err := readOpenDatabases(ctx, conn, adopted)
			if err != nil {
				return err
			}
			var steps []step
			for _, database := range open {
				public, target := []string{"CONNECT", "TEMPORARY"}, securableDatabase(database.Name)
				steps = append(steps, target.revoke(everyone, public)...)
				for _, user := range database.Users {
					steps = append(steps, target.grant(user, public)...)
				}
			}
			return p.apply(ctx, conn, "", steps...)
		})
	})
}

func securableDatabase(name string) securable {
	return securable{kind: "DATABASE", object: describe("database", name), target: "DATABASE " + postgres.Ident(name)}
}

// giveMaintenance lets a role with powers beyond its databases connect where createdb and exporters do.
func (p *pass) giveMaintenance(ctx context.Context, plan *rolePlan) error {
	wanted := p.id.Exclusive && len(plan.spec.Attributes)+len(plan.spec.MemberOf) > 0
	maintenance := p.pool.Config().MaintenanceDatabase
	var steps []step
	// Before its adoption, it was among the logins that kept their access.
	if p.id.Exclusive && plan.live != nil && plan.live.mark() == nil && !plan.keeps() {
		for _, name := range []string{maintenance, "template1"} {
			steps = append(steps, securableDatabase(name).revoke(plan.spec.Name, []string{"CONNECT", "TEMPORARY"})...)
		}
	}
	connect := map[bool][]string{true: {"CONNECT"}}
	if steps = append(steps, securableDatabase(maintenance).change(plan.spec.Name, connect[plan.mark.Maintenance], connect[wanted])...); len(steps) == 0 {
		return nil
	}
	plan.mark.Maintenance = wanted
	return p.exclusively(ctx, databaseGrants, func() error {
		return p.pool.With(ctx, "", func(conn *pgx.Conn) error { return p.apply(ctx, conn, "", append(steps, plan.markSteps()...)...) })
	})
}
