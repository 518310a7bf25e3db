package catalog

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// A role has one password, so a rotation takes turns between the role and a second login. That has the
// role's attributes, groups and parameters, and its sessions act as the role.

// AlternateName is the name of a role's second login.
func AlternateName(role string) string {
	const suffix, digestLength = "_alt", 8
	if room := postgres.MaxNameBytes - len(suffix); len(role) > room {
		role = strings.ToValidUTF8(role[:room-digestLength], "") + fmt.Sprintf("%x", sha256.Sum256([]byte(role)))[:digestLength]
	}
	return role + suffix
}

// own describes the role itself.
func (r Role) own() Role { return r.asLogin(!r.UseAlternate) }

func (r Role) alternate() Role {
	r.alternateOf, r.Name, r.Adopt = r.Name, AlternateName(r.Name), false
	return r.asLogin(r.UseAlternate)
}

func (r Role) asLogin(isCurrent bool) Role {
	if !isCurrent {
		r.Login, r.Password = r.Login && r.KeepPrevious, nil
		r.isPrevious = r.Login
	}
	return r
}

func (p *rolePlan) hasAlternate() bool {
	m := p.roles[AlternateName(p.spec.Name)].mark()
	return m != nil && m.AlternateOf == p.spec.Name && (p.id.ownsRole(m) || p.id.inherits(m, p.spec.Privileged))
}

func (p *pass) ensureAlternate(ctx context.Context, spec Role) error {
	return p.exclusively(ctx, describe("role", AlternateName(spec.Name)), func() error {
		_, err := p.ensureRole(ctx, spec.alternate())
		return err
	})
}

func alternateConflict(role string) error {
	return fail(NameConflict, fmt.Sprintf("a rotation needs the second login %q, and another role has that name: rename that one", AlternateName(role)))
}

// dropAlternate does nothing if the role has none.
func (p *pass) dropAlternate(ctx context.Context, role string, estate estate) error {
	if m := estate.roles[AlternateName(role)].mark(); !p.id.ownsRole(m) || m.AlternateOf != role {
		return nil
	}
	return p.dropRole(ctx, AlternateName(role), estate)
}

// AwaitReplicas gives the replicas a moment to replay what has been committed, such as a password that is
// about to be published. An administrator without pg_read_all_stats sees none.
func (s *Server) AwaitReplicas(ctx context.Context) {
	const patience = 5 * time.Second
	_ = s.pool.With(ctx, "", func(conn *pgx.Conn) error {
		var position string
		err := conn.QueryRow(ctx, "SELECT pg_current_wal_flush_lsn()::text").Scan(&position)
		for began, behind := time.Now(), true; err == nil && behind && time.Since(began) < patience; time.Sleep(20 * time.Millisecond) {
			err = conn.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_stat_replication WHERE replay_lsn < $1::text::pg_lsn)", position).Scan(&behind)
		}
		return err
	})
}
