package catalog

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/postgres/extensions"
)

// script is one CREATE EXTENSION, or one change of version.
type script struct {
	Offer
	schema string
	// path is what the script has as its search_path.
	path []string
	// version is empty for the default one, if it is to be created.
	version  string
	isUpdate bool
	// replaces drops the extension first.
	replaces bool
	// makesSchema is true for a default schema that no description lists.
	makesSchema bool
}

// Where the owner may install an extension it does, so that the extension is the owner's. Those of the extended
// image are a superuser's all the same, as their updates could not run safely among objects that the owner can change.
func (s script) steps(owner string, admin administrator) []step {
	object, name := describe("extension", s.Name), postgres.Ident(s.Name)
	if s.isUpdate && !s.replaces {
		return []step{do(Updated, object+" to version "+s.version, "ALTER EXTENSION "+name+" UPDATE TO "+postgres.Literal(s.version))}
	}
	create := do(Created, object, "CREATE EXTENSION "+name)
	if s.Schema == "" {
		create.sql += " SCHEMA " + postgres.Ident(s.schema)
	}
	if s.version != "" {
		create.sql += " VERSION " + postgres.Literal(s.version)
	}
	var steps []step
	if s.replaces {
		create.action, create.object = Updated, object+" to version "+s.version
		steps = append(steps, do(Bookkeeping, create.object, "DROP EXTENSION "+name))
	}
	if s.makesSchema {
		steps = append(steps, do(Bookkeeping, describe("schema", s.schema), "CREATE SCHEMA IF NOT EXISTS "+postgres.Ident(s.schema)+" AUTHORIZATION "+postgres.Ident(owner)))
	}
	if !s.Trusted && (s.Superuser || admin.superuser && extensions.IsExtended(s.Name)) {
		return append(steps, create)
	}
	return append(steps, actingAs(owner, []step{create})...)
}

// extensionPlan orders installations without a server.
type extensionPlan struct {
	spec   Database
	offers []Offer
	// installed has the schema of each extension that is there, or is planned.
	installed map[string]string
	// obstacle, unless nil, says why the server as it runs cannot give an extension that it has files for.
	obstacle func(Extension) error
	scripts  []script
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
	traits := extensions.Extended[extension.Name]
	offer, err := p.offerOf(extension, dependants)
	if err != nil {
		return err
	}
	next := script{Offer: offer, schema: cmp.Or(offer.Schema, extension.Schema, traits.Schema, publicSchema), version: extension.Version}
	next.makesSchema = next.schema == traits.Schema && extension.Schema == ""
	err = cmp.Or(p.spec.checkTrust(offer, dependants...), checkPlace(extension, next.schema))
	if err == nil && p.obstacle != nil {
		err = p.obstacle(extension)
	}
	if err != nil || traits.IsOutputPlugin {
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
	p.scripts = append(p.scripts, next)
	return nil
}

func (p *extensionPlan) offerOf(extension Extension, dependants []string) (Offer, error) {
	name, supply := extension.Name, p.spec.Supply
	at := slices.IndexFunc(p.offers, func(o Offer) bool { return o.Name == name })
	switch {
	case supply.Pending[name] != "":
		return Offer{}, fail(WaitingForExtension, fmt.Sprintf("waiting for the members of %s to get %s for extension %q; "+
			"its conditions say what holds that up", supply.Cluster, supply.Pending[name], name))
	case at >= 0 && !slices.Contains(dependants, name):
		return p.offers[at], nil
	case extensions.Extended[name].IsOutputPlugin && (supply.Cluster == "" || slices.Contains(supply.Ready, name)):
		return Offer{Name: name, Trusted: true}, nil
	}
	advice := "install its package there, or remove it"
	switch {
	case extensions.Meant(name) != "":
		advice = "did you mean " + extensions.Meant(name) + "?"
	case supply.Cluster != "" && extensions.IsExtended(name) && !slices.Contains(supply.Ready, name):
		advice = supply.ask()
	case supply.Cluster != "":
		advice = "remove it, or have the owner of " + supply.Cluster + " choose an image that has it"
	}
	return Offer{}, fail(ExtensionUnavailable, fmt.Sprintf("the server has no usable extension %q: %s", name, advice))
}

func (s Supply) ask() string {
	return "ask the owner of " + s.Cluster + " to list it in spec.extensions"
}

// checkTrust lets pass what an allowed extension requires.
func (d Database) checkTrust(offer Offer, dependants ...string) error {
	isAllowed := func(name string) bool { return slices.Contains(d.Supply.Allowed, name) }
	switch {
	case offer.Trusted || d.Privileged || isAllowed(offer.Name) || slices.ContainsFunc(dependants, isAllowed):
		return nil
	case d.Supply.Cluster != "":
		return fail(NotPrivileged, fmt.Sprintf("the untrusted extension %q is not allowed to this tenant: %s", offer.Name, d.Supply.ask()))
	}
	return needsPrivilege(true, "the untrusted "+describe("extension", offer.Name))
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
