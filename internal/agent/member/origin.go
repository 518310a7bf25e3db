package member

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/agent/pgimport"
	"github.com/pgsteady/pgsteady/internal/pgbackrest"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// obstacle is why there is no database yet.
type obstacle struct {
	error

	reason string
}

func (o obstacle) Unwrap() error { return o.error }

func blocked(reason string, err error) error {
	if err == nil {
		return nil
	}
	return obstacle{err, reason}
}

var errNoOrigin = errors.New("the Secret that says where the data comes from has yet to be mounted")

// create makes the first data directory. It gives up as soon as the spec asks for other data.
func (a *agent) create(ctx context.Context, orders map[string]string) error {
	stamp, origin := orders[protocol.OriginStampKey], &protocol.Origin{}
	if stamp != "" {
		if origin = readConfig[protocol.Origin](protocol.OriginFile); origin == nil || origin.Stamp != stamp {
			return errNoOrigin
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		hasStamp := func(now *corev1.ConfigMap) bool { return now.Data[protocol.OriginStampKey] == stamp }
		a.orders.await(ctx, hasStamp)
		a.orders.await(ctx, func(now *corev1.ConfigMap) bool { return !hasStamp(now) })
		cancel()
	}()
	identity, err := a.data.nameVolume()
	if err != nil {
		return err
	}
	return a.data.build(func(dir string) error {
		return cmp.Or(creation{origin, DataDir(dir), a.data.major(), orders, identity}.run(ctx), ctx.Err())
	})
}

// creation fills a directory that is not yet the member's.
type creation struct {
	*protocol.Origin

	dir    DataDir
	major  int
	orders map[string]string
	// identity tells a copy from its original, which has the same system identifier.
	identity string
}

func (c creation) run(ctx context.Context) error {
	if c.Own == nil {
		return c.fromSource(ctx)
	}
	own, err := pgbackrest.New(pgbackrest.Repository(*c.Own), pgbackrest.Options{Dir: backupWork, Data: string(c.dir)})
	if err != nil {
		return err
	}
	defer func() { _ = own.Close() }()
	state, err := own.Probe(ctx)
	// With this, the lease records which target has been served.
	target := c.targetIn(*c.Own)
	c.identity += target
	switch {
	case err != nil && (c.RestoreIfPresent || target != ""):
		return blocked(problemOf(err).Reason, fmt.Errorf("a repository that cannot be read may hold the data: %w", err))
	case err != nil || state.Contents == pgbackrest.Empty && !state.Fresh:
		return c.fromSource(ctx) // Archiving looks again, and says what it finds.
	case !c.RestoreIfPresent:
		return blocked("RepositoryUsed", errors.New("another cluster has used the repository, which stays untouched; "+
			"choose another path, or set spec.backup.restoreIfPresent to go on from its data"))
	case state.Fresh && state.Holder != c.identity:
		return blocked("RepositoryInUse", errors.New("another cluster is writing to the repository; "+
			"if that has gone, its lease ends within 90 s, and otherwise choose another path"))
	case state.Contents != pgbackrest.HasBackups && target == "":
		if err := c.fromSource(ctx); err != nil {
			return err
		}
		return own.StartOver(ctx, c.dir.identity())
	}
	// A manifest that has gone back in time once does not do so again after a disaster.
	if target == "" || strings.HasSuffix(state.Holder, target) && state.Holder != c.identity {
		c.Restore = &protocol.Restore{Repository: *c.Own}
	}
	if err := c.restore(ctx); err != nil {
		return err
	}
	// Only now, so that a restore that fails locks nobody out.
	err = own.TakeOver(ctx, c.identity)
	return blocked(problemOf(err).Reason, err)
}

// targetIn names the state that the source asks for, if it is one of this repository.
func (c creation) targetIn(own protocol.Repository) string {
	if c.Restore == nil || !samePlace(c.Restore.Repository, own) {
		return ""
	}
	return "/" + protocol.Digest(c.Restore.Backup+c.Restore.Time.UTC().String())
}

func (c creation) fromSource(ctx context.Context) error {
	switch {
	case c.Unavailable != "":
		return blocked("SourceUnavailable", errors.New(c.Unavailable))
	case c.Restore != nil:
		return c.restore(ctx)
	case c.Standby != nil:
		return blocked("CopyFailed", cmp.Or(c.dir.copyStandby(ctx, c.Standby, c.major), c.dir.mark(identityFile, c.identity)))
	}
	if err := c.dir.initdb(ctx, c.orders["encoding"], c.orders["locale"]); err != nil {
		return err
	}
	if c.Import != nil {
		if err := pgimport.Import(ctx, *c.Import, string(c.dir), c.preloads()...); err != nil {
			return blocked("ImportFailed", err)
		}
	}
	return c.dir.prepare(ctx, "off")
}

// preloads are what some extensions need before they can be created.
func (c creation) preloads() []string {
	settings := cmp.Or(protocol.Decode[protocol.Settings]([]byte(c.orders[protocol.SettingsKey])), &protocol.Settings{})
	return []string{"shared_preload_libraries=" + settings.Parameters["shared_preload_libraries"]}
}

func (c creation) restore(ctx context.Context) error {
	source, err := pgbackrest.New(pgbackrest.Repository(c.Restore.Repository), pgbackrest.Options{Dir: backupWork})
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	began := time.Now()
	backup, err := source.Restore(ctx, string(c.dir), pgbackrest.Target{Time: c.Restore.Time, Backup: c.Restore.Backup}, "postgres", c.major)
	if err != nil {
		return blocked("RestoreFailed", err)
	}
	slog.Info("restored", "backup", backup.Label, "took", time.Since(began))
	// The WAL of the new timeline waits to be archived.
	return cmp.Or(c.dir.prepare(ctx, "on"), c.dir.mark(identityFile, c.identity))
}
