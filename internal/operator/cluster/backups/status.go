package backups

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Status stays as it was before while no primary has read the repository.
func (b Backups) Status(before *v1.BackupStatus) *v1.BackupStatus {
	if !b.wanted {
		return nil
	}
	reported := b.Reported
	if reported == nil || !reported.Surveyed {
		return before
	}
	status := &v1.BackupStatus{}
	if reported.Last != nil {
		status.Last = storedBackup(*reported.Last)
	}
	if !reported.From.IsZero() {
		ends := []time.Time{reported.From, reported.Until}
		if reported.Until.IsZero() && before != nil && before.RecoverableUntil != nil {
			ends = append(ends, before.RecoverableUntil.Time) // A new primary has yet to see one.
		}
		status.RecoverableFrom, status.RecoverableUntil = new(metav1.NewTime(reported.From)), new(metav1.NewTime(slices.MaxFunc(ends, time.Time.Compare)))
	}
	return status
}

func storedBackup(b protocol.Backup) *v1.StoredBackup {
	return &v1.StoredBackup{Label: b.Label, Type: b.Type, Started: metav1.NewTime(b.Start), Finished: metav1.NewTime(b.Stop), Size: b.Size}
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
