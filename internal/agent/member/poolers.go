package member

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/pgsteady/pgsteady/internal/agent/inpod"
	"github.com/pgsteady/pgsteady/internal/agent/pooler"
	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// serviceDelay is how long a Service may go on sending connections to a pod that has left it.
const serviceDelay = 2 * time.Second

// stepAside precedes each planned stop of PostgreSQL, and returns when the poolers have let go of it.
// If PostgreSQL stays after all, undo lets their clients go on.
func (a *agent) stepAside(ctx context.Context) (undo func()) {
	if incarnation, isPrimary := checkpoint(ctx); isPrimary {
		writers := a.poolers(ctx, "-pooler")
		a.ask(ctx, pooler.Pause(incarnation), writers)
		return func() {
			// Patroni also reports a failure for what only takes longer than it waits.
			if now, _ := checkpoint(ctx); now == incarnation {
				a.ask(ctx, pooler.Resume, writers)
			}
		}
	}
	if readers := a.poolers(ctx, "-pooler-ro"); len(readers) > 0 {
		a.health.leaving.Store(true)
		a.awaitOutcome(ctx, func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil || !isReady(pod) })
		inpod.Pause(ctx, serviceDelay)
		a.ask(ctx, pooler.Release, readers)
	}
	return func() { a.health.leaving.Store(false) }
}

// checkpoint lets a primary write its buffers while it still serves. Its shutdown, during which
// nobody can write, is then short.
func checkpoint(ctx context.Context) (incarnation string, isPrimary bool) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	_ = postgres.Session(ctx, localServer+" target_session_attrs=primary connect_timeout=2", func(connection *pgx.Conn) error {
		isPrimary = connection.QueryRow(ctx, "SELECT "+pooler.Incarnation).Scan(&incarnation) == nil
		_, err := connection.Exec(ctx, "CHECKPOINT")
		return err
	})
	return incarnation, isPrimary
}

// dismissReaders moves the clients of the replicas' pooler away from a member that has been promoted.
func (a *agent) dismissReaders(ctx context.Context) {
	if readers := a.poolers(ctx, "-pooler-ro"); len(readers) > 0 {
		inpod.Pause(ctx, serviceDelay)
		a.ask(ctx, pooler.Release, readers)
	}
}

// handReadersOver moves them to the replicas of a new version. Those join the Service by themselves, and can be late.
func (a *agent) handReadersOver(ctx context.Context, major int) {
	a.ask(ctx, pooler.AwaitVersion(major), a.poolers(ctx, "-pooler-ro"))
	a.dismissReaders(ctx)
}

// poolers returns the addresses of one pooler's pods, also of those that drain.
func (a *agent) poolers(ctx context.Context, suffix string) (addresses []string) {
	if a.orders.get().Data[protocol.PoolerKey] == "" || a.isSuccessor() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	selector := labels.Set{"pgsteady.io/cluster": a.cluster, "pgsteady.io/pooler": a.cluster + suffix}
	pods, err := a.pods.List(ctx, metav1.ListOptions{LabelSelector: selector.String(), ResourceVersion: "0"})
	if err != nil {
		slog.Warn("cannot find the poolers", "error", err)
		return nil
	}
	for _, pod := range pods.Items {
		if pod.Status.Phase == corev1.PodRunning {
			addresses = append(addresses, pod.Status.PodIP)
		}
	}
	return addresses
}

// ask goes on without a pooler that does not answer. Its clients see what they would without one.
func (a *agent) ask(ctx context.Context, request pooler.Request, addresses []string) {
	if len(addresses) == 0 {
		return
	}
	own, authority, err := inpod.Identity()
	if err == nil {
		err = pooler.Caller{Cluster: a.cluster, Own: own, Authority: authority}.Ask(ctx, request, addresses)
	}
	if err != nil {
		slog.Warn("going on without a pooler", "error", err)
	}
}

func isReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue })
}
