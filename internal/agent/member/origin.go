package member

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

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
	return a.data.resume(func(dir string) error {
		return cmp.Or(creation{a, origin, DataDir(dir), orders, identity}.run(ctx), ctx.Err())
	})
}

// creation fills a directory that is not yet the member's.
type creation struct {
	*agent
	*protocol.Origin

	dir    DataDir
	orders map[string]string
	// identity tells a copy from its original, which has the same system identifier.
	identity string
}

func (c creation) run(ctx context.Context) error {
	if c.Own == nil {
		return c.fromSource(ctx)
	}
	own, err := c.openOwn(ctx, *c.Own, c.dir)
	if err != nil {
		return err
	}
	defer func() { _ = own.Close() }()
	state, err := own.Probe(ctx)
	// With this, the lease records which target has been served.
	target, sourceErr := c.targetIn(ctx, state)
	c.identity += target
	switch {
	case sourceErr != nil:
		return blocked(problemOf(sourceErr).Reason, fmt.Errorf("spec.source.backup may be the cluster's own repository, and cannot be read: %w", sourceErr))
	case err != nil && (c.RestoreIfPresent || target != ""):
		return blocked(problemOf(err).Reason, fmt.Errorf("a repository that cannot be read may hold the data: %w", err))
	case err != nil || state.Contents == pgbackrest.Empty && !state.Fresh:
		return c.fromSource(ctx) // Archiving looks again, and says what it finds.
	case !c.RestoreIfPresent:
		return blocked("RepositoryUsed", errors.New("another cluster has used the repository, which stays untouched; "+
			"choose another path, or set spec.backup.restoreIfPresent to go on from its data"))
	case state.Hibernated:
		return blocked("RepositoryInUse", errors.New("the repository belongs to a cluster that hibernates; "+
			"if that has gone, delete pgsteady-lease.json there, and otherwise choose another path"))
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
	restored, err := c.restore(ctx)
	if err != nil {
		return err
	}
	// Only now, so that a restore that fails locks nobody out.
	err = own.TakeOver(ctx, c.identity, restored.Timeline)
	return blocked(problemOf(err).Reason, err)
}

// targetIn names the state that the source asks for, if it is one of the cluster's own repository. A store has many
// names, so where those differ, the two are one if they have the same backups.
func (c creation) targetIn(ctx context.Context, own pgbackrest.State) (string, error) {
	if c.Restore == nil || c.Restore.Repository.Bucket != c.Own.Bucket || c.Restore.Repository.Path != c.Own.Path {
		return "", nil
	}
	target, theirs := "/"+protocol.Digest(c.Restore.Backup+c.Restore.Time.UTC().String()+c.Restore.LSN), c.Restore.Repository
	if theirs.Endpoint == c.Own.Endpoint && theirs.Store == c.Own.Store && theirs.Account == c.Own.Account {
		return target, nil
	}
	if own.Contents != pgbackrest.HasBackups {
		return "", nil
	}
	source, err := open(theirs, pgbackrest.Options{})
	if err != nil {
		return "", err
	}
	defer func() { _ = source.Close() }()
	state, err := source.Probe(ctx)
	isSame := func(a, b pgbackrest.Backup) bool { return a.Label == b.Label }
	if err != nil || state.SystemID != own.SystemID || !slices.EqualFunc(state.Backups, own.Backups, isSame) {
		return "", err
	}
	return target, nil
}

func (c creation) fromSource(ctx context.Context) error {
	switch {
	case c.Unavailable != "":
		return blocked("SourceUnavailable", errors.New(c.Unavailable))
	case c.Restore != nil:
		if _, err := c.restore(ctx); err != nil {
			return err
		}
		disabled, err := c.dir.disableJobs(ctx, true)
		return blocked("RestoreFailed", cmp.Or(err, c.dir.mark(disabledFile, disabled)))
	case c.Standby.IsRepository():
		return blocked("CopyFailed", cmp.Or(c.dir.seedStandby(ctx, c.Standby.Repository, c.data.major()), c.dir.mark(identityFile, c.identity)))
	}
	// Only a restore goes on from what an earlier attempt has left.
	if err := os.RemoveAll(string(c.dir)); err != nil {
		return err
	}
	if c.Standby != nil {
		return blocked("CopyFailed", cmp.Or(c.dir.copyStandby(ctx, c.Standby, c.data.major()), c.dir.mark(identityFile, c.identity)))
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

func (c creation) restore(ctx context.Context) (pgbackrest.Restored, error) {
	source, err := open(c.Restore.Repository, pgbackrest.Options{})
	if err != nil {
		return pgbackrest.Restored{}, err
	}
	defer func() { _ = source.Close() }()
	restored, err := c.dir.restore(ctx, source, c.Restore.Target, c.data.major(), c.identity)
	if err == nil {
		err = c.reportExtensions(ctx)
	}
	return restored, blocked("RestoreFailed", err)
}
