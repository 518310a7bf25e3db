package catalog

import (
	"cmp"
	"context"
	"crypto/md5"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/postgres/scram"
)

// EnsureRole makes or repairs a role. It has exactly the attributes, memberships and parameters
// that are described. If a database or a role that it names is missing, or it asks for what it may
// no longer have, all else is done first, so that no revocation waits.
func (s *Server) EnsureRole(ctx context.Context, id Identity, spec Role) (Changes, error) {
	if err := spec.validateText(s.reserved()); err != nil {
		return nil, err
	}
	return s.run(ctx, id, describe("role", spec.Name), func(p *pass) error {
		plan, err := p.ensureRole(ctx, spec.own())
		if plan == nil || !plan.hasAlternate() && !spec.UseAlternate {
			return err
		}
		return cmp.Or(err, p.ensureAlternate(ctx, spec))
	})
}

// CheckRole returns what EnsureRole would refuse or wait for, as far as the maintenance database
// shows it. adopted is true if the role is older than its mark, or is about to be adopted.
func (s *Server) CheckRole(ctx context.Context, id Identity, spec Role) (adopted bool, err error) {
	if err := spec.Validate(s.reserved()); err != nil {
		return false, err
	}
	_, err = s.DryRun().run(ctx, id, describe("role", spec.Name), func(p *pass) error {
		return p.pool.With(ctx, "", func(conn *pgx.Conn) error {
			plan, err := p.observeRole(ctx, conn, spec)
			if err != nil {
				return err
			}
			if plan.unmet != nil {
				return plan.unmet
			}
			if spec.UseAlternate && !plan.hasAlternate() && plan.roles[AlternateName(spec.Name)] != nil {
				return alternateConflict(spec.Name)
			}
			adopted = plan.mark.Adopted
			return p.ensureParameters(ctx, conn, plan)
		})
	})
	return adopted, err
}

// ensureRole returns a plan once the role is there.
func (p *pass) ensureRole(ctx context.Context, spec Role) (*rolePlan, error) {
	var plan *rolePlan
	err := p.pool.With(ctx, "", func(conn *pgx.Conn) (err error) {
		plan, err = p.observeRole(ctx, conn, spec)
		return err
	})
	if err != nil {
		return nil, err
	}
	// Both come before the role can use what they close.
	closeErr := p.closeDatabases(ctx, plan)
	p.prepareForReader(ctx, plan)
	var parameterErr error
	err = p.pool.With(ctx, "", func(conn *pgx.Conn) error {
		if err := p.settleRole(ctx, conn, plan); err != nil {
			return err
		}
		// In a transaction of their own, since a wrong value must not keep access from being revoked.
		parameterErr = p.ensureParameters(ctx, conn, plan)
		return p.evict(ctx, conn, plan)
	})
	if err != nil {
		return nil, err
	}
	return plan, cmp.Or(p.handOver(ctx, plan), p.coverFutureObjects(ctx, plan), p.giveMaintenance(ctx, plan), closeErr, parameterErr, plan.unmet)
}

func (p *pass) observeRole(ctx context.Context, conn *pgx.Conn, spec Role) (plan *rolePlan, err error) {
	plan = &rolePlan{id: p.id, admin: p.administrator(conn)}
	plan.spec, plan.unmet = spec.permitted(plan.admin.major)
	var databases []string
	for _, access := range spec.Access {
		databases = append(databases, access.Database)
	}
	if plan.databases, err = readDatabasesAndSiblings(ctx, conn, databases); err != nil {
		return nil, err
	}
	if plan.memberships, err = readMemberships(ctx, conn, spec.Name); err != nil {
		return nil, err
	}
	// The marks of owners may name further groups.
	var read []string
	for names := plan.relatedRoles(); len(without(names, read)) > 0; names = plan.relatedRoles() {
		read = sortedSet(append(read, names...))
		if plan.roles, err = readRoles(ctx, conn, read...); err != nil {
			return nil, err
		}
	}
	return plan, plan.decide()
}

func (p *pass) settleRole(ctx context.Context, conn *pgx.Conn, plan *rolePlan) error {
	password, err := passwordSteps(ctx, conn, plan)
	if err != nil {
		return err
	}
	// A role may alter its own password, and by leaving that uncommitted hold up NOLOGIN.
	if plan.losesPowers() {
		if err := p.endSessions(ctx, conn, everyDatabase, plan.spec.Name); err != nil {
			return err
		}
		plan.mark.Evict = []string{everyDatabase}
	}
	return p.apply(ctx, conn, "", slices.Concat(plan.roleSteps(), password, plan.membershipSteps(), plan.markSteps())...)
}

func passwordSteps(ctx context.Context, conn *pgx.Conn, plan *rolePlan) ([]step, error) {
	password, recorded := plan.spec.Password, plan.mark.Secret
	object, alter := "password of "+describe("role", plan.spec.Name), "ALTER ROLE "+postgres.Ident(plan.spec.Name)+" PASSWORD "
	if plan.spec.isPrevious {
		return nil, nil
	}
	if password == nil {
		if plan.mark.Secret = ""; recorded == "" {
			return nil, nil
		}
		return []step{do(Revoked, object, alter+"NULL")}, nil
	}
	// Only a superuser can read the stored verifier. A new salt would lock out the pooler's present clients.
	plan.mark.Secret = password.source()
	isSet := recorded == plan.mark.Secret
	if plan.admin.superuser {
		var stored string
		if err := conn.QueryRow(ctx, `SELECT coalesce((SELECT rolpassword FROM pg_authid WHERE rolname = $1), '')`, plan.spec.Name).Scan(&stored); err != nil {
			return nil, fmt.Errorf("read the password's verifier: %w", err)
		}
		isSet = scram.Matches(stored, password.Text)
		// Its clients may know no other method.
		if plan.keeps() && stored == fmt.Sprintf("md5%x", md5.Sum([]byte(password.Text+plan.spec.Name))) {
			if err := conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_hba_file_rules WHERE auth_method = 'md5')`).Scan(&isSet); err != nil {
				return nil, fmt.Errorf("read pg_hba: %w", err)
			}
		}
	}
	if isSet {
		return nil, nil
	}
	verifier, err := scram.Verifier(password.Text)
	if err != nil {
		return nil, fail(InvalidSpec, object+": "+err.Error())
	}
	return []step{{action: Altered, object: object, sql: alter + postgres.Literal(verifier), shown: alter + "'<verifier>'"}}, nil
}

// coverFutureObjects sets an owner's default privileges now, before it makes its first table.
func (p *pass) coverFutureObjects(ctx context.Context, plan *rolePlan) error {
	var first error
	for _, inside := range plan.interiors(slices.Sorted(maps.Keys(plan.owned))) {
		if p.dryRun && !plan.wasMemberOf(inside.database.Owner) {
			inside.newcomer = &owner{Name: plan.spec.Name, CanActAs: plan.admin.superuser}
		}
		first = cmp.Or(first, p.pool.With(ctx, inside.database.Name, func(conn *pgx.Conn) error {
			return p.ensureAccess(ctx, conn, &inside)
		}))
	}
	return first
}
