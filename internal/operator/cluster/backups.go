package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/pgbackrest"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Briefing has the text of each file in the agent configuration in internal/protocol, or "".
type Briefing struct {
	Backups string `json:"backups"`
	Origin  string `json:"origin"`
	Standby string `json:"standby"`
	// Stamp is that of the origin that the spec asks for.
	Stamp string `json:"stamp"`
}

func (o *Observed) briefing() Briefing {
	backups, _ := o.backups()
	origin, stamp := o.origin()
	return Briefing{Backups: protocol.Encode(backups), Origin: protocol.Encode(origin), Standby: protocol.Encode(o.standbyLogin()), Stamp: stamp}
}

// briefed is what the members were last told.
func briefed[T any](o *Observed, file string) *T {
	return protocol.Decode[T]([]byte(o.secretValue(protocol.ConfigSecretName(o.Resource.Name), file)))
}

// backups are as the spec says. After an error they are the last good ones, so that archiving goes on.
func (o *Observed) backups() (*protocol.BackupConfig, error) {
	wanted := o.Resource.Spec.Backup
	if wanted == nil {
		return nil, nil //nolint:nilnil // There are none, and nothing is wrong.
	}
	repository, err := o.Referenced.repository(wanted.Repository, o.Resource)
	if err != nil {
		return briefed[protocol.BackupConfig](o, protocol.BackupsFile), fmt.Errorf("spec.backup.repository: %w", err)
	}
	schedule := protocol.Schedule{Full: ptr.Deref(wanted.Schedule.Full, ""), Incremental: ptr.Deref(wanted.Schedule.Incremental, "")}
	if err := pgbackrest.ValidateSchedule(pgbackrest.Schedule(schedule)); err != nil {
		return briefed[protocol.BackupConfig](o, protocol.BackupsFile), fmt.Errorf("spec.backup.schedule: %w", err)
	}
	return &protocol.BackupConfig{Repository: repository, Schedule: schedule, KeepFull: int(wanted.Retention.Full)}, nil
}

// backupNews is nil unless the primary keeps backups.
func (o *Observed) backupNews() *protocol.BackupStatus {
	if primary := o.Primary(); primary != nil && o.Resource.Spec.Backup != nil {
		return protocol.StatusIn(primary.Annotations).Backups
	}
	return nil
}

// backupStatus stays as it was while no primary has read the repository.
func (o *Observed) backupStatus() *v1.BackupStatus {
	news := o.backupNews()
	if news == nil || !news.Surveyed {
		return either(o.Resource.Spec.Backup != nil, o.Resource.Status.Backup, nil)
	}
	status := &v1.BackupStatus{}
	if news.Last != nil {
		status.Last = StoredBackup(*news.Last)
	}
	if !news.From.IsZero() {
		ends := []time.Time{news.From, news.Until}
		if before := o.Resource.Status.Backup; news.Until.IsZero() && before != nil && before.RecoverableUntil != nil {
			ends = append(ends, before.RecoverableUntil.Time) // A new primary has yet to see one.
		}
		status.RecoverableFrom, status.RecoverableUntil = new(metav1.NewTime(news.From)), new(metav1.NewTime(slices.MaxFunc(ends, time.Time.Compare)))
	}
	return status
}

// StoredBackup is a backup as a status shows it.
func StoredBackup(b protocol.Backup) *v1.StoredBackup {
	return &v1.StoredBackup{Label: b.Label, Type: b.Type, Started: metav1.NewTime(b.Start), Finished: metav1.NewTime(b.Stop), Size: b.Size}
}

// Finding is one condition. Without a reason, it does not apply.
type Finding struct {
	Holds           bool
	Reason, Message string
}

// BackupFindings are the conditions Archiving and BackedUp.
func (o *Observed) BackupFindings() (archiving, backedUp Finding) {
	news := o.backupNews()
	switch _, err := o.backups(); {
	case o.Resource.Spec.Backup == nil || o.isStopped() || o.pins().Standby != "":
		return archiving, backedUp
	case news == nil && err != nil:
		invalid := Finding{false, "InvalidBackup", err.Error()}
		return invalid, invalid
	case news == nil:
		waiting := Finding{false, "Waiting", "no primary has reached the repository yet"}
		return waiting, waiting
	case news.Archiving.Reason != "":
		failing := Finding{false, news.Archiving.Reason, news.Archiving.Message + "; WAL is kept on the primary's volume meanwhile"}
		return failing, failing
	}
	return Finding{true, "Archiving", "WAL reaches the repository"}, backedUpBy(news)
}

func backedUpBy(news *protocol.BackupStatus) Finding {
	switch {
	case news.Failure != "":
		return Finding{false, "BackupFailed", news.Failure + "; it is tried again"}
	case !news.Surveyed:
		return Finding{false, "Waiting", "the primary is reading the repository"}
	case news.Rival != 0:
		return Finding{false, "RivalTimeline", fmt.Sprintf("a restore of the latest state would follow timeline %d, which is not this cluster's; "+
			"switch over until its own is higher, or choose another path", news.Rival)}
	case news.From.IsZero() && news.Gap != "":
		return Finding{false, "ArchiveGap", "the archive lacks " + news.Gap + ", so a new backup is being taken"}
	case news.From.IsZero():
		return Finding{false, "NoBackup", "a backup of this data is being taken"}
	}
	return Finding{true, "BackedUp", "the last backup is " + news.Last.Label}
}

func (o *Observed) brokenBackups() (engine.Verdict, bool) {
	if last, err := o.backups(); err != nil {
		return engine.Stalled("InvalidBackup", "%v%s", err, either(last != nil, "; the last good settings stay in use", "")), true
	}
	if news := o.backupNews(); news != nil && news.Archiving.Lasting {
		return engine.Stalled(news.Archiving.Reason, "no WAL is archived: %s", news.Archiving.Message), true
	}
	return engine.Verdict{}, false
}

// RequestVerdict says how a PostgresBackup of this cluster stands, and returns the backup once it is taken.
func (o *Observed) RequestVerdict(id string) (*v1.StoredBackup, engine.Verdict) {
	name, news := o.Resource.Name, o.backupNews()
	switch {
	case o.Resource.Spec.Backup == nil:
		return nil, engine.Stalled("NoRepository", "Postgres %s has no spec.backup", name)
	case news == nil:
		return nil, engine.Reconciling("WaitingForCluster", "waiting for Postgres %s to have a primary that archives", name)
	case news.Met[id].Label != "":
		return StoredBackup(news.Met[id]), engine.Verdict{}
	case news.Archiving.Lasting:
		return nil, engine.Stalled(news.Archiving.Reason, "%s", news.Archiving.Message)
	case news.Running:
		return nil, engine.Reconciling("Running", "%s is taking backups, one at a time", o.Primary().Name)
	case news.Archiving.Reason != "" || news.Failure != "":
		return nil, engine.Reconciling("Retrying", "%s", cmp.Or(news.Archiving.Message, news.Failure))
	}
	return nil, engine.Reconciling("Pending", "waiting for %s to begin", o.Primary().Name)
}
