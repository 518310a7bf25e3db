package catalog

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/postgres/pgsession"
)

// RevokeRole is for a role that is older than its resource, and is not to be dropped with it. The role
// loses its login, its sessions and the databases' groups. It keeps its objects and its mark.
func (s *Server) RevokeRole(ctx context.Context, id Identity, name string) (Changes, error) {
	return s.run(ctx, id, describe("role", name), func(p *pass) error {
		estate, err := p.readEstate(ctx)
		if err != nil || !id.ownsRole(estate.roles[name].mark()) {
			return err
		}
		err = p.pool.With(ctx, "", func(conn *pgx.Conn) error {
			memberships, err := readMemberships(ctx, conn, name)
			if err != nil {
				return err
			}
			var steps []step
			for _, m := range memberships {
				if m.Member == name && id.neighbour(estate.roles[m.Role].mark()) {
					steps = append(steps, p.administrator(conn).revoke(m))
				}
			}
			return p.endLogin(ctx, conn, estate.roles[name], false, steps...)
		})
		return cmp.Or(err, p.dropAlternate(ctx, name, estate))
	})
}

// endLogins is for a role that has an alternate login. pgdrop sees to a single one.
func (p *pass) endLogins(ctx context.Context, name string, estate estate) error {
	if !p.id.ownsRole(estate.roles[AlternateName(name)].mark()) {
		return nil
	}
	return p.pool.With(ctx, "", func(conn *pgx.Conn) error { return p.endLogin(ctx, conn, estate.roles[name], false) })
}

// endLogin sends further steps in the same transaction.
func (p *pass) endLogin(ctx context.Context, conn *pgx.Conn, role *liveRole, isSuspension bool, steps ...step) error {
	m := role.mark()
	m.Suspended = isSuspension
	if role.canLogIn() {
		// A role may alter its own password, and by leaving that uncommitted hold up NOLOGIN.
		if err := p.endSessions(ctx, conn, everyDatabase, role.Name); err != nil {
			return err
		}
		steps = append(steps, alterRole(role.Name, []string{"NOLOGIN"})...)
	}
	if err := p.apply(ctx, conn, "", append(steps, m.write(role.Name, role.Comment)...)...); err != nil {
		return err
	}
	return p.endSessions(ctx, conn, everyDatabase, role.Name)
}

// Namespaces has those with a login on the server, and for each whether one is suspended.
func (s *Server) Namespaces(ctx context.Context, installation, server string) (map[string]bool, error) {
	namespaces := map[string]bool{}
	err := s.pool.With(ctx, "", func(conn *pgx.Conn) error {
		roles, err := readMarkedRoles(ctx, conn)
		for _, role := range roles {
			if m := role.mark(); m.Installation == installation && m.Server == server && m.Namespace != "" && (m.Suspended || role.canLogIn()) {
				namespaces[m.Namespace] = namespaces[m.Namespace] || m.Suspended
			}
		}
		return err
	})
	if err != nil {
		return nil, explain(ctx, err)
	}
	return namespaces, nil
}

// SetSuspended turns off every login of the identity's namespace, and ends their sessions, whether or not
// their resources exist. With false, it turns the same logins on again.
func (s *Server) SetSuspended(ctx context.Context, id Identity, suspended bool) (Changes, error) {
	return s.run(ctx, id, describe("namespace", id.Namespace), func(p *pass) error {
		if suspended {
			p.inits.cancelIn(id.Namespace)
		}
		estate, err := p.readEstate(ctx)
		for _, name := range slices.Sorted(maps.Keys(estate.roles)) {
			if m := estate.roles[name].mark(); id.answersFor(m) && (m.Suspended || suspended && estate.roles[name].canLogIn()) {
				err = cmp.Or(err, p.exclusively(ctx, describe("role", name), func() error {
					return p.pool.With(ctx, "", func(conn *pgx.Conn) error { return p.setSuspended(ctx, conn, name, suspended) })
				}))
			}
		}
		return err
	})
}

// setSuspended reads the role again, now that it has the lock.
func (p *pass) setSuspended(ctx context.Context, conn *pgx.Conn, name string, suspended bool) error {
	roles, err := readRoles(ctx, conn, name)
	role, m := roles[name], roles[name].mark()
	switch {
	case err != nil || !p.id.answersFor(m):
		return err
	case suspended && role.canLogIn():
		return p.endLogin(ctx, conn, role, true)
	case suspended:
		// An interruption may have left sessions. The guard is not asked, since at rest that would cost a request.
		_, err := pgsession.End(ctx, conn, everyDatabase, name)
		return err
	case m.Suspended:
		m.Suspended = false
		return p.apply(ctx, conn, "", append(alterRole(name, []string{"LOGIN"}), m.write(name, role.Comment)...)...)
	}
	return nil
}
