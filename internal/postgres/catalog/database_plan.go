package catalog

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// databasePlan decides, without a server, about a database as seen from outside.
type databasePlan struct {
	id    Identity
	spec  Database
	admin administrator

	live        *liveDatabase
	roles       map[string]*liveRole
	memberships []membership
	// users relied on PUBLIC to connect to a database that is being adopted.
	users []string
	// misfit says how the live database differs in what cannot be changed.
	misfit error

	// decide fills in the rest.
	groups   []group
	claim    claim
	adopting bool
}

type group struct {
	name    string
	level   Level
	live    *liveRole
	mark    *mark
	comment string
}

// decide refuses unless the database and all three groups are, or may become, this resource's.
func (p *databasePlan) decide() error {
	p.claim = claim{Name: p.spec.Name, Resource: p.id.Name, Writer: p.spec.Writer, Reader: p.spec.Reader}
	recognised := false
	for _, level := range levels {
		g := group{name: p.spec.Group(level), level: level, live: p.roles[p.spec.Group(level)]}
		if err := p.takeGroup(&g); err != nil {
			return err
		}
		if old, claimed := g.live.mark().claimOn(p.spec.Name); claimed {
			p.claim.OID, p.claim.Former, p.claim.Init, p.claim.Slots = old.OID, old.Former, old.Init, old.Slots
			recognised = recognised || p.live != nil && (p.live.OID == old.OID || p.live.Owner == p.spec.Group(Owner))
		}
		p.groups = append(p.groups, g)
	}
	if p.live == nil {
		p.claim.Former, p.claim.Init = "", ""
		if p.spec.Init != nil {
			p.claim.Init = initPending
		}
		return nil
	}
	return p.takeDatabase(recognised)
}

func (p *databasePlan) takeGroup(g *group) error {
	g.mark = p.id.newMark()
	g.mark.Level = g.level
	if g.live == nil {
		return nil
	}
	g.comment = g.live.Comment
	old := g.live.mark()
	_, claimed := old.claimOn(p.spec.Name)
	switch {
	case old == nil && !p.spec.Adopt:
		return unmarkedConflict(describe("role", g.name))
	case old == nil && slices.Contains(g.live.Flags, string(Superuser)):
		return fail(NameConflict, fmt.Sprintf("role %q is a superuser, and its members would be too: choose another name", g.name))
	case old == nil:
		g.mark.Adopted = true
	case old.Level != g.level:
		return markedConflict(g.name, old)
	case p.id.inherits(old, p.spec.Privileged):
		g.mark.Adopted = old.Adopted
	case p.id.ownsDatabase(old, p.spec.Name), p.id.neighbour(old) && g.level == Owner && !claimed:
		g.mark = old
	default:
		return markedConflict(g.name, old)
	}
	if g.mark.Adopted && g.live.canLogIn() {
		g.mark.Server = cmp.Or(g.mark.Server, p.id.Server)
	}
	return nil
}

func (p *databasePlan) takeDatabase(recognised bool) error {
	object := describe("database", p.spec.Name)
	ownerMark := p.roles[p.live.Owner].mark()
	_, claimed := ownerMark.claimOn(p.spec.Name)
	switch {
	case p.roles[p.live.Owner] == nil:
		return fail(Busy, "the owner of "+object+" changed meanwhile; it will be tried again")
	case claimed && p.live.Owner != p.spec.Group(Owner) && ownerMark.Level == Owner:
		return fail(NameConflict, fmt.Sprintf("%s belongs to %s, with owner %q: an owner cannot be changed",
			object, ownerMark.holder(), p.live.Owner))
	case !recognised && !p.spec.Adopt:
		return unmarkedConflict(object)
	case p.live.HalfDropped:
		return fail(HalfDropped, fmt.Sprintf("a drop of %s was interrupted and it cannot be used again: run DROP DATABASE %s, "+
			"and an empty one will be made", object, postgres.Ident(p.spec.Name)))
	case !recognised:
		p.adopting, p.claim.Former, p.claim.Init = true, p.live.Owner, ""
	}
	return nil
}

// keeps is true if nothing is to be revoked. Only a privileged tenant can have made that so, by adopting.
func (p *databasePlan) keeps() bool { return p.spec.KeepManualChanges && p.claim.Former != "" }

func (p *databasePlan) groupSteps() []step {
	var steps []step
	for _, g := range p.groups {
		steps = append(steps, p.shapeGroup(g)...)
	}
	// Creating, entering and dropping the database all need this membership, so it is kept.
	owner := p.roles[p.spec.Group(Owner)]
	if !p.admin.superuser && (owner == nil || !owner.CanActAs) {
		steps = append(steps, p.admin.join(p.spec.Group(Owner)))
	}
	return steps
}

// An adopted group stays as it is: it may be the login that an application still uses.
func (p *databasePlan) shapeGroup(g group) []step {
	object := describe("role", g.name)
	flags, forJobs := []string{"inherit"}, []string(nil)
	if p.runsCronJobs(g) {
		flags = append(flags, "login")
		if g.live == nil || g.live.ConnectionLimit != 0 {
			forJobs = []string{"CONNECTION LIMIT 0"}
		}
	}
	switch {
	case g.live == nil:
		create := do(Created, object, "CREATE ROLE "+postgres.Ident(g.name))
		return append([]step{create}, alterRole(g.name, append(flagOptions([]string{"inherit"}, flags), forJobs...))...)
	case g.mark.Adopted && (g.live.canLogIn() || !p.runsCronJobs(g)):
		return nil
	case g.mark.Adopted:
		return alterRole(g.name, append(forJobs, "LOGIN"))
	}
	steps := alterRole(g.name, append(flagOptions(g.live.Flags, flags), forJobs...))
	for _, m := range p.memberships {
		if m.Member == g.name {
			steps = append(steps, p.admin.revoke(m))
		}
	}
	return steps
}

func (p *databasePlan) markSteps() []step {
	var steps []step
	for i := range p.groups {
		g := &p.groups[i]
		g.mark.claim(p.claim)
		steps = append(steps, g.mark.write(g.name, g.comment)...)
		g.comment = g.mark.encode()
	}
	return steps
}

func (p *databasePlan) databaseSteps(live *liveDatabase) []step {
	name := postgres.Ident(live.Name)
	database := securableDatabase(live.Name)
	database.acl, database.grantOnly = live.ACL, p.keeps()
	var public []string
	if p.spec.PublicConnect {
		public = []string{"CONNECT", "TEMPORARY"}
	}
	steps := append(p.ownerSteps(live), database.change(everyone, live.ACL.of(everyone), public)...)
	for _, g := range p.groups {
		steps = append(steps, database.plan(g.name, g.level)...)
	}
	for _, user := range without(p.users, []string{p.spec.Group(Owner), p.spec.Group(Write), p.spec.Group(Read)}) {
		steps = append(steps, database.grant(user, live.ACL.of(everyone))...)
	}
	if !live.Open {
		steps = append(steps, do(Altered, database.object, "ALTER DATABASE "+name+" ALLOW_CONNECTIONS true"))
	}
	p.claim.OID = live.OID
	marks := p.markSteps()
	if p.adopting && len(marks) > 0 {
		marks[0].action, marks[0].object = Adopted, database.object
	}
	return append(steps, marks...)
}

func (p *databasePlan) ownerSteps(live *liveDatabase) []step {
	owner, current := p.spec.Group(Owner), p.roles[live.Owner]
	if live.Owner == owner {
		return nil
	}
	steps := []step{do(Altered, "owner of "+describe("database", live.Name),
		"ALTER DATABASE "+postgres.Ident(live.Name)+" OWNER TO "+postgres.Ident(owner))}
	if !current.CanActAs {
		steps = p.admin.borrowing([]string{current.Name}, steps)
	}
	// Whoever used the database as its owner goes on doing so.
	if m := current.mark(); p.adopting && (m == nil || m.Adopted && m.Level == "") && current.Name != p.admin.name && !slices.Contains(current.Flags, string(Superuser)) {
		steps = append(steps, p.admin.grant(owner, current.Name))
	}
	return steps
}
