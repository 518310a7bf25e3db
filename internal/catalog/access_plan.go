package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pgsteady/pgsteady/internal/sqltext"
)

const (
	publicSchema = "public"
	// databaseOwner stands for whoever owns the current database.
	databaseOwner = "pg_database_owner"
)

// schemas returns the schemas that must exist.
func (d Database) schemas() []string {
	names := slices.Clone(d.Schemas)
	for _, extension := range d.Extensions {
		if extension.Schema != "" {
			names = append(names, extension.Schema)
		}
	}
	return sortedSet(names)
}

// ownerNames includes the group even before it exists, for the sake of a dry run.
func (i *interior) ownerNames() []string {
	names := []string{i.database.Group(Owner)}
	for _, o := range i.owners {
		names = append(names, o.Name)
	}
	return sortedSet(names)
}

func (i *interior) covers(role string) bool {
	return role == databaseOwner || slices.Contains(i.ownerNames(), role)
}

// Default privileges come first, so that new schemas get them.
func (i *interior) steps(admin administrator) []step {
	var lacking []string
	for _, o := range i.owners {
		if !o.Held && o.Name != i.database.Group(Owner) {
			lacking = append(lacking, o.Name)
		}
	}
	steps := i.defaultSteps()
	for _, schema := range i.schemas {
		if i.reclaims(schema) && !schema.Held {
			lacking = append(lacking, schema.Owner)
		}
		steps = append(steps, i.schemaSteps(schema)...)
	}
	return admin.borrowing(lacking, slices.Concat(steps, i.newSchemaSteps(), i.objectSteps()))
}

func (i *interior) groupSteps(s securable, objectOwner string) []step {
	var steps []step
	for _, level := range levels {
		group := i.database.Group(level)
		if group != objectOwner && (level != Owner || objectOwner != databaseOwner) {
			steps = append(steps, s.plan(group, level)...)
		}
	}
	return steps
}

func (i *interior) defaultSteps() []step {
	var steps []step
	for _, name := range i.ownerNames() {
		for _, kind := range []string{"SCHEMA", "TABLE", "SEQUENCE"} {
			future := securable{
				kind: kind, object: fmt.Sprintf("future %ss of role %q", strings.ToLower(kind), name),
				prefix: "ALTER DEFAULT PRIVILEGES FOR ROLE " + sqltext.Ident(name) + " ", target: kind + "S",
			}
			if at := slices.IndexFunc(i.defaults, func(d defaultACL) bool { return d.Kind == kind && d.Owner == name }); at >= 0 {
				future.acl = i.defaults[at].ACL
			}
			steps = append(steps, i.groupSteps(future, name)...)
		}
	}
	return steps
}

// reclaims reports whether a schema must go to the owner group: a listed one that was given away,
// or public as PostgreSQL 14 makes it. An adopted database's schemas stay whose they are.
func (i *interior) reclaims(schema liveSchema) bool {
	if i.covers(schema.Owner) || i.former != "" {
		return false
	}
	if schema.Name == publicSchema {
		return schema.Held
	}
	return slices.Contains(i.database.schemas(), schema.Name)
}

func (i *interior) schemaSteps(schema liveSchema) []step {
	s := securable{kind: "SCHEMA", object: describe("schema", schema.Name), target: "SCHEMA " + sqltext.Ident(schema.Name), acl: schema.ACL}
	var steps []step
	if i.reclaims(schema) {
		schema.Owner = i.database.Group(Owner)
		steps = append(steps, do(Altered, "owner of "+s.object, "ALTER "+s.target+" OWNER TO "+sqltext.Ident(schema.Owner)))
	}
	if !i.covers(schema.Owner) {
		return nil
	}
	if i.former == "" && slices.Contains(schema.ACL.of(everyone), "CREATE") {
		steps = append(steps, s.revoke(everyone, []string{"CREATE"})...)
	}
	return append(steps, i.groupSteps(s, schema.Owner)...)
}

func (i *interior) newSchemaSteps() []step {
	var steps []step
	for _, name := range i.database.schemas() {
		if !slices.ContainsFunc(i.schemas, func(schema liveSchema) bool { return schema.Name == name }) {
			steps = append(steps, do(Created, describe("schema", name),
				"CREATE SCHEMA "+sqltext.Ident(name)+" AUTHORIZATION "+sqltext.Ident(i.database.Group(Owner))))
		}
	}
	return steps
}

func (i *interior) objectSteps() []step {
	var steps []step
	for _, set := range i.objects {
		object := strings.ToLower(set.Kind) + " " + set.Names[0]
		if len(set.Names) > 1 {
			object += fmt.Sprintf(" and %d more", len(set.Names)-1)
		}
		s := securable{kind: set.Kind, object: object, target: set.Kind + " " + strings.Join(set.Names, ", "), acl: set.ACL}
		steps = append(steps, i.groupSteps(s, set.Owner)...)
	}
	return steps
}
