package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// rolePlan decides about a role without a server.
type rolePlan struct {
	id    Identity
	spec  Role
	admin administrator

	roles       map[string]*liveRole
	databases   map[string]*liveDatabase
	memberships []membership

	// decide fills in the rest.
	live    *liveRole
	mark    *mark
	comment string
	// groups are the roles that it is to be a member of.
	groups []string
	// owned gives the owner group of each database where it is to be an owner.
	owned map[string]string
	// unmet is the first thing asked for that cannot be had now.
	unmet error
}

func (p *rolePlan) relatedRoles() []string {
	names := append([]string{p.spec.Name, cmp.Or(p.spec.alternateOf, AlternateName(p.spec.Name))}, p.spec.MemberOf...)
	for _, database := range p.databases {
		marked := p.asMarked(database)
		names = append(names, database.Owner, marked.Group(Write), marked.Group(Read))
	}
	for _, m := range p.memberships {
		names = append(names, m.Role)
	}
	return sortedSet(names)
}

// asMarked has the names of a database's groups.
func (p *rolePlan) asMarked(database *liveDatabase) Database {
	c, _ := p.roles[database.Owner].mark().claimOn(database.Name)
	return Database{Name: database.Name, Owner: database.Owner, Writer: c.Writer, Reader: c.Reader}
}

func (p *rolePlan) decide() error {
	// A role that exists loses what it may no longer have. No other is made.
	if p.unmet != nil && !p.id.ownsRole(p.roles[p.spec.Name].mark()) && p.spec.alternateOf == "" {
		return p.unmet
	}
	if err := p.take(); err != nil {
		return err
	}
	p.mark.Suspended, p.mark.Server, p.mark.AlternateOf = false, p.id.Server, p.spec.alternateOf
	if p.roles[p.spec.alternateOf] != nil {
		p.groups = append(p.groups, p.spec.alternateOf)
	}
	p.owned = map[string]string{}
	for _, access := range p.spec.Access {
		p.unmet = cmp.Or(p.unmet, p.resolve(access))
	}
	for _, name := range p.spec.MemberOf {
		if p.roles[name] == nil {
			p.unmet = cmp.Or(p.unmet, fail(RoleNotFound, fmt.Sprintf("waiting for role %q: create it, or remove it from memberOf", name)))
			continue
		}
		p.groups = append(p.groups, name)
	}
	p.groups = sortedSet(p.groups)
	p.mark.Owned = sortedSet(slices.AppendSeq(p.mark.Owned, maps.Keys(p.owned)))
	return p.checkInPlace()
}

// keeps is true if what is not described stays. Only a privileged tenant can have made that so, by adopting.
func (p *rolePlan) keeps() bool { return p.spec.KeepManualChanges && p.mark.Adopted }

// checkInPlace refuses to adopt, with all its rights, a login that works in other databases than its resource says.
func (p *rolePlan) checkInPlace() error {
	belongs := func(m membership) bool { return m.Member == p.spec.Name && p.isGroupOfAccess(m.Role) }
	if !p.keeps() || p.live.mark() != nil || len(p.spec.Access) == 0 || slices.ContainsFunc(p.memberships, belongs) {
		return nil
	}
	return cmp.Or(p.unmet, fail(NameConflict, fmt.Sprintf("role %q is in no group of database %q, and may be another's: if it is not, grant it one",
		p.spec.Name, p.spec.Access[0].Database)))
}

func (p *rolePlan) isGroupOfAccess(group string) bool {
	m := p.roles[group].mark()
	return p.id.neighbour(m) && slices.ContainsFunc(p.spec.Access, func(access Access) bool {
		_, claimed := m.claimOn(access.Database)
		return claimed
	})
}

func (p *rolePlan) take() error {
	p.live, p.mark = p.roles[p.spec.Name], p.id.newMark()
	p.mark.Resource = p.id.Name
	if p.live == nil {
		return nil
	}
	p.comment = p.live.Comment
	switch old := p.live.mark(); {
	case p.spec.alternateOf != "" && (old == nil || old.AlternateOf != p.spec.alternateOf):
		return alternateConflict(p.spec.alternateOf)
	case old == nil && !p.spec.Adopt:
		return unmarkedConflict(describe("role", p.spec.Name))
	case old == nil:
		p.mark.Adopted = true
	case p.id.ownsRole(old):
		p.mark = old
	case old.Level == "" && p.id.inherits(old, p.spec.Privileged):
		p.mark.Adopted, p.mark.Owned, p.mark.Maintenance = old.Adopted, old.Owned, old.Maintenance
	default:
		return markedConflict(p.spec.Name, old)
	}
	return nil
}

// groupFor returns the group that gives this access to a live database of the role's namespace.
func (p *rolePlan) groupFor(access Access) (string, bool) {
	database := p.databases[access.Database]
	if database == nil || !database.Open || database.HalfDropped ||
		!p.id.grants(p.roles[database.Owner].mark(), Access{access.Database, Owner}) {
		return "", false
	}
	name := p.asMarked(database).Group(access.Level)
	return name, p.id.grants(p.roles[name].mark(), access)
}

func (p *rolePlan) resolve(access Access) error {
	name, ready := p.groupFor(access)
	if !ready {
		return p.whyNot(access.Database)
	}
	// An application starts when its Secret appears, and would find no tables.
	if c, _ := p.roles[name].mark().claimOn(access.Database); c.Init == initPending && !p.wasMemberOf(name) {
		return fail(DatabaseNotReady, fmt.Sprintf("waiting for the init of database %q", access.Database))
	}
	p.groups = append(p.groups, name)
	// The group may own other databases too.
	for database := range p.databases {
		if owner, ready := p.groupFor(Access{database, Owner}); ready && owner == name {
			p.owned[database] = owner
		}
	}
	return nil
}

func (p *rolePlan) whyNot(name string) error {
	if database := p.databases[name]; database != nil {
		m := p.roles[database.Owner].mark()
		if _, claimed := m.claimOn(name); claimed && !p.id.neighbour(m) && !p.id.inherits(m, p.spec.Privileged) {
			return fail(AccessDenied, fmt.Sprintf("database %q belongs to another namespace or installation: remove it from access", name))
		}
	}
	return fail(DatabaseNotReady, fmt.Sprintf("waiting for database %q: a PostgresDatabase in namespace %q must make or adopt it",
		name, p.id.Namespace))
}

func (p *rolePlan) roleSteps() []step {
	if p.live != nil {
		return alterRole(p.spec.Name, p.options(p.live))
	}
	words := []string{"CREATE ROLE", postgres.Ident(p.spec.Name)}
	words = append(words, p.options(&liveRole{Flags: []string{"inherit"}, ConnectionLimit: -1})...)
	return []step{do(Created, describe("role", p.spec.Name), strings.Join(words, " "))}
}

// flags are those that the role is to have.
func (p *rolePlan) flags(live *liveRole) []string {
	flags, unwanted := []string{}, []string{"login"}
	if !p.keeps() || len(p.groups) > 0 {
		flags = append(flags, "inherit")
	}
	if p.spec.Login {
		flags = append(flags, "login")
	}
	for _, attribute := range p.spec.Attributes {
		flags = append(flags, string(attribute))
	}
	for _, attribute := range p.spec.withheld {
		unwanted = append(unwanted, string(attribute))
	}
	if p.keeps() {
		flags = append(flags, without(live.Flags, unwanted)...)
	}
	return flags
}

// losesPowers is true if the role's sessions began under a login or an attribute that is taken away.
func (p *rolePlan) losesPowers() bool {
	return p.live != nil && len(without(p.live.Flags, p.flags(p.live))) > 0
}

func (p *rolePlan) options(live *liveRole) []string {
	unasked := int32(-1)
	if p.keeps() {
		unasked = live.ConnectionLimit
	}
	options := flagOptions(live.Flags, p.flags(live))
	if limit := *cmp.Or(p.spec.ConnectionLimit, &unasked); limit != live.ConnectionLimit {
		options = append(options, fmt.Sprintf("CONNECTION LIMIT %d", limit))
	}
	if live.Expires && !p.keeps() {
		options = append(options, "VALID UNTIL 'infinity'")
	}
	return options
}

func (p *rolePlan) membershipSteps() []step {
	var steps []step
	if p.leadsToIAM() {
		steps = p.admin.leave(p.spec.Name, p.memberships)
	}
	var kept []string
	for _, m := range p.memberships {
		switch {
		case m.Member != p.spec.Name, p.madeByItself(m), p.keeps() && p.isManual(m.Role):
		case p.wants(m.Role) && m.Inherit && m.Set && (!m.Admin || p.keeps()):
			kept = append(kept, m.Role)
		default:
			steps = append(steps, p.admin.revoke(m))
			p.mark.Evict = sortedSet(append(p.mark.Evict, p.loweredIn(m.Role)...))
		}
	}
	for _, name := range without(p.groups, kept) {
		steps = append(steps, p.admin.grant(name, p.spec.Name))
	}
	if p.mark.Granted = nil; p.keeps() {
		p.mark.Granted = sortedSet(append(kept, p.groups...))
	}
	return steps
}

// isManual is true for a membership that no description has had a say in.
func (p *rolePlan) isManual(group string) bool {
	return !p.wants(group) && !p.isGroupOfAccess(group) && !slices.Contains(p.mark.Granted, group)
}

func (p *rolePlan) leadsToIAM() bool {
	return slices.ContainsFunc(p.groups, func(name string) bool { return p.roles[name].LeadsToIAM }) ||
		p.live != nil && p.live.LeadsToIAM
}

// Since PostgreSQL 16, a role administers the roles that it created through such a membership.
func (p *rolePlan) madeByItself(m membership) bool {
	return m.Admin && !m.Inherit && !m.Set && p.roles[m.Role].mark() == nil
}

// wants also holds for the group of a database that is in need of repair: that is no reason to revoke.
func (p *rolePlan) wants(group string) bool {
	return slices.Contains(p.groups, group) ||
		slices.ContainsFunc(p.spec.Access, func(access Access) bool { return p.id.grants(p.roles[group].mark(), access) })
}

// loweredIn returns the databases where the role has less without this group. An owner can drop
// or open its database from any other.
func (p *rolePlan) loweredIn(group string) []string {
	m := p.roles[group].mark()
	if p.wants(group) {
		return nil
	}
	if m == nil || m.Level == "" {
		return []string{everyDatabase}
	}
	var databases []string
	for _, c := range m.Databases {
		if !p.asksFor(c.Name, m.Level) {
			databases = append(databases, c.Name)
		}
	}
	if len(databases) > 0 && m.Level == Owner {
		return []string{everyDatabase}
	}
	return databases
}

func (p *rolePlan) asksFor(database string, atLeast Level) bool {
	return slices.ContainsFunc(p.spec.Access, func(access Access) bool {
		return access.Database == database && slices.Index(levels, access.Level) >= slices.Index(levels, atLeast)
	})
}

func (p *rolePlan) markSteps() []step {
	steps := p.mark.write(p.spec.Name, p.comment)
	if p.live != nil && p.comment == p.live.Comment && p.live.mark() == nil {
		steps[0].action = Adopted
	}
	p.comment = p.mark.encode()
	return steps
}

// disowned returns the databases where the role was an owner, and is to be none.
func (p *rolePlan) disowned() []string {
	return slices.DeleteFunc(slices.Clone(p.mark.Owned), func(database string) bool {
		return p.owned[database] != "" || p.asksFor(database, Owner)
	})
}

// interiors returns those of some databases whose groups are all there. What must be revoked in one,
// only its own description can say.
func (p *rolePlan) interiors(names []string) []interior {
	var interiors []interior
	for _, name := range names {
		_, hasWriter := p.groupFor(Access{name, Write})
		if _, hasReader := p.groupFor(Access{name, Read}); hasWriter && hasReader {
			c, _ := p.roles[p.databases[name].Owner].mark().claimOn(name)
			interiors = append(interiors, interior{database: p.asMarked(p.databases[name]), former: c.Former, grantOnly: true, keepsPublic: c.Former != ""})
		}
	}
	return interiors
}

func (p *rolePlan) wasMemberOf(group string) bool {
	return slices.ContainsFunc(p.memberships, func(m membership) bool { return m.Role == group && m.Member == p.spec.Name })
}
