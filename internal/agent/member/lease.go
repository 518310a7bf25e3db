package member

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/agent/inpod"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/pgbackrest"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

const (
	backupWork = "/tmp/pgbackrest/work"
	// archiveConfig is the file that archive_command names; see rules/postgres/backup.cue.
	archiveConfig = "/tmp/pgbackrest/archive.conf"

	// A lease lasts 90 s, so its holder stops archiving well before another may take it.
	leaseRenewal = 25 * time.Second
	leaseRetry   = 5 * time.Second
	leaseTrusted = 60 * time.Second
)

// keepRepository has the primary archive and back up, for as long as the configuration says so. At a
// shutdown it leaves archiving on, for the last WAL.
func (a *agent) keepRepository(ctx context.Context) {
	wanted := func() *protocol.BackupConfig {
		if patroni.StatusOf(a.self.get()).Role != patroni.Primary {
			return nil
		}
		return readConfig[protocol.BackupConfig](protocol.BackupsFile)
	}
	for ; ctx.Err() == nil; inpod.Pause(ctx, 250*time.Millisecond) {
		disableArchiving()
		var backups *protocol.BackupConfig
		if !a.self.await(ctx, func(pod *corev1.Pod) bool {
			backups = wanted()
			return backups != nil && patroni.StatusOf(pod).Running()
		}) {
			return
		}
		term, end := context.WithCancel(ctx)
		go func() {
			a.self.await(term, func(*corev1.Pod) bool { return !reflect.DeepEqual(wanted(), backups) })
			end()
		}()
		a.serveTerm(term, *backups)
		end()
	}
}

// term is one member's time as the primary, with one configuration.
type term struct {
	*agent
	protocol.BackupConfig

	repository *pgbackrest.Client
	// refusal is why the last attempt on the lease failed, or nil before the first has ended.
	refusal atomic.Pointer[protocol.Problem]
}

func (a *agent) serveTerm(ctx context.Context, backups protocol.BackupConfig) {
	defer a.status.update(func(b *protocol.InstanceStatus) { b.Backups = nil })
	repository, err := pgbackrest.New(pgbackrest.Repository(backups.Repository), pgbackrest.Options{Dir: backupWork, Data: string(a.data), Socket: os.Getenv("PGHOST"), ArchiveConfig: archiveConfig})
	if err != nil {
		a.reportBackups(func(status *protocol.BackupStatus) { status.Archiving = problemOf(err) })
		inpod.Pause(ctx, leaseRenewal)
		return
	}
	defer func() { _ = repository.Close() }()
	t := &term{agent: a, BackupConfig: backups, repository: repository}
	var loops sync.WaitGroup
	for _, loop := range []task{t.keepLease, t.watchArchiver, t.takeBackups} {
		loops.Go(func() { loop.run(ctx) })
	}
	loops.Wait()
}

// reportBackups changes a copy, since the instance status is read without a lock.
func (a *agent) reportBackups(change func(*protocol.BackupStatus)) {
	a.status.update(func(b *protocol.InstanceStatus) {
		status := *cmp.Or(b.Backups, &protocol.BackupStatus{})
		change(&status)
		b.Backups = &status
	})
}

func (t *term) keepLease(ctx context.Context) {
	lapse := time.AfterFunc(leaseTrusted, disableArchiving)
	defer lapse.Stop()
	for {
		began := time.Now()
		err := t.repository.Acquire(ctx, t.data.identity(), t.data.marked(formerIDFile))
		if ctx.Err() != nil {
			return
		}
		if err == nil {
			lapse.Reset(leaseTrusted - time.Since(began))
			err = t.repository.EnableArchiving()
		}
		if errors.Is(err, pgbackrest.ErrInUse) || errors.Is(err, pgbackrest.ErrUsed) {
			disableArchiving()
		}
		before := t.refusal.Swap(new(problemOf(err)))
		if err != nil {
			slog.Warn("cannot acquire the repository's lease", "error", err)
			inpod.Pause(ctx, leaseRetry)
			continue
		}
		if before == nil || before.Reason != "" {
			wakeArchiver(ctx)
		}
		inpod.Pause(ctx, leaseRenewal)
	}
}

func disableArchiving() { _ = pgbackrest.DisableArchiving(archiveConfig) }

// wakeArchiver spares the minute for which it sleeps after a few failures.
func wakeArchiver(ctx context.Context) { _ = query(ctx, "SELECT pg_reload_conf()", new(bool)) }

var repositoryProblems = map[error]protocol.Problem{
	pgbackrest.ErrUnreachable: {Reason: "RepositoryUnreachable"},
	pgbackrest.ErrCertificate: {Reason: "CertificateNotTrusted", Lasting: true},
	pgbackrest.ErrKeysRefused: {Reason: "KeysRefused", Lasting: true},
	pgbackrest.ErrNoBucket:    {Reason: "NoSuchBucket", Lasting: true},
	pgbackrest.ErrPassphrase:  {Reason: "WrongPassphrase", Lasting: true},
	pgbackrest.ErrInUse:       {Reason: "RepositoryInUse", Lasting: true},
	pgbackrest.ErrUsed:        {Reason: "RepositoryUsed", Lasting: true},
}

// problemOf leaves out the details of a known cause, which vary from one attempt to the next. The log has them.
func problemOf(err error) protocol.Problem {
	if err == nil {
		return protocol.Problem{}
	}
	for cause, problem := range repositoryProblems {
		if errors.Is(err, cause) {
			problem.Message = cause.Error()
			return problem
		}
	}
	return protocol.Problem{Reason: "RepositoryFailed", Message: err.Error()}
}
