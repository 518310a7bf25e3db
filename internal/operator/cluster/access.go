package cluster

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// refusedMembers finds members that cannot reach or use the API server. They cannot say so themselves,
// and what they last wrote there looks healthy.
func (o *Observed) refusedMembers() (engine.Verdict, bool) {
	var refused []string
	for _, pod := range o.pods() {
		account, claimed := o.accounts[pod.Spec.ServiceAccountName], protocol.StatusIn(pod.Annotations).Account
		if account != nil && claimed != "" && claimed != string(account.UID) && pod.DeletionTimestamp == nil {
			refused = append(refused, pod.Name)
		}
	}
	if len(refused) > 0 {
		return engine.Stalled("TokenRefused", "the API server refuses the token of %s, which is for a ServiceAccount that was deleted; "+
			"until the kubelet renews it, within an hour, the primary goes on only while it reaches every member; "+
			"to end that sooner, delete those pods one at a time", strings.Join(refused, ", ")), true
	}
	isSeen := slices.ContainsFunc(o.pods(), func(pod *corev1.Pod) bool {
		return isReady(pod) && protocol.StatusIn(pod.Annotations).Lock == protocol.LockNotRenewed
	})
	if isSeen && o.Primary() != nil {
		return engine.Reconciling("LockNotRenewed", "%s cannot renew its lock, since the API server is out of its reach or refuses it; "+
			"it goes on only while it reaches every member", o.Primary().Name), true
	}
	return engine.Verdict{}, false
}
