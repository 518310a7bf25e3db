package member

import (
	"cmp"
	"context"
	"log/slog"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pgsteady/pgsteady/internal/agent/inpod"
	"github.com/pgsteady/pgsteady/internal/pgbackrest"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

const (
	requestAnnotation = "pgsteady-request"
	// Listing the archive is costly, and only a failover or a person can put a gap into it.
	mendPeriod = time.Hour
)

var backupTypes = map[string]pgbackrest.Type{"full": pgbackrest.Full, "differential": pgbackrest.Differential, "incremental": pgbackrest.Incremental}

func backupRetries() wait.Backoff {
	return wait.Backoff{Duration: 5 * time.Second, Factor: 2, Cap: 15 * time.Minute, Steps: math.MaxInt}
}

// takeBackups goes by the repository alone. So it needs no operator, and the next primary takes
// whatever this one did not finish.
func (t *term) takeBackups(ctx context.Context) {
	var known pgbackrest.Survey
	var mended time.Time
	for retries := backupRetries(); ctx.Err() == nil; inpod.Pause(ctx, 200*time.Millisecond) {
		if refusal := t.refusal.Load(); refusal == nil || refusal.Reason != "" {
			mended, retries = time.Time{}, backupRetries()
			continue
		}
		var err error
		if time.Since(mended) > mendPeriod {
			if known, err = t.mend(ctx); err == nil {
				mended = time.Now()
			}
		}
		if err == nil {
			var took bool
			if took, err = t.takeNext(ctx, &known); took {
				mended = time.Time{}
			}
		}
		if err == nil {
			retries = backupRetries()
		} else if ctx.Err() == nil {
			slog.Warn("cannot back up", "error", err)
			t.reportBackups(func(status *protocol.BackupStatus) { status.Running, status.Failure = false, problemOf(err).Message })
			t.awaitRetry(ctx, retries.Step())
		}
	}
}

// awaitRetry ends early for a new request, and when the store goes away: its return is the time to try.
func (t *term) awaitRetry(ctx context.Context, delay time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, delay)
	defer cancel()
	asked := t.orders.get().Data[protocol.BackupRequestsKey]
	t.orders.await(ctx, func(now *corev1.ConfigMap) bool {
		return now.Data[protocol.BackupRequestsKey] != asked || t.refusal.Load().Reason != ""
	})
}

func (t *term) mend(ctx context.Context) (pgbackrest.Survey, error) {
	known, err := t.repository.Mend(ctx)
	if err != nil {
		return known, err
	}
	t.reportBackups(func(status *protocol.BackupStatus) {
		status.Surveyed, status.From, status.Last = true, known.RecoverableFrom.UTC(), nil
		status.Gap, status.Rival = known.Gap, known.RivalTimeline
		if len(known.Backups) > 0 {
			status.Last = new(describe(known.Backups[len(known.Backups)-1]))
		}
	})
	return known, nil
}

// takeNext serves requests first, and then the schedule.
func (t *term) takeNext(ctx context.Context, known *pgbackrest.Survey) (took bool, err error) {
	kind, due := pgbackrest.Due(pgbackrest.Schedule(t.Schedule), *known, time.Now())
	var annotations map[string]string
	if waiting := t.report(known); len(waiting) > 0 {
		kind, due = backupTypes[waiting[0].Type], true
		annotations = map[string]string{requestAnnotation: waiting[0].ID, pgbackrest.NameAnnotation: waiting[0].Name}
	}
	if !due {
		t.reportBackups(func(status *protocol.BackupStatus) { status.Failure = "" })
		return false, nil
	}
	// The command that archives arrives in another file than the configuration.
	var archives bool
	if err := query(ctx, "SELECT current_setting('archive_command') LIKE 'pgbackrest %'", &archives); err != nil || !archives {
		inpod.Pause(ctx, time.Second)
		return false, err
	}
	t.reportBackups(func(status *protocol.BackupStatus) { status.Running = true })
	began := time.Now()
	backup, err := t.repository.Backup(ctx, kind, t.KeepFull, annotations)
	if err != nil {
		return false, err
	}
	slog.Info("backed up", "label", backup.Label, "took", time.Since(began))
	known.Backups = append(known.Backups, backup)
	t.report(known)
	t.reportBackups(func(status *protocol.BackupStatus) { status.Running, status.Failure = false, "" })
	return true, nil
}

// report publishes the requests that are met, and returns the others.
func (t *term) report(known *pgbackrest.Survey) (waiting []protocol.BackupRequest) {
	met := map[string]protocol.Backup{}
	before := cmp.Or(t.status.read().Backups, &protocol.BackupStatus{}).Met
	for _, request := range protocol.BackupRequestsIn(t.orders.get().Data) {
		at := slices.IndexFunc(known.Backups, func(b pgbackrest.Backup) bool { return b.Annotations[requestAnnotation] == request.ID })
		if earlier, wasMet := before[request.ID]; wasMet {
			met[request.ID] = earlier // It may have expired while the operator was away.
		} else if at >= 0 {
			met[request.ID] = describe(known.Backups[at])
		} else {
			waiting = append(waiting, request)
		}
	}
	t.reportBackups(func(status *protocol.BackupStatus) { status.Met = met })
	return waiting
}

func describe(backup pgbackrest.Backup) protocol.Backup {
	described := protocol.Backup{Label: backup.Label, Start: backup.Start.UTC(), Stop: backup.Stop.UTC(), Size: backup.Size}
	for name, kind := range backupTypes {
		if kind == backup.Type {
			described.Type = name
		}
	}
	return described
}
