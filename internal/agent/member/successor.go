package member

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pgsteady/pgsteady/internal/agent/inpod"
	"github.com/pgsteady/pgsteady/internal/agent/online"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Each member of either version sees the cutover for itself, so that no operator is needed for it.

// closedFile is included in a successor's pg_hba.conf, after pgsteady's own lines; see rules/postgres/online.cue.
const closedFile = "/tmp/pgsteady-closed.conf"

var errSucceeded = errors.New("stopping, since the new version has taken over")

// isSuccessor is true for a member of the new version in an online upgrade, until the cutover. It needs the pod to have been seen.
func (a *agent) isSuccessor() bool {
	return a.self.get().Labels[protocol.ComponentLabel] == protocol.SuccessorComponent
}

func (a *agent) onlineOrder() protocol.OnlineUpgrade {
	return protocol.OnlineUpgradeIn(a.orders.get().Data)
}

func cutoverRecord(order protocol.OnlineUpgrade) string {
	return patroni.Scope(order.Scope).ConfigMap("config")
}

// allowedDuring amends who may start. It closes a successor to clients until the cutover.
func (a *agent) allowedDuring(ctx context.Context, order protocol.OnlineUpgrade, allowed protocol.Startup) (protocol.Startup, error) {
	isCutOver := order.IsCutOver
	if !isCutOver {
		record, err := a.configMaps.Get(ctx, cutoverRecord(order), metav1.GetOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return allowed, fmt.Errorf("reading whether the new version has taken over: %w", err)
		}
		isCutOver = err == nil && record.Annotations[protocol.CutoverAnnotation] != ""
	}
	switch isNew := a.data.major() == order.Version; {
	case isNew && order.IsCutOver, !isNew && !isCutOver:
		return allowed, nil
	case !isNew, !isCutOver && (!order.IsCopied || order.IsAbandoned):
		return protocol.Startup{State: protocol.StartNone}, nil
	}
	return protocol.Startup{State: protocol.StartAll}, os.WriteFile(closedFile, []byte(online.RejectAll), 0o600)
}

// watchCutover stops a member of the old version, and opens one of the new.
func (a *agent) watchCutover(ctx context.Context, stop context.CancelCauseFunc) {
	for a.orders.await(ctx, func(*corev1.ConfigMap) bool { return a.onlineOrder().ID != "" || exists(closedFile) }) {
		order := a.onlineOrder()
		switch {
		case order.ID != "" && !a.awaitCutover(ctx, order):
			continue
		case a.data.major() < order.Version:
			stop(errSucceeded)
			return
		}
		for ; ctx.Err() == nil; inpod.Pause(ctx, glance) {
			err := a.open(ctx, order)
			if err == nil {
				break
			}
			slog.Warn("cannot take clients yet", "error", err)
		}
		a.orders.await(ctx, func(*corev1.ConfigMap) bool { return a.onlineOrder().ID != order.ID || order.ID == "" })
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// awaitCutover returns false if the upgrade ends without one.
func (a *agent) awaitCutover(ctx context.Context, order protocol.OnlineUpgrade) (isCutOver bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	a.followConfigMap(ctx, cutoverRecord(order)).await(ctx, func(record *corev1.ConfigMap) bool {
		now := a.onlineOrder()
		isCutOver = record.Annotations[protocol.CutoverAnnotation] != "" || now.IsCutOver
		return isCutOver || now.ID != order.ID
	})
	return isCutOver
}

// open joins the Services only once the old primary has left them, since that would refuse the poolers' clients.
func (a *agent) open(ctx context.Context, order protocol.OnlineUpgrade) error {
	if order.ID == "" && (a.isSuccessor() || a.self.get().Name == "") {
		return errors.New("this member is left over from an upgrade that was abandoned")
	}
	if err := os.Remove(closedFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if a.data.takesConnections() {
		if err := online.Reload(ctx, localServer); err != nil {
			return err
		}
	}
	if order.ID == "" {
		return nil
	}
	if err := a.leaveServices(ctx, order.Source); err != nil && !order.IsCutOver {
		return err
	}
	return a.label(ctx, a.pod, "", map[string]*string{protocol.ComponentLabel: new(protocol.MemberComponent)})
}

func (a *agent) leaveServices(ctx context.Context, pod string) error {
	if err := a.label(ctx, pod, "", withoutRole(a.self.get())); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

// giveWay takes the place of shutDown. Patroni is frozen first: it would release the lock, and an old replica would take it.
func (a *agent) giveWay(ctx context.Context, patroni *os.Process) {
	_ = patroni.Signal(syscall.SIGSTOP)
	defer func() { _ = patroni.Kill() }()
	isReplica := a.data.isStandby()
	if !isReplica {
		a.data.shutDownFast()
	}
	if err := a.leaveServices(ctx, a.pod); err != nil {
		slog.Warn("cannot leave the Services", "error", err)
	}
	if isReplica {
		a.handReadersOver(ctx, a.onlineOrder().Version)
		a.data.shutDownFast()
	}
	// A primary hands its last WAL to the archive, and its last changes to its consumers.
	for began := time.Now(); len(a.data.server()) > 0 && time.Since(began) < time.Minute && ctx.Err() == nil; {
		inpod.Pause(ctx, glance)
	}
}
