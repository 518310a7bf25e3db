package patroni

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func inScope(annotations map[string]string) *metav1.ObjectMeta {
	return &metav1.ObjectMeta{Labels: map[string]string{"pgsteady.io/patroni-scope": "shop-patroni"}, Annotations: annotations}
}

func replicaAt(position int) *metav1.ObjectMeta {
	return inScope(map[string]string{"team": "shop", "status": fmt.Sprintf(`{
		"conn_url": "postgres://10.0.0.2:5432/postgres", "state": "running", "role": "replica", "version": "4.0.7",
		"xlog_location": %d, "replication_state": "streaming", "timeline": 2, "pending_restart": true,
		"pending_restart_reason": {
			"shared_buffers": {"old_value": "128MB", "new_value": "256MB"},
			"max_connections": {"old_value": "100", "new_value": "200"}}}`, position)})
}

func withoutHeartbeat(t *testing.T, object *metav1.ObjectMeta) *metav1.ObjectMeta {
	t.Helper()
	if err := DropHeartbeat(object); err != nil {
		t.Fatal(err)
	}
	return object
}

func TestAStatusReadsTheSameFromThePodAndFromTheCache(t *testing.T) {
	for name, pod := range map[string]*metav1.ObjectMeta{"pod": replicaAt(1), "cache": withoutHeartbeat(t, replicaAt(1))} {
		status := StatusOf(pod)
		if !status.Running() || !status.Streaming() || status.Role != "replica" ||
			!slices.Equal(status.PendingParameters(), []string{"max_connections", "shared_buffers"}) {
			t.Errorf("%s: got %+v", name, status)
		}
	}
}

func TestAMemberWithoutAGoodStatusDoesNotRun(t *testing.T) {
	for _, text := range []string{"", "running", `{"state": "running", "role": 1}`, `{"state": "starting", "replication_state": "in archive recovery"}`} {
		if status := StatusOf(inScope(map[string]string{"status": text})); status.Running() || status.Streaming() {
			t.Errorf("%q: got %+v", text, status)
		}
	}
}

func TestCommitsDoNotChangeACachedPod(t *testing.T) {
	before, after := withoutHeartbeat(t, replicaAt(1)), withoutHeartbeat(t, replicaAt(2))
	if !maps.Equal(before.Annotations, after.Annotations) || after.Annotations["team"] != "shop" {
		t.Errorf("got %v, then %v", before.Annotations, after.Annotations)
	}
}

func TestTheCachedLockKeepsItsHolderAndLosesItsRenewals(t *testing.T) {
	lock := withoutHeartbeat(t, inScope(map[string]string{
		"leader": "shop-1", "ttl": "20", "renewTime": "2030-01-01T00:00:02+00:00", "optime": "50331744", "slots": `{"shop_0":50331744}`,
	}))
	if want := map[string]string{"leader": "shop-1", "ttl": "20"}; !maps.Equal(lock.Annotations, want) || LockHolder(lock) != "shop-1" {
		t.Errorf("got %v", lock.Annotations)
	}
}

func TestObjectsOutsidePatronisScopeAreCachedWhole(t *testing.T) {
	annotations := map[string]string{"status": "draft", "slots": "3"}
	if got := withoutHeartbeat(t, &metav1.ObjectMeta{Annotations: maps.Clone(annotations)}); !maps.Equal(got.Annotations, annotations) {
		t.Errorf("got %v", got.Annotations)
	}
}

func TestAPendingLimitIsToldApartByItsDirection(t *testing.T) {
	for want, pending := range map[[3]bool]map[string]Change{
		{}:                   nil,
		{true, false, false}: {"max_connections": {"100", "50"}},
		{false, true, false}: {"max_connections": {"90", "100"}},
		{false, false, true}: {"max_files_per_process": {"1000", "500"}},
		{true, true, false}:  {"max_wal_senders": {"10", "5"}, "max_prepared_transactions": {"0", "5"}},
	} {
		if lowered, raised, other := (Status{PendingRestart: pending}).Pending(); [3]bool{lowered, raised, other} != want {
			t.Errorf("%v: got lowered %t, raised %t, other %t", pending, lowered, raised, other)
		}
	}
}
