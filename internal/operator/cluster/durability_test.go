package cluster

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/pgconfig"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

func TestDurableSaysWhetherAFailoverCanLoseACommit(t *testing.T) {
	replication := func(synchronous int32, strict bool) edit {
		return func(o *Observed) {
			o.Resource.Spec.Replication = v1.Replication{Synchronous: &synchronous, Strict: strict}
		}
	}
	parameter := func(name, value string) edit {
		settings := map[string]string{pgconfig.InEffectAnnotation: `{"parameters": {"` + name + `": "` + value + `"}}`}
		return func(o *Observed) {
			o.configMaps["shop-patroni-config"] = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Annotations: settings}}
		}
	}
	for name, test := range map[string]struct {
		edits           []edit
		isTrue          bool
		reason, message string
	}{
		"the default":              {nil, true, "Synchronous", "waits for 1 of shop-1, shop-2"},
		"two":                      {[]edit{replication(2, true), voters("0", "shop-1", "shop-2")}, true, "Synchronous", "waits for 2 of"},
		"fewer than asked":         {[]edit{replication(2, false), voters("0", "shop-2")}, true, "Synchronous", "waits for 1 of shop-2"},
		"fewer, and strict":        {[]edit{replication(2, true), voters("0", "shop-2")}, true, "CommitsWait", "1 of the 2 replicas"},
		"no replica":               {[]edit{voters("0")}, false, "OneCopy", "one copy"},
		"one member":               {[]edit{instances(1)}, false, "SingleMember", "only copy"},
		"an explicit 0":            {[]edit{replication(0, false)}, false, "Asynchronous", "is 0"},
		"local commits":            {[]edit{parameter("synchronous_commit", "local")}, false, "UnsafeParameter", "synchronous_commit: local"},
		"another spelling of off":  {[]edit{parameter("synchronous_commit", "False")}, false, "UnsafeParameter", "synchronous_commit: false"},
		"no fsync":                 {[]edit{parameter("fsync", "n")}, false, "UnsafeParameter", "fsync: n"},
		"commits that wait longer": {[]edit{parameter("synchronous_commit", "remote_apply")}, true, "Synchronous", ""},
		"the released agent":       {[]edit{reports(1, protocol.InstanceStatus{Version: 1})}, false, "Unfenced", "stops shop-1 if"},
		"a Patroni of its own":     {[]edit{reports(2, protocol.InstanceStatus{Version: protocol.Version, Unfenced: true})}, false, "Unfenced", "stops shop-2 if"},
		"asleep":                   {[]edit{hibernated}, false, "", ""},
		"no data yet":              {[]edit{successor, waitingToStart(empty, empty, empty)}, false, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			finding := StateOf(observed(test.edits...)).durability()
			require.Equal(t, test.reason, finding.Reason, finding.Message)
			require.Equal(t, test.isTrue, finding.IsTrue)
			require.Contains(t, finding.Message, test.message)
		})
	}
}

func TestTheVerdictNamesWhatKeepsMembersFromTheLock(t *testing.T) {
	expired := func(ordinal int) edit { return reports(ordinal, protocol.InstanceStatus{Lock: protocol.LockExpired}) }
	asynchronous := func(o *Observed) { delete(o.configMaps, "shop-patroni-sync") }
	account := func(o *Observed) {
		o.accounts = map[string]*corev1.ServiceAccount{"": {ObjectMeta: metav1.ObjectMeta{UID: "new"}}}
	}
	recovering := podStatus(0, corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{
		{Name: "postgres", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}},
	}})
	const wayOut = ", or accept the loss with: kubectl exec -n data shop-1 -c postgres -- patronictl failover --force --candidate shop-1"
	for name, test := range map[string]struct {
		edits            []edit
		verdict, message string
	}{
		"a voter is missing":     {[]edit{noPod(0), noPod(2), expired(1)}, "Stalled/NoPrimary", "only on shop-0 and shop-2; bring back shop-0 or shop-2" + wayOut},
		"there was one copy":     {[]edit{voters("0"), noPod(0), expired(1)}, "Stalled/NoPrimary", "only on shop-0; bring back shop-0" + wayOut},
		"replicas lag":           {[]edit{asynchronous, noPod(0), expired(1)}, "Stalled/NoPrimary", "bring the primary back" + wayOut},
		"the primary recovers":   {[]edit{voters("0"), noLeader, recovering, expired(1)}, "Reconciling/NoPrimary", "only on shop-0"},
		"the lock has some time": {[]edit{noPod(0), noPod(2)}, "Reconciling/NoPrimary", "no member is the primary"},
		"an outdated report":     {[]edit{expired(1)}, "Ready/Ready", ""},
		"failsafe mode":          {[]edit{reports(1, protocol.InstanceStatus{Lock: protocol.LockNotRenewed})}, "Reconciling/LockNotRenewed", "shop-0 cannot renew"},
		"a token of the past":    {[]edit{account, reports(1, protocol.InstanceStatus{Account: "old"}), reports(2, protocol.InstanceStatus{Account: "new"})}, "Stalled/TokenRefused", "token of shop-1,"},
	} {
		t.Run(name, func(t *testing.T) {
			verdict := StateOf(observed(test.edits...)).Verdict()
			require.Equal(t, test.verdict, verdict.Condition+"/"+verdict.Reason, verdict.Message)
			require.Contains(t, verdict.Message, test.message)
		})
	}
}
