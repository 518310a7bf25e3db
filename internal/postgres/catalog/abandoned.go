package catalog

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"
)

// DropAbandonedDatabase is DropDatabase for a resource that was deleted before it could adopt.
// It creates nothing, and refuses what EnsureDatabase would not adopt as it is.
func (s *Server) DropAbandonedDatabase(ctx context.Context, id Identity, spec Database) (Changes, error) {
	if err := spec.Validate(s.reserved()); err != nil {
		return nil, err
	}
	_, err := s.run(ctx, id, describe("database", spec.Name), func(p *pass) error {
		return p.exclusively(ctx, describe("role", spec.Group(Owner)), func() error {
			return p.pool.With(ctx, "", func(conn *pgx.Conn) error { return p.markDatabase(ctx, conn, spec) })
		})
	})
	if err != nil {
		return nil, err
	}
	return s.DropDatabase(ctx, id, spec.Name)
}

func (p *pass) markDatabase(ctx context.Context, conn *pgx.Conn, spec Database) error {
	plan, err := p.observeDatabase(ctx, conn, spec)
	if refusal, ok := errors.AsType[*Error](err); ok && refusal.Reason == HalfDropped {
		err = nil // Dropping it is the cure.
	}
	if err != nil {
		return err
	}
	if plan.live != nil {
		if plan.live.Owner != spec.Group(Owner) {
			return unmarkedConflict(describe("database", spec.Name))
		}
		plan.claim.OID = plan.live.OID
	}
	plan.groups = slices.DeleteFunc(plan.groups, func(g group) bool { return g.live == nil })
	return p.apply(ctx, conn, "", plan.markSteps()...)
}

// DropAbandonedRole is DropRole for a resource that was deleted before it could adopt. It refuses a
// role that belongs to another resource, or to a group of another namespace's database.
func (s *Server) DropAbandonedRole(ctx context.Context, id Identity, spec Role) (Changes, error) {
	spec = Role{Name: spec.Name, Adopt: spec.Adopt, Privileged: spec.Privileged}
	if err := spec.Validate(s.reserved()); err != nil {
		return nil, err
	}
	_, err := s.run(ctx, id, describe("role", spec.Name), func(p *pass) error {
		return p.pool.With(ctx, "", func(conn *pgx.Conn) error {
			plan, err := p.observeRole(ctx, conn, spec)
			if err != nil || plan.live == nil || plan.live.mark() != nil {
				return err
			}
			for _, m := range plan.memberships {
				if group := plan.roles[m.Role].mark(); group != nil && !id.neighbour(group) {
					return markedConflict(m.Role, group)
				}
			}
			return p.apply(ctx, conn, "", plan.markSteps()...)
		})
	})
	if err != nil {
		return nil, err
	}
	return s.DropRole(ctx, id, spec.Name)
}
