package member

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/agent/inpod"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

const (
	// A restart includes a checkpoint and a recovery, which take as long as they take.
	orderTimeout = 30 * time.Minute
	// Patroni shows the outcome of an order on the pod within one loop.
	outcomeTimeout = 10 * time.Second
	retryDelay     = 5 * time.Second
)

var errRebuild = errors.New("stopping for a rebuild")

// obey carries out orders for as long as Patroni runs. For a rebuild, it stops Patroni.
func (a *agent) obey(ctx context.Context, stop context.CancelCauseFunc) {
	for a.self.await(ctx, hasOrder) {
		order := protocol.OrderIn(a.self.get().Annotations)
		slog.Info("carrying out an order", "order", order)
		if order.Action == protocol.Rebuild && a.board.read().Stuck {
			stop(errRebuild)
			return
		}
		a.conclude(ctx, a.carryOut(ctx, order))
	}
}

func hasOrder(pod *corev1.Pod) bool { return pod.Annotations[protocol.OrderAnnotation] != "" }

// conclude removes the order. After a failure it waits first, since the same order would follow.
func (a *agent) conclude(ctx context.Context, failure error) {
	if ctx.Err() != nil {
		return
	}
	a.board.post(func(b *protocol.InstanceStatus) { b.Failure = "" })
	if failure != nil {
		slog.Warn("the order failed", "error", failure)
		a.board.post(func(b *protocol.InstanceStatus) { b.Failure = failure.Error() })
		inpod.Pause(ctx, retryDelay)
	}
	seen := a.self.get()
	for a.annotate(ctx, protocol.OrderAnnotation, nil) != nil && ctx.Err() == nil {
		inpod.Pause(ctx, time.Second)
	}
	a.awaitOutcome(ctx, func(pod *corev1.Pod) bool { return pod != seen && !hasOrder(pod) })
}

func (a *agent) carryOut(ctx context.Context, order protocol.Order) error {
	status := patroni.StatusOf(a.self.get())
	switch {
	case order.Action == protocol.Restart && len(status.PendingRestart) > 0:
		undo := a.stepAside(ctx)
		err := tellPatroni(ctx, "/restart", map[string]bool{"restart_pending": true})
		if a.health.leaving.Store(false); err != nil {
			undo()
			return err
		}
		a.awaitOutcome(ctx, func(pod *corev1.Pod) bool {
			now := patroni.StatusOf(pod)
			return now.Running() && !reflect.DeepEqual(now.PendingRestart, status.PendingRestart)
		})
	case order.Action == protocol.Switchover && status.Leads():
		if !slices.Contains(a.board.read().CaughtUp, order.Candidate) {
			return fmt.Errorf("%s has fallen behind", order.Candidate)
		}
		undo := a.stepAside(ctx)
		if err := tellPatroni(ctx, "/switchover", map[string]string{"leader": a.pod, "candidate": order.Candidate}); err != nil {
			undo()
			return err
		}
		a.awaitOutcome(ctx, func(pod *corev1.Pod) bool { return !patroni.StatusOf(pod).Leads() })
	case !slices.Contains([]protocol.Action{protocol.Restart, protocol.Switchover, protocol.Rebuild}, order.Action):
		return fmt.Errorf("this member's agent does not know the order %q", order.Action)
	}
	return nil
}

func (a *agent) awaitOutcome(ctx context.Context, shown func(*corev1.Pod) bool) {
	a.self.awaitAtMost(ctx, outcomeTimeout, shown)
}

var commanding = &http.Client{
	Timeout: orderTimeout,
	Transport: &http.Transport{TLSClientConfig: &tls.Config{
		InsecureSkipVerify: true, // It never leaves the pod.
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			own, _, err := inpod.Identity()
			return &own, err
		},
	}},
}

func tellPatroni[Value any](ctx context.Context, path string, fields map[string]Value) error {
	body, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, patroniAddress+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := commanding.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if answer, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusOK {
		return fmt.Errorf("Patroni refused %s: %s", path, answer) //nolint:staticcheck // A name.
	}
	return nil
}
