package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/postgres"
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

// installation is one CREATE EXTENSION.
type installation struct {
	Offer
	schema string
	// path is what the extension's script has as its search_path.
	path []string
}

func (p *pass) ensureExtensions(ctx context.Context, conn *pgx.Conn, spec Database) error {
	if len(spec.Extensions) == 0 {
		return nil
	}
	list, err := postgres.Rows[Extension](conn.Query(ctx,
		`SELECT extname, nspname FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace`))
	if err != nil {
		return fmt.Errorf("read extensions: %w", err)
	}
	installed := map[string]string{}
	for _, extension := range list {
		installed[extension.Name] = extension.Schema
	}
	return p.installExtensions(ctx, conn, spec, installed)
}

// installed gives the schema of each extension that is there.
func (p *pass) installExtensions(ctx context.Context, conn *pgx.Conn, spec Database, installed map[string]string) error {
	plan := extensionPlan{spec: spec, installed: installed}
	if slices.ContainsFunc(spec.Extensions, func(e Extension) bool { return installed[e.Name] == "" }) {
		var err error
		if plan.offers, err = readOffers(ctx, conn); err != nil {
			return err
		}
	}
	refusal := plan.decide()
	for _, next := range plan.installations {
		if err := checkPath(ctx, conn, spec.Name, next); err != nil {
			return err
		}
		if err := p.apply(ctx, conn, spec.Name, next.steps(spec.Group(Owner))...); err != nil {
			return err
		}
	}
	return refusal
}

func readOffers(ctx context.Context, conn *pgx.Conn) ([]Offer, error) {
	offers, err := postgres.Rows[Offer](conn.Query(ctx, `
		SELECT name, coalesce(schema, ''), trusted, superuser, coalesce(requires::text[], '{}')
		FROM pg_available_extension_versions JOIN pg_available_extensions USING (name) WHERE version = default_version`))
	if err != nil {
		return nil, fmt.Errorf("read available extensions: %w", err)
	}
	return offers, nil
}

// checkPath refuses to run a script that could call a routine of the database's owners with the
// administrator's rights. A trusted extension is written to withstand that: they may install it too.
func checkPath(ctx context.Context, conn *pgx.Conn, database string, next installation) error {
	if next.Trusted && next.Superuser {
		return nil
	}
	planted, err := postgres.Column[string](conn.Query(ctx, `
		SELECT pg_describe_object(o.tableoid, o.oid, 0)
		FROM (SELECT tableoid, oid, pronamespace, proowner FROM pg_proc
		      UNION ALL SELECT tableoid, oid, oprnamespace, oprowner FROM pg_operator) o(tableoid, oid, schema, owner)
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

// Where the owner may install an extension it does, so that the extension is the owner's.
func (n installation) steps(owner string) []step {
	object := describe("extension", n.Name)
	create := do(Created, object, "CREATE EXTENSION "+postgres.Ident(n.Name))
	if n.Schema == "" {
		create.sql += " SCHEMA " + postgres.Ident(n.schema)
	}
	if n.Superuser && !n.Trusted {
		return []step{create}
	}
	return actingAs(owner, []step{create})
}

// extensionPlan orders installations without a server.
type extensionPlan struct {
	spec          Database
	offers        []Offer
	installed     map[string]string
	installations []installation
}

// decide plans all that it can, and returns the first refusal.
func (p *extensionPlan) decide() error {
	var refusal error
	for _, extension := range p.spec.Extensions {
		refusal = cmp.Or(refusal, p.add(extension, nil))
	}
	return refusal
}

func (p *extensionPlan) add(extension Extension, dependants []string) error {
	if schema, there := p.installed[extension.Name]; there {
		return checkPlace(extension, schema)
	}
	at := slices.IndexFunc(p.offers, func(o Offer) bool { return o.Name == extension.Name })
	if at < 0 || slices.Contains(dependants, extension.Name) {
		return fail(ExtensionUnavailable, fmt.Sprintf("the server has no usable extension %q: install its package there, or remove it", extension.Name))
	}
	next := installation{Offer: p.offers[at], schema: cmp.Or(p.offers[at].Schema, extension.Schema, publicSchema)}
	err := cmp.Or(needsPrivilege(!next.Trusted && !p.spec.Privileged, "the untrusted "+describe("extension", next.Name)),
		checkPlace(extension, next.schema))
	if err != nil {
		return err
	}
	next.path = []string{next.schema}
	for _, name := range next.Requires {
		if err := p.add(p.requirement(name, extension.Schema), append(dependants, extension.Name)); err != nil {
			return err
		}
		next.path = append(next.path, p.installed[name])
	}
	p.installed[next.Name] = next.schema
	p.installations = append(p.installations, next)
	return nil
}

// A requirement goes where the description puts it, or else beside what needs it.
func (p *extensionPlan) requirement(name, beside string) Extension {
	if at := slices.IndexFunc(p.spec.Extensions, func(e Extension) bool { return e.Name == name }); at >= 0 {
		return p.spec.Extensions[at]
	}
	if p.installed[name] != "" || slices.ContainsFunc(p.offers, func(o Offer) bool { return o.Name == name && o.Schema != "" }) {
		return Extension{Name: name}
	}
	return Extension{Name: name, Schema: beside}
}

// Moving an extension would break the queries that name its schema.
func checkPlace(extension Extension, schema string) error {
	if extension.Schema == "" || extension.Schema == schema {
		return nil
	}
	return fail(ExtensionMisplaced, fmt.Sprintf("extension %q lives in schema %q, not %q: name that schema, or move it with ALTER EXTENSION",
		extension.Name, schema, extension.Schema))
}
