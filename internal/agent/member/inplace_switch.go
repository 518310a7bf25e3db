package member

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/pgbackrest"
	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

var errRestoring = errors.New("stopping for a restore in place")

// watchRestore stops Patroni if it runs on data that a restore in place is about to replace.
func (a *agent) watchRestore(ctx context.Context, stop context.CancelCauseFunc) {
	if a.orders.await(ctx, func(orders *corev1.ConfigMap) bool {
		restore := protocol.RestoreIn(orders.Data)
		hasSwitched := a.data.marked(restoreIDFile) == restore.ID
		return restore.Stamp() != "" && !hasSwitched && (restore.Phase == protocol.RestoreStopping || !a.data.copyFor(restore).isAbsent())
	}) {
		stop(errRestoring)
	}
}

// followRestore does what the phase of a restore in place asks of a member that has stopped.
func (w *waiter) followRestore(ctx context.Context, restore protocol.InPlaceRestore) error {
	if restore.Stamp() == w.stop.Stamp {
		return nil
	}
	stop, restored := protocol.RestoreStop{Stamp: restore.Stamp()}, w.data.copyFor(restore)
	if stop.Stamp != "" {
		w.building.Lock() // The server of the restored data has ended by then.
		defer w.building.Unlock()
	}
	switch {
	case restore.Phase == protocol.RestoreStopping:
		control, err := w.data.readControl(ctx)
		waiting, _ := pgbackrest.Unarchived(string(w.data))
		backlog, _ := os.ReadDir(w.data.backlog())
		stop.Time, stop.HasCopy = time.Now().UTC(), !restored.isAbsent()
		stop.Unarchived = len(backlog) > 0 || !w.data.isStandby() && (err != nil || control.State() != "shut down" || len(waiting) > 0)
	case restore.Phase == protocol.RestoreSwitching && !restored.isAbsent():
		if err := w.data.replaceWith(restored, restore); err != nil {
			return fmt.Errorf("putting the restored data in place: %w", err)
		}
		w.health.loginsWork.Store(false) // The restored data has the superuser's former password.
	}
	w.stop, w.volume = stop, nil
	return nil
}

// replaceWith can be interrupted anywhere, and is then called again. It deletes nothing that is large, since no member serves meanwhile.
func (d DataDir) replaceWith(restored DataDir, restore protocol.InPlaceRestore) error {
	if err := cmp.Or(pgbackrest.MarkRestored(string(restored), restore.Switched, restore.Lossless), restored.mark(restoreIDFile, restore.ID)); err != nil {
		return err
	}
	aside := string(d) + keptSuffix + "-" + restore.ID
	if restore.Lossless {
		aside = string(d) + supersededSuffix
	}
	if !d.isAbsent() {
		if err := cmp.Or(DataDir(aside).remove(), os.Rename(string(d), aside)); err != nil {
			return err
		}
	}
	_ = os.Remove(string(d))
	return cmp.Or(os.Rename(string(restored), string(d)), postgres.Sync(d.volume()))
}
