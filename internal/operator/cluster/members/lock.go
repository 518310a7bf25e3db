package members

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// BlockedElection says why no replica takes over although the lock has expired, and the ways out.
func (s Set) BlockedElection() engine.Verdict {
	sync := s.Sync
	missing := append([]string{sync.Leader}, sync.Voters...)
	verdict := engine.Stalled
	var candidates []*corev1.Pod
	for _, pod := range s.Sorted() {
		switch {
		case pod.DeletionTimestamp != nil || isOnSilentNode(pod):
		case protocol.StatusIn(pod.Annotations).Lock == protocol.LockExpired:
			candidates, missing = append(candidates, pod), slices.DeleteFunc(missing, func(name string) bool { return name == pod.Name })
		case IsRunning(pod) && !s.IsFenced(pod.Name):
			verdict = engine.Reconciling // It may be on its way back.
		}
	}
	if len(candidates) == 0 || IsReady(s.Primary()) {
		return engine.Verdict{}
	}
	cause := "no replica is known to be close enough behind the lost primary to take over; bring the primary back"
	if sync.Leader != "" && len(missing) > 0 {
		cause = fmt.Sprintf("no replica takes over, because an acknowledged commit may be only on %s; bring back %s",
			strings.Join(missing, " and "), strings.Join(missing, " or "))
	}
	if at := slices.IndexFunc(missing, s.IsFenced); at >= 0 {
		cause += ", for which " + s.LiftCommand(missing[at]) + " is enough"
	}
	best := slices.MaxFunc(candidates, func(a, b *corev1.Pod) int { return cmp.Compare(patroni.PositionOf(a), patroni.PositionOf(b)) })
	return verdict(v1.ReasonNoPrimary, "%s, or accept the loss with: kubectl exec -n %s %s -c postgres -- patronictl failover --force --candidate %[3]s",
		strings.Join(append(s.Troubles(), cause), "; "), best.Namespace, best.Name)
}

// RefusedAccess finds members that cannot reach or use the API server. They cannot say so themselves,
// and what they last wrote there looks healthy.
func (s Set) RefusedAccess(accounts map[string]*corev1.ServiceAccount) engine.Verdict {
	var refused []string
	for _, pod := range s.Sorted() {
		account, claimed := accounts[pod.Spec.ServiceAccountName], protocol.StatusIn(pod.Annotations).Account
		if account != nil && claimed != "" && claimed != string(account.UID) && pod.DeletionTimestamp == nil {
			refused = append(refused, pod.Name)
		}
	}
	if len(refused) > 0 {
		return engine.Stalled(v1.ReasonTokenRefused, "the API server refuses the token of %s, which is for a ServiceAccount that was deleted; "+
			"until the kubelet renews it, within an hour, the primary goes on only while it reaches every member; "+
			"to end that sooner, delete those pods one at a time", strings.Join(refused, ", "))
	}
	isSeen := slices.ContainsFunc(s.Sorted(), func(pod *corev1.Pod) bool {
		return IsReady(pod) && protocol.StatusIn(pod.Annotations).Lock == protocol.LockNotRenewed
	})
	if isSeen && s.Primary() != nil {
		return engine.Reconciling(v1.ReasonLockNotRenewed, "%s cannot renew its lock, since the API server is out of its reach or refuses it; "+
			"it goes on only while it reaches every member", s.Primary().Name)
	}
	return engine.Verdict{}
}
