package catalog

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/postgres/extensions"
)

// Offer is the default version of an extension that the server has files for.
type Offer struct {
	Name string `json:"name"`
	// Schema is set if the extension insists on one.
	Schema    string   `json:"schema,omitempty"`
	Trusted   bool     `json:"trusted,omitempty"`
	Superuser bool     `json:"superuser,omitempty"`
	Requires  []string `json:"requires,omitempty"`
}

type liveExtension struct {
	Name, Schema, Version string
	// Default is the version that the server's files give, or "" if there are none.
	Default          string
	OwnedBySuperuser bool
}

func (p *pass) ensureExtensions(ctx context.Context, conn *pgx.Conn, spec Database, follows bool) error {
	if len(spec.Extensions) == 0 {
		return nil
	}
	if err := p.guardCron(ctx, conn, spec); err != nil {
		return err
	}
	list, err := postgres.Rows[liveExtension](conn.Query(ctx, `
		SELECT extname, nspname, extversion, coalesce(default_version, ''), rolsuper
		FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace JOIN pg_roles r ON r.oid = extowner
		LEFT JOIN pg_available_extensions() ON name = extname ORDER BY pg_extension.oid`))
	if err != nil {
		return fmt.Errorf("read extensions: %w", err)
	}
	installed := map[string]string{}
	for _, extension := range list {
		installed[extension.Name] = extension.Schema
	}
	// Updates come first, since a new extension may need them. A requirement is older than what needs it.
	var refusal error
	for _, live := range list {
		refusal = cmp.Or(refusal, p.updateExtension(ctx, conn, spec, live, installed, follows))
	}
	return cmp.Or(p.installExtensions(ctx, conn, spec, installed), refusal, p.openExtensions(ctx, conn, spec))
}

// installed gives the schema of each extension that is there.
func (p *pass) installExtensions(ctx context.Context, conn *pgx.Conn, spec Database, installed map[string]string) error {
	plan := extensionPlan{spec: spec, installed: installed}
	plan.obstacle = func(extension Extension) error {
		return cmp.Or(checkSettings(ctx, conn, spec, extension.Name), checkVersion(ctx, conn, spec, extension))
	}
	if slices.ContainsFunc(spec.Extensions, func(e Extension) bool { return installed[e.Name] == "" }) {
		var err error
		if plan.offers, err = readOffers(ctx, conn, ""); err != nil {
			return err
		}
	}
	refusal := plan.decide()
	for _, next := range plan.scripts {
		if err := p.runScript(ctx, conn, spec, next); err != nil {
			return err
		}
	}
	return refusal
}

// readOffers returns that of one extension, or for "" all.
func readOffers(ctx context.Context, conn *pgx.Conn, name string) ([]Offer, error) {
	offers, err := postgres.Rows[Offer](conn.Query(ctx, `
		SELECT name, coalesce(schema, ''), trusted, superuser, coalesce(requires::text[], '{}')
		FROM pg_available_extension_versions JOIN pg_available_extensions USING (name) WHERE version = default_version AND $1 IN ('', name::text)`, name))
	if err != nil {
		return nil, fmt.Errorf("read available extensions: %w", err)
	}
	return offers, nil
}

// checkSettings says what an extension lacks in the server's configuration. Not every administrator may see that.
func checkSettings(ctx context.Context, conn *pgx.Conn, spec Database, name string) error {
	traits := extensions.Extended[name]
	if !traits.IsPreloaded && !traits.IsOutputPlugin {
		return nil
	}
	var libraries, cronDatabase *string
	var level string
	err := conn.QueryRow(ctx, `SELECT (SELECT setting FROM pg_settings WHERE name = 'shared_preload_libraries'),
		(SELECT setting FROM pg_settings WHERE name = $1), current_setting('wal_level')`, extensions.CronDatabase).Scan(&libraries, &cronDatabase, &level)
	advice, owner := "set that on the server", "the server's administrator"
	if spec.Supply.Cluster != "" {
		advice, owner = spec.Supply.ask(), "the owner of "+spec.Supply.Cluster
	}
	switch {
	case err != nil:
		return fmt.Errorf("read the settings for extension %q: %w", name, err)
	case traits.IsOutputPlugin && level != "logical":
		return fail(ExtensionUnavailable, fmt.Sprintf("extension %q needs wal_level logical: %s", name, advice))
	case traits.IsPreloaded && libraries != nil && !slices.ContainsFunc(extensions.Libraries(*libraries), func(library string) bool { return path.Base(library) == name }):
		return fail(ExtensionUnavailable, fmt.Sprintf("extension %q needs to be in shared_preload_libraries: %s", name, advice))
	case name == extensions.Cron && cronDatabase != nil && *cronDatabase != spec.Name:
		return fail(ExtensionUnavailable, fmt.Sprintf("extension %q can be in only one database of a server, and that is another: "+
			"ask %s to set the parameter %s to %q", name, owner, extensions.CronDatabase, spec.Name))
	}
	return nil
}

// runScript keeps the routines of the database's owners from running with the administrator's rights.
// A trusted extension is written to withstand them: they may install it too.
func (p *pass) runScript(ctx context.Context, conn *pgx.Conn, spec Database, next script) error {
	admin := p.administrator(conn)
	steps := next.steps(spec.Group(Owner), admin)
	switch {
	case next.Trusted && next.Superuser:
	case admin.superuser:
		steps = sheltered(next, steps)
	default:
		if err := checkPath(ctx, conn, spec.Name, next); err != nil {
			return err
		}
	}
	return p.apply(ctx, conn, spec.Name, steps...)
}
