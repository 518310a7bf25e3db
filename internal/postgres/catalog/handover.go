package catalog

import (
	"cmp"
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/postgres/pgsession"
	"github.com/pgsteady/pgsteady/pgdrop"
)

const everyDatabase = ""

// evict ends the role's sessions where its access was lowered. A session that has switched to a
// group keeps acting as that group after the membership is gone.
func (p *pass) evict(ctx context.Context, conn *pgx.Conn, plan *rolePlan) error {
	if p.dryRun {
		return nil
	}
	for _, database := range plan.mark.Evict {
		if err := p.endSessions(ctx, conn, database, plan.spec.Name); err != nil {
			return err
		}
	}
	plan.mark.Evict = nil
	return p.apply(ctx, conn, "", plan.markSteps()...)
}

func (p *pass) endSessions(ctx context.Context, conn *pgx.Conn, database, role string) error {
	if err := p.mayWrite(ctx); err != nil || p.dryRun {
		return err
	}
	protected, err := pgsession.End(ctx, conn, database, role)
	if len(protected) > 0 {
		return fail(MissingRight, fmt.Sprintf("process %d of role %q in database %q may still use its former access, "+
			"and the administrator cannot end it: disconnect it", protected[0].PID, role, protected[0].Database))
	}
	return err
}

// handOver passes what a former owner made to the owner group, or it would stay in command of that.
func (p *pass) handOver(ctx context.Context, plan *rolePlan) error {
	disowned := plan.disowned()
	if len(disowned) == 0 {
		return nil
	}
	estate, err := p.readEstate(ctx)
	if err != nil {
		return err
	}
	heirs := estate.heirs(p.id)
	var first error
	for _, database := range disowned {
		var err error
		if heir := heirs[database]; heir != "" {
			err = p.pool.With(ctx, database, func(conn *pgx.Conn) error { return p.reassign(ctx, conn, database, plan.spec.Name, heir) })
		}
		if first = cmp.Or(first, err); err == nil {
			plan.mark.Owned = without(plan.mark.Owned, []string{database})
		}
	}
	return cmp.Or(first, p.pool.With(ctx, "", func(conn *pgx.Conn) error { return p.apply(ctx, conn, "", plan.markSteps()...) }))
}

func (p *pass) reassign(ctx context.Context, conn *pgx.Conn, database, role, heir string) error {
	objects, err := pgsession.Owned(ctx, conn, role)
	if err != nil || len(objects) == 0 {
		return err
	}
	if objects[0].Definer {
		blocker := pgdrop.Blocker{Kind: pgdrop.SecurityDefiner, Name: objects[0].Description, Database: database}
		return &Error{
			Reason: HandoverBlocked, Blockers: []pgdrop.Blocker{blocker},
			Message: fmt.Sprintf("role %q is no longer an owner, but keeps its objects: %s", role, blocker),
		}
	}
	shared, err := pgsession.OwnedShared(ctx, conn, role)
	if err != nil {
		return err
	}
	lacking, err := pgsession.Lacking(ctx, conn, role, heir)
	if err != nil {
		return err
	}
	steps := []step{do(Altered, fmt.Sprintf("owner of the objects of role %q", role),
		"REASSIGN OWNED BY "+postgres.Ident(role)+" TO "+postgres.Ident(heir))}
	// REASSIGN also moves the role's own databases, which it keeps.
	for _, object := range shared {
		steps = append(steps, do(Bookkeeping, object, "ALTER "+object+" OWNER TO "+postgres.Ident(role)))
	}
	return p.apply(ctx, conn, database, p.administrator(conn).borrowing(lacking, steps)...)
}
