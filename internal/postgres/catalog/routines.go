package catalog

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// PUBLIC may execute every new routine, so a reader could change rows through one that is SECURITY DEFINER.
// Default privileges cannot tell those from the others. In a database with readers, each new routine
// therefore starts with the writers in place of PUBLIC, and the next pass opens the harmless ones again.

var execute = []string{"EXECUTE"}

// routineSet is routines with the same owner and privileges.
type routineSet struct {
	// Harmless ones can do no more than their caller.
	Harmless bool
	Owner    string
	ACL      acl
	Names    []string
}

const selectHasReaders = `
	SELECT EXISTS (SELECT FROM pg_auth_members m WHERE roleid = (SELECT oid FROM pg_roles WHERE rolname = $1::name)
		AND pg_get_userbyid(member) <> session_user AND (` + inheritOption + ` OR ` + setOption + `))`

// An aggregate's support functions are checked against its owner, and not its caller.
var selectRoutines = `
	SELECT NOT prosecdef AND CASE prokind WHEN 'a' THEN NOT EXISTS (
			SELECT FROM pg_depend d JOIN pg_proc support ON support.oid = refobjid AND refclassid = p.tableoid
			WHERE classid = p.tableoid AND objid = p.oid AND support.prosecdef) ELSE lanpltrusted END,
	       pg_get_userbyid(proowner), ` + selectACL(`coalesce(proacl, acldefault('f', proowner))`, `proowner`) + `,
	       array_agg(p.oid::regprocedure::text ORDER BY p.oid)
	FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace JOIN pg_language l ON l.oid = prolang
	WHERE p.oid >= 16384 AND NOT starts_with(nspname, 'pg_') AND pg_get_userbyid(proowner) = ANY($1::text[])
	  AND has_schema_privilege(proowner, n.oid, 'USAGE') AND (prosecdef OR prokind = 'a' OR lanpltrusted OR proacl IS NOT NULL)
	GROUP BY 1, 2, 3 ORDER BY 1, 2, 3`

func (i *interior) readRoutines(ctx context.Context, conn *pgx.Conn) (err error) {
	if !i.hasReaders {
		if err := conn.QueryRow(ctx, selectHasReaders, i.database.Group(Read)).Scan(&i.hasReaders); err != nil {
			return err
		}
	}
	if i.closesRoutines() || slices.ContainsFunc(i.ownerNames(), i.hasClosedDefault) {
		i.routines, err = postgres.Rows[routineSet](conn.Query(ctx, selectRoutines, i.ownerNames()))
	}
	return err
}

func (i *interior) closesRoutines() bool { return i.hasReaders && !i.keepsPublic }

// hasClosedDefault is false for an owner that has itself closed its future routines to the writers too.
func (i *interior) hasClosedDefault(owner string) bool {
	return i.isClosed(i.future("ROUTINE", owner).acl, owner)
}

func (i *interior) isClosed(granted acl, owner string) bool {
	writers := i.database.Group(Write)
	return len(granted.of(everyone)) == 0 && (owner == writers || len(granted.of(writers)) > 0)
}

// closeSteps put the groups that may change rows in the place of PUBLIC.
func (i *interior) closeSteps(s securable, owner string) []step {
	if !i.closesRoutines() || len(s.acl.of(everyone)) == 0 {
		return nil
	}
	steps := s.revoke(everyone, execute)
	for _, group := range without([]string{i.database.Group(Write), i.database.Group(Owner)}, []string{owner}) {
		steps = append(steps, s.grant(group, without(execute, s.acl.of(group)))...)
	}
	return steps
}

func (i *interior) futureRoutineSteps() (steps []step) {
	for _, name := range i.ownerNames() {
		steps = append(steps, i.closeSteps(i.future("ROUTINE", name), name)...)
	}
	return steps
}

func (i *interior) routineSteps(set routineSet, names []string) []step {
	s := securableSet("ROUTINE", names, set.ACL)
	switch {
	case !set.Harmless:
		return actingAs(set.Owner, i.closeSteps(s, set.Owner))
	case i.hasClosedDefault(set.Owner) && i.isClosed(set.ACL, set.Owner):
		open := s.grant(everyone, execute)
		open[0].action = Bookkeeping // It follows every migration, and repairs nothing.
		return actingAs(set.Owner, open)
	}
	return nil
}

// prepareForReader closes the routines of each database that the role is about to read. Where that fails, it waits for the group.
func (p *pass) prepareForReader(ctx context.Context, plan *rolePlan) {
	for _, access := range plan.spec.Access {
		group, ready := plan.groupFor(access)
		if access.Level != Read || !ready || plan.wasMemberOf(group) {
			continue
		}
		for _, inside := range plan.interiors([]string{access.Database}) {
			inside.hasReaders = true
			err := p.pool.With(ctx, access.Database, func(conn *pgx.Conn) error { return p.ensureAccess(ctx, conn, &inside) })
			if err != nil {
				plan.groups, plan.unmet = without(plan.groups, []string{group}), cmp.Or(plan.unmet, err)
			}
		}
	}
}
