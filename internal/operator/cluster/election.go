package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// blockedElection says why no replica takes over although the lock has expired, and the ways out.
func (o *Observed) blockedElection() (engine.Verdict, bool) {
	sync := o.sync()
	missing := append([]string{sync.Leader}, sync.Voters...)
	verdict := engine.Stalled
	var standing []*corev1.Pod
	for _, pod := range o.pods() {
		switch {
		case pod.DeletionTimestamp != nil || isOnSilentNode(pod):
		case protocol.StatusIn(pod.Annotations).Lock == protocol.LockExpired:
			standing, missing = append(standing, pod), slices.DeleteFunc(missing, func(name string) bool { return name == pod.Name })
		case isRunning(pod):
			verdict = engine.Reconciling // It may be on its way back.
		}
	}
	if len(standing) == 0 || isReady(o.Primary()) {
		return engine.Verdict{}, false
	}
	cause := "no replica is known to be close enough behind the lost primary to take over; bring the primary back"
	if sync.Leader != "" && len(missing) > 0 {
		cause = fmt.Sprintf("no replica takes over, because an acknowledged commit may be only on %s; bring back %s",
			strings.Join(missing, " and "), strings.Join(missing, " or "))
	}
	best := slices.MaxFunc(standing, func(a, b *corev1.Pod) int { return cmp.Compare(patroni.PositionOf(a), patroni.PositionOf(b)) })
	return verdict("NoPrimary", "%s, or accept the loss with: kubectl exec -n %s %s -c postgres -- patronictl failover --force --candidate %[3]s",
		strings.Join(append(o.troubles(), cause), "; "), best.Namespace, best.Name), true
}
