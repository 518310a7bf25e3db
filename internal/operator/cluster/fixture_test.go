package cluster

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/volumes"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// now is a Monday.
var now = time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)

// edit is one way in which a case differs from a healthy cluster.
type edit func(*Observed)

// observed has three ready members, of which shop-0 leads, before the edits.
func observed(edits ...edit) *Observed {
	postgres := &v1.Postgres{
		ObjectMeta: metav1.ObjectMeta{Namespace: "data", Name: "shop", UID: "resource"},
		Spec:       v1.PostgresSpec{Version: intstr.FromInt32(17), Instances: 3, Storage: v1.Storage{Size: resource.MustParse("1Gi")}},
		Status:     v1.PostgresStatus{Version: 17, Initialized: true},
	}
	owned := metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(postgres, v1.PostgresKind)}}
	o := &Observed{
		Now:         now,
		Resource:    postgres,
		StatefulSet: &appsv1.StatefulSet{Spec: appsv1.StatefulSetSpec{Replicas: new(int32(3))}, Status: appsv1.StatefulSetStatus{UpdateRevision: "current"}},
		Pods:        map[int]*corev1.Pod{}, Claims: map[int]*corev1.PersistentVolumeClaim{}, secrets: map[string]*corev1.Secret{},
		configMaps: map[string]*corev1.ConfigMap{
			"shop-members": {ObjectMeta: owned, Data: map[string]string{"gate": "Open"}},
			"shop-pins":    {Data: map[string]string{"version": "17", "image": "pinned", "agentImage": "agent", "initialized": "true", "members": "3"}},
		},
	}
	for ordinal := range 3 {
		o.Pods[ordinal] = &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: "data", Name: memberName(ordinal),
				Labels:      map[string]string{appsv1.StatefulSetRevisionLabel: "current"},
				Annotations: map[string]string{"status": `{"state": "running", "role": "replica", "replication_state": "streaming"}`},
			},
			Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
		}
		claim(ordinal, "1Gi", "1Gi")(o)
	}
	leader(0)(o)
	voters("1", "shop-1", "shop-2")(o)
	for _, apply := range edits {
		apply(o)
	}
	return o
}

func sized(size string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(size)}
}

// claim is unbound if it has no capacity.
func claim(ordinal int, request, capacity string) edit {
	return func(o *Observed) {
		made := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: volumes.Prefix + memberName(ordinal), UID: "claim"}}
		made.Spec.Resources.Requests = sized(request)
		if capacity != "" {
			made.Spec.VolumeName = "volume-" + strconv.Itoa(ordinal)
			made.Status = corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound, Capacity: sized(capacity)}
		}
		o.Claims[ordinal] = made
	}
}

func leader(ordinal int) edit {
	return func(o *Observed) {
		o.configMaps["shop-patroni-leader"] = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{"leader": memberName(ordinal)}}}
		o.Pods[ordinal].Labels[patroni.RoleLabel] = patroni.Primary
		o.Pods[ordinal].Annotations["status"] = `{"state": "running", "role": "primary"}`
		reports(ordinal, protocol.InstanceStatus{CaughtUp: slices.DeleteFunc([]string{"shop-0", "shop-1", "shop-2"}, func(name string) bool { return name == memberName(ordinal) })})(o)
	}
}

// voters are the replicas that confirm the commits of shop-0.
func voters(quorum string, names ...string) edit {
	return func(o *Observed) {
		state := map[string]string{"leader": "shop-0", "sync_standby": strings.Join(names, ","), "quorum": quorum}
		o.configMaps["shop-patroni-sync"] = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Annotations: state}}
	}
}

func noLeader(o *Observed) { delete(o.configMaps, "shop-patroni-leader") }

func noClaims(o *Observed) { clear(o.Claims) }

// successor makes the resource one that the operator has not reported on.
func successor(o *Observed) { o.Resource.Status = v1.PostgresStatus{} }

func instances(count int32) edit { return func(o *Observed) { o.Resource.Spec.Instances = count } }

func version(major string) edit {
	return func(o *Observed) { o.Resource.Spec.Version = intstr.FromString(major) }
}

func size(size string) edit {
	return func(o *Observed) { o.Resource.Spec.Storage.Size = resource.MustParse(size) }
}

func pin(key, value string) edit {
	return func(o *Observed) { o.configMaps["shop-pins"].Data[key] = value }
}

func podStatus(ordinal int, status corev1.PodStatus) edit {
	return func(o *Observed) { o.Pods[ordinal].Status = status }
}

// waitingToStart has the members wait for the start-up check, the first ones with these reports.
func waitingToStart(reports ...protocol.VolumeReport) edit {
	return func(o *Observed) {
		noLeader(o)
		o.configMaps["shop-members"].Data["gate"] = "Closed"
		for _, pod := range o.Pods {
			pod.Status = corev1.PodStatus{}
			clear(pod.Annotations)
		}
		for ordinal, report := range reports {
			annotate(ordinal, protocol.VolumeAnnotation, report)(o)
		}
	}
}

func annotate[T any](ordinal int, key string, value T) edit {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return func(o *Observed) { o.Pods[ordinal].Annotations[key] = string(text) }
}

func reports(ordinal int, status protocol.InstanceStatus) edit {
	return annotate(ordinal, protocol.StatusAnnotation, status)
}

// handOver is a switchover from shop-0, after which that is a replica.
func handOver(to int) edit {
	return func(o *Observed) {
		delete(o.Pods[0].Labels, patroni.RoleLabel)
		o.Pods[0].Annotations = maps.Clone(o.Pods[to].Annotations)
		leader(to)(o)
	}
}

func holding(lastRecord uint64) protocol.VolumeReport {
	return protocol.VolumeReport{Content: protocol.VolumeData, SystemID: "7", Timeline: 1, LastRecord: lastRecord}
}

var empty = protocol.VolumeReport{Content: protocol.VolumeEmpty}

func memberName(ordinal int) string { return "shop-" + strconv.Itoa(ordinal) }

func factsOf(t *testing.T, o *Observed) *Facts {
	t.Helper()
	facts, err := StateOf(o).Facts()
	require.NoError(t, err)
	return facts
}
