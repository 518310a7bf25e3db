package backups

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/pgbackrest"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Status stays as it was before while no primary has read the repository.
func (b Backups) Status() *v1.BackupStatus {
	if !b.wanted {
		return nil
	}
	reported, before := b.Reported, cmp.Or(b.Before, &v1.BackupStatus{})
	if reported == nil || !reported.Surveyed {
		return b.Before.DeepCopy()
	}
	status := &v1.BackupStatus{Oldest: reported.Oldest, Kept: reported.Kept, Verified: timeOrNil(reported.Verified), Drill: before.Drill}
	if reported.Last != nil {
		status.Last = storedBackup(*reported.Last)
	}
	if !reported.From.IsZero() {
		// A new primary has yet to see an end, and what the last one saw still holds.
		ends := []time.Time{reported.From, reported.Until, cmp.Or(before.RecoverableUntil, &metav1.Time{}).Time}
		status.RecoverableFrom, status.RecoverableUntil = timeOrNil(reported.From), timeOrNil(slices.MaxFunc(ends, time.Time.Compare))
	}
	return status
}

func timeOrNil(when time.Time) *metav1.Time {
	if when.IsZero() {
		return nil
	}
	return new(metav1.NewTime(when))
}

func stamp(when *metav1.Time) string { return when.UTC().Format(time.RFC3339) }

func storedBackup(b protocol.Backup) *v1.StoredBackup {
	return &v1.StoredBackup{Label: b.Label, Type: b.Type, Started: metav1.NewTime(b.Start), Finished: metav1.NewTime(b.Stop), Size: b.Size, Keep: b.Keep}
}

// HasExpired is true for a backup that a cluster's repository no longer has.
func HasExpired(label string, status *v1.BackupStatus) bool {
	return status != nil && label < status.Oldest && !slices.Contains(status.Kept, pgbackrest.FullOf(label))
}

// CoverPresent is true if the repository has a backup and all WAL since, and goes on getting it.
func (b Backups) CoverPresent() bool {
	status := b.Reported
	return status != nil && status.Archiving.Reason == "" && !status.From.IsZero() && status.Rival == 0
}

// Restorable is that condition. It goes by the last status while no primary reports.
func (b Backups) Restorable() engine.Finding {
	status, reported := b.Status(), cmp.Or(b.Reported, &protocol.BackupStatus{})
	switch problem := reported.Archiving; {
	case !b.wanted:
		return engine.Finding{}
	case problem.Reason != "" && problem.Reason != v1.ReasonArchivingFails && problem.Reason != v1.ReasonArchivingBehind:
		return engine.Finding{Reason: problem.Reason, Message: problem.Message}
	case reported.Rival != 0 || reported.Surveyed && reported.From.IsZero():
		return backedUpBy(reported)
	case status == nil || status.RecoverableFrom == nil:
		return engine.Finding{Reason: v1.ReasonNoBackup, Message: "no backup is known yet"}
	}
	return engine.Finding{IsTrue: true, Reason: v1.ReasonRestorable, Message: "every moment from " + stamp(status.RecoverableFrom) + " to " + stamp(status.RecoverableUntil) + " can be restored"}
}

// Verified is that condition. It does not apply until something has been checked.
func (b Backups) Verified(status *v1.BackupStatus) engine.Finding {
	switch reported := cmp.Or(b.Reported, &protocol.BackupStatus{}); {
	case status == nil:
	case reported.CorruptPages != "":
		return engine.Finding{Reason: v1.ReasonCorruptPages, Message: "the last backup found pages with a wrong checksum in " + reported.CorruptPages}
	case reported.Damage != "":
		return engine.Finding{Reason: v1.ReasonRepositoryDamaged, Message: "the repository has damaged files, so a full backup follows: " + reported.Damage}
	case status.Drill != nil && status.Drill.Failure != "":
		return engine.Finding{Reason: v1.ReasonDrillFailed, Message: "the drill of " + stamp(&status.Drill.Started) + " failed: " + status.Drill.Failure}
	case status.Drill != nil:
		return engine.Finding{IsTrue: true, Reason: v1.ReasonVerified, Message: fmt.Sprintf("the drill of %s restored the data in %d s, and its checks passed",
			stamp(&status.Drill.Started), status.Drill.RestoreSeconds)}
	case status.Verified != nil && reported.Surveyed:
		return engine.Finding{IsTrue: true, Reason: v1.ReasonVerified, Message: "every file of the repository matched its checksum at " + stamp(status.Verified)}
	}
	return engine.Finding{}
}

// AwaitingFirst keeps a cluster from being Ready while it could not be restored at all.
func (b Backups) AwaitingFirst() engine.Verdict {
	if status := b.Status(); !b.wanted || status != nil && status.Last != nil {
		return engine.Verdict{}
	}
	_, backedUp := b.Findings()
	return engine.Reconciling(v1.ReasonNoBackup, "the members serve, and the first backup has yet to end: %s", backedUp.Message)
}

// Findings are the conditions Archiving and BackedUp.
func (b Backups) Findings() (archiving, backedUp engine.Finding) {
	status := b.Reported
	switch {
	case !b.wanted:
		return archiving, backedUp
	case status == nil && b.Invalid != nil:
		invalid := engine.Finding{Reason: v1.ReasonInvalidBackup, Message: b.Invalid.Error()}
		return invalid, invalid
	case status == nil:
		waiting := engine.Finding{Reason: v1.ReasonWaiting, Message: "no primary has reached the repository yet"}
		return waiting, waiting
	case status.Archiving.Reason != "":
		failing := engine.Finding{Reason: status.Archiving.Reason, Message: status.Archiving.Message + "; WAL is kept on the primary's volume meanwhile"}
		return failing, failing
	}
	return engine.Finding{IsTrue: true, Reason: v1.ReasonArchiving, Message: "WAL reaches the repository"}, backedUpBy(status)
}

func backedUpBy(status *protocol.BackupStatus) engine.Finding {
	switch {
	case status.Failure != "":
		return engine.Finding{Reason: v1.ReasonBackupFailed, Message: status.Failure + "; it is tried again"}
	case !status.Surveyed:
		return engine.Finding{Reason: v1.ReasonWaiting, Message: "the primary is reading the repository"}
	case status.Rival != 0:
		return engine.Finding{Reason: v1.ReasonRivalTimeline, Message: fmt.Sprintf("a restore of the latest state would follow timeline %d, which is not this cluster's; "+
			"switch over until its own is higher, or choose another path", status.Rival)}
	case status.From.IsZero() && status.Gap != "":
		return engine.Finding{Reason: v1.ReasonArchiveGap, Message: "the archive lacks " + status.Gap + ", so a new backup is being taken"}
	case status.From.IsZero():
		return engine.Finding{Reason: v1.ReasonNoBackup, Message: "a backup of this data is being taken"}
	}
	return engine.Finding{IsTrue: true, Reason: v1.ReasonBackedUp, Message: "the last backup is " + status.Last.Label}
}

// Broken reports backups that need a person.
func (b Backups) Broken() engine.Verdict {
	switch {
	case b.Invalid != nil && b.Config != nil:
		return engine.Stalled(v1.ReasonInvalidBackup, "%v; the last good settings stay in use", b.Invalid)
	case b.Invalid != nil:
		return engine.Stalled(v1.ReasonInvalidBackup, "%v", b.Invalid)
	case b.Reported != nil && b.Reported.Archiving.Lasting:
		return engine.Stalled(b.Reported.Archiving.Reason, "no WAL is archived: %s", b.Reported.Archiving.Message)
	}
	return engine.Verdict{}
}

// RequestVerdict says how a PostgresBackup of this cluster stands, and returns the backup once it is taken.
func (b Backups) RequestVerdict(id string) (*v1.StoredBackup, engine.Verdict) {
	name, status := b.cluster, b.Reported
	switch {
	case !b.wanted:
		return nil, engine.Stalled(v1.ReasonNoRepository, "Postgres %s has no spec.backup", name)
	case status == nil:
		return nil, engine.Reconciling(v1.ReasonWaitingForCluster, "waiting for Postgres %s to have a primary that archives", name)
	case status.Met[id].Label != "":
		return storedBackup(status.Met[id]), engine.Verdict{}
	case status.Archiving.Lasting:
		return nil, engine.Stalled(status.Archiving.Reason, "%s", status.Archiving.Message)
	case status.Running:
		return nil, engine.Reconciling(v1.ReasonRunning, "%s is taking backups, one at a time", b.primary)
	case status.Archiving.Reason != "" || status.Failure != "":
		return nil, engine.Reconciling(v1.ReasonRetrying, "%s", cmp.Or(status.Archiving.Message, status.Failure))
	}
	return nil, engine.Reconciling(v1.ReasonPending, "waiting for %s to begin", b.primary)
}
