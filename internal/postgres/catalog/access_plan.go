package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

const (
	publicSchema = "public"
	// databaseOwner stands for whoever owns the current database.
	databaseOwner = "pg_database_owner"
	// schemaMark is the comment on a schema that was made for a description. Only a schema's owner can
	// write one, so a tenant cannot put it on somebody else's.
	schemaMark = "Made by pgsteady"
	// PostgreSQL 18 locks what it grants on, and by default has room for some thousands of locks.
	tablesPerTransaction = 500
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
func (i *interior) transactions(admin administrator) [][]step {
	lacking, steps := i.lacking(), append(i.defaultSteps(), i.futureRoutineSteps()...)
	for _, schema := range i.schemas {
		if i.reclaims(schema) && !schema.CanActAs {
			lacking = append(lacking, schema.Owner)
		}
		steps = append(steps, i.schemaSteps(schema)...)
	}
	transactions := [][]step{admin.borrowing(lacking, append(steps, i.newSchemaSteps()...))}
	for _, set := range i.objects {
		for names := range slices.Chunk(set.Names, tablesPerTransaction) {
			transactions = append(transactions, admin.borrowing(i.lacking(), i.objectSteps(set, names)))
		}
	}
	for _, set := range i.routines {
		for names := range slices.Chunk(set.Names, tablesPerTransaction) {
			transactions = append(transactions, admin.borrowing(i.lacking(), i.routineSteps(set, names)))
		}
	}
	return transactions
}

// lacking returns the owners whose rights the administrator has to borrow.
func (i *interior) lacking() []string {
	var names []string
	for _, o := range i.owners {
		if !o.CanActAs && o.Name != i.database.Group(Owner) {
			names = append(names, o.Name)
		}
	}
	return names
}

func (i *interior) groupSteps(s securable, objectOwner string) []step {
	s.grantOnly = i.grantOnly
	var steps []step
	for _, level := range levels {
		group := i.database.Group(level)
		if group != objectOwner && (level != Owner || objectOwner != databaseOwner) {
			steps = append(steps, s.plan(group, level)...)
		}
	}
	return steps
}

// future stands for the objects of a kind that a role has yet to make.
func (i *interior) future(kind, role string) securable {
	future := securable{
		kind: kind, object: fmt.Sprintf("future %ss of role %q", strings.ToLower(kind), role),
		prefix: "ALTER DEFAULT PRIVILEGES FOR ROLE " + postgres.Ident(role) + " ", target: kind + "S",
	}
	if at := slices.IndexFunc(i.defaults, func(d defaultACL) bool { return d.Kind == kind && d.Owner == role }); at >= 0 {
		future.acl = i.defaults[at].ACL
	} else if kind == "ROUTINE" {
		future.acl = acl{}.with(everyone, execute...)
	}
	return future
}

func (i *interior) defaultSteps() []step {
	var steps []step
	for _, name := range i.ownerNames() {
		for _, kind := range []string{"SCHEMA", "TABLE", "SEQUENCE"} {
			steps = append(steps, i.groupSteps(i.future(kind, name), name)...)
		}
	}
	return steps
}

// reclaims reports whether a schema must go to the owner group: one that was made for it and given
// away, or public as PostgreSQL 14 makes it. Listing somebody else's schema must not take it.
func (i *interior) reclaims(schema liveSchema) bool {
	if i.covers(schema.Owner) {
		return false
	}
	if schema.Name == publicSchema && !schema.Marked {
		return schema.CanActAs && i.former == ""
	}
	return schema.Marked && slices.Contains(i.database.schemas(), schema.Name)
}

func (i *interior) checkListedSchemas() error {
	for _, schema := range i.schemas {
		if schema.Name != publicSchema && slices.Contains(i.database.Schemas, schema.Name) && !i.covers(schema.Owner) && !i.reclaims(schema) {
			return fail(NameConflict, fmt.Sprintf("schema %q belongs to role %q: remove it from schemas, or have it given to role %q",
				schema.Name, schema.Owner, i.database.Group(Owner)))
		}
	}
	return nil
}

func (i *interior) securableSchema(name string, granted acl) securable {
	s := securable{kind: "SCHEMA", object: describe("schema", name), target: "SCHEMA " + postgres.Ident(name), acl: granted, grantOnly: i.grantOnly}
	if i.database.WritersCreate && slices.Contains(i.database.Schemas, name) {
		s.forWriters = []string{"CREATE"}
	}
	return s
}

func (i *interior) schemaSteps(schema liveSchema) []step {
	s := i.securableSchema(schema.Name, schema.ACL)
	var steps []step
	if schema.Owner == i.database.Group(Owner) {
		steps = s.plan(schema.Owner, Owner)
	}
	if i.reclaims(schema) {
		schema.Owner = i.database.Group(Owner)
		steps = append(steps, do(Altered, "owner of "+s.object, "ALTER "+s.target+" OWNER TO "+postgres.Ident(schema.Owner)))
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
				"CREATE SCHEMA "+postgres.Ident(name)+" AUTHORIZATION "+postgres.Ident(i.database.Group(Owner))),
				do(Bookkeeping, describe("schema", name), "COMMENT ON SCHEMA "+postgres.Ident(name)+" IS "+postgres.Literal(schemaMark)))
			s := i.securableSchema(name, nil)
			steps = append(steps, s.grant(i.database.Group(Write), s.forWriters)...)
		}
	}
	return steps
}

// The owner grants, because a tenant can rename a schema until a name leads to somebody else's table.
func (i *interior) objectSteps(set objectSet, names []string) []step {
	return actingAs(set.Owner, i.groupSteps(securableSet(set.Kind, names, set.ACL), set.Owner))
}

func securableSet(kind string, names []string, granted acl) securable {
	object := strings.ToLower(kind) + " " + names[0]
	if len(names) > 1 {
		object += fmt.Sprintf(" and %d more", len(names)-1)
	}
	return securable{kind: kind, object: object, target: kind + " " + strings.Join(names, ", "), acl: granted}
}
