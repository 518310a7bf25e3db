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
	missing, err := postgres.Rows[struct{ Extension, Statement string }](conn.Query(ctx, selectMissingAccess, names, spec.Group(Owner)))
	if err != nil {
		return fmt.Errorf("read the privileges on extensions: %w", err)
	}
	var steps []step
	for _, each := range missing {
		steps = append(steps, do(Granted, "use of "+describe("extension", each.Extension), each.Statement))
	}
	return p.apply(ctx, conn, spec.Name, steps...)
}

// runsCronJobs is true if the owner group has to be able to log in. A job of pg_cron runs as the role that scheduled it, and
// a session acts as the group. With a connection limit of 0, which the group cannot change, only background workers get in.
func (p *databasePlan) runsCronJobs(g group) bool {
	declares := slices.ContainsFunc(p.spec.Extensions, func(e Extension) bool { return e.Name == extensions.Cron })
	return g.level == Owner && !g.mark.Suspended && (declares && slices.Contains(p.spec.Supply.Ready, extensions.Cron) ||
		g.live != nil && g.live.canLogIn() && g.live.ConnectionLimit == 0)
}
