package catalog

import (
	"context"
	_ "embed"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/postgres/extensions"
)

//go:embed extension_access.sql
var selectMissingAccess string

// openExtensions gives the owner what it needs to use the extended image's extensions, whose objects are a superuser's.
// A hosted service has its own way for that.
func (p *pass) openExtensions(ctx context.Context, conn *pgx.Conn, spec Database) error {
	var names []string
	for _, extension := range spec.Extensions {
		if extensions.IsExtended(extension.Name) && spec.checkTrust(Offer{Name: extension.Name}) == nil {
			names = append(names, extension.Name)
		}
	}
	if len(names) == 0 || !p.administrator(conn).superuser {
		return nil
	}
	missing, err := postgres.Rows[struct{ Extension, Statement string }](conn.Query(ctx, selectMissingAccess, names, spec.Group(Owner), spec.Privileged))
	if err != nil {
		return fmt.Errorf("read the privileges on extensions: %w", err)
	}
	var steps []step
	for _, each := range missing {
		steps = append(steps, do(Granted, "use of "+describe("extension", each.Extension), each.Statement))
	}
	return p.apply(ctx, conn, spec.Name, steps...)
}

// guardCron is for pg_cron's launcher, a superuser's session that runs queries with the path that the database's owner
// has set. A role's own setting outranks that, from the launcher's next start on, which follows its end by itself.
func (p *pass) guardCron(ctx context.Context, conn *pgx.Conn, spec Database) error {
	if !slices.ContainsFunc(spec.Extensions, func(e Extension) bool { return e.Name == extensions.Cron }) || !p.administrator(conn).superuser {
		return nil
	}
	const path = "search_path=pg_catalog, pg_temp"
	var superuser string
	var isHome, isSet, isInstalled bool
	err := conn.QueryRow(ctx, `SELECT pg_get_userbyid(10)::text, current_setting($1, true) IS NOT DISTINCT FROM datname::text,
		EXISTS (SELECT FROM pg_db_role_setting WHERE setrole = 10 AND setdatabase = d.oid AND $2 = ANY(setconfig)),
		EXISTS (SELECT FROM pg_extension WHERE extname = 'pg_cron') FROM pg_database d WHERE datname = current_database()`,
		extensions.CronDatabase, path).Scan(&superuser, &isHome, &isSet, &isInstalled)
	if err != nil {
		return fmt.Errorf("read the path of pg_cron's launcher: %w", err)
	}
	if !isHome || isSet && isInstalled {
		return nil
	}
	object := describe("extension", extensions.Cron)
	if err := p.apply(ctx, conn, spec.Name, do(Bookkeeping, object, "ALTER ROLE "+postgres.Ident(superuser)+" IN DATABASE "+postgres.Ident(spec.Name)+" SET "+path)); err != nil {
		return err
	}
	return p.apply(ctx, conn, spec.Name, do(Bookkeeping, object, "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE backend_type = 'pg_cron launcher'"))
}

// runsCronJobs is true if the owner group has to be able to log in. A job of pg_cron runs as the role that scheduled it, and
// a session acts as the group. With a connection limit of 0, which the group cannot change, only background workers get in.
func (p *databasePlan) runsCronJobs(g group) bool {
	declares := slices.ContainsFunc(p.spec.Extensions, func(e Extension) bool { return e.Name == extensions.Cron })
	return g.level == Owner && !g.mark.Suspended && (declares && slices.Contains(p.spec.Supply.Ready, extensions.Cron) ||
		g.live != nil && g.live.canLogIn() && g.live.ConnectionLimit == 0)
}
