package plan_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

// members stands in for kubelets, Patroni and the agents, before the real operator and the real
// controllers. It shares no code with the forecast, and knows two parameters that need a restart.
type members struct {
	*kubetest.Space

	primary string
	// running has the values with which each pod's PostgreSQL was started.
	running map[types.UID]map[string]string
	pods    map[string]types.UID
	obeyed  map[types.UID]bool
	wrote   bool
}

func newMembers(s *kubetest.Space) *members {
	return &members{Space: s, primary: "shop-0", running: map[types.UID]map[string]string{}, pods: map[string]types.UID{}, obeyed: map[types.UID]bool{}}
}

// converge plays the members until the operator is through with the present spec. Quiet alone does not
// show that, as a busy machine can hold the operator up between two steps, so isDone is asked too.
func (m *members) converge(isDone func() error) {
	m.T.Helper()
	m.Await("the cluster to rest", func() error {
		for m.wrote = true; m.wrote; time.Sleep(30 * time.Millisecond) {
			m.wrote = false
			if err := m.act(); err != nil {
				return err
			}
		}
		resource := kubetest.Get[v1.Postgres](m.Space, "shop")
		ready := cmp.Or(meta.FindStatusCondition(resource.Status.Conditions, v1.ConditionReady), &metav1.Condition{})
		if ready.ObservedGeneration != resource.Generation || ready.Status != metav1.ConditionTrue && ready.Reason != "WaitingForSQL" {
			return fmt.Errorf("it has %+v", ready)
		}
		if writes := m.Writes(time.Now().Add(-time.Second)); len(writes) > 0 {
			return fmt.Errorf("the operator sent %v", writes)
		}
		return isDone()
	})
}

func (m *members) act() error {
	var (
		config, orders, lock, sync corev1.ConfigMap
		pods                       corev1.PodList
		claims                     corev1.PersistentVolumeClaimList
	)
	ctx := m.T.Context()
	get := func(name string, into client.Object) error {
		return m.Client.Get(ctx, client.ObjectKey{Name: name}, into)
	}
	if err := errors.Join(get("shop-patroni-config", &config), get("shop-members", &orders), get("shop-patroni-leader", &lock),
		get("shop-patroni-sync", &sync), m.Client.List(ctx, &pods), m.Client.List(ctx, &claims)); err != nil {
		return err
	}
	var failures []error
	for _, claim := range claims.Items {
		failures = append(failures, m.change(&claim, false, func() { claim.Spec.VolumeName = claim.Name }),
			m.change(&claim, true, func() {
				claim.Status.Phase, claim.Status.Capacity = corev1.ClaimBound, claim.Spec.Resources.Requests.DeepCopy()
			}))
	}
	var dynamic struct {
		PostgreSQL struct{ Parameters map[string]string }
	}
	require.NoError(m.T, json.Unmarshal([]byte(config.Annotations["config"]), &dynamic))
	wanted := map[string]string{
		"max_connections": cmp.Or(dynamic.PostgreSQL.Parameters["max_connections"], "100"),
		"shared_buffers":  cmp.Or(dynamic.PostgreSQL.Parameters["shared_buffers"], "128MB"),
	}
	var members []string
	for _, pod := range pods.Items {
		if pod.Labels["pgsteady.io/component"] == "postgres" {
			members = append(members, pod.Name)
			failures = append(failures, m.runMember(&pod, wanted, orders.Data[protocol.SettingsKey]))
		}
		failures = append(failures, m.change(&pod, true, func() {
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		}))
	}
	failures = append(failures, m.change(&lock, false, func() { metav1.SetMetaDataAnnotation(&lock.ObjectMeta, "leader", m.primary) }))
	voters := slices.DeleteFunc(members, func(name string) bool { return name == m.primary })
	failures = append(failures, m.change(&sync, false, func() { metav1.SetMetaDataAnnotation(&sync.ObjectMeta, "sync_standby", strings.Join(voters, ",")) }))
	if err := errors.Join(failures...); err != nil {
		return err
	}
	return m.settle(&config)
}

// settle dates Patroni's configuration back, which spares the wait for members to read it.
func (m *members) settle(config *corev1.ConfigMap) error {
	isFresh := func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == "pgsteady" && time.Since(entry.Time.Time) < time.Minute
	}
	return m.change(config, false, func() {
		if at := slices.IndexFunc(config.ManagedFields, isFresh); at >= 0 {
			config.ManagedFields[at].Time, config.Annotations["settled"] = new(metav1.NewTime(time.Now().Add(-time.Hour))), config.ResourceVersion
		}
	})
}

func (m *members) runMember(pod *corev1.Pod, wanted map[string]string, proposed string) error {
	order := protocol.OrderIn(pod.Annotations)
	// An order that a conflict has left on the pod is not carried out twice.
	isNewOrder := order.Action != "" && !m.obeyed[pod.UID]
	if m.obeyed[pod.UID] = order.Action != ""; isNewOrder {
		m.primary = cmp.Or(order.Candidate, m.primary)
		m.Merge(&corev1.ConfigMap{}, "shop-patroni-leader", "metadata: {annotations: {leader: "+m.primary+"}}")
	}
	if m.pods[pod.Name] != pod.UID || isNewOrder {
		m.startPostgres(pod, wanted)
	}
	status := patroni.Status{State: "running", Role: "replica", ReplicationState: "streaming", PendingRestart: map[string]patroni.Change{}}
	news := protocol.InstanceStatus{Version: protocol.Version, SettingsCheck: protocol.SettingsCheck{Digest: protocol.Digest(proposed)}}
	if pod.Name == m.primary {
		status.Role, status.ReplicationState = patroni.Primary, ""
		news.CaughtUp = slices.DeleteFunc([]string{"shop-0", "shop-1", "shop-2"}, func(name string) bool { return name == pod.Name })
	}
	for name, value := range m.running[pod.UID] {
		if value != wanted[name] {
			status.PendingRestart[name] = patroni.Change{Old: value, New: wanted[name]}
		}
	}
	statusText, _ := json.Marshal(status)
	newsText, _ := json.Marshal(news)
	err := m.change(pod, false, func() {
		delete(pod.Annotations, protocol.OrderAnnotation)
		pod.Labels[patroni.RoleLabel] = status.Role
		pod.Annotations["status"], pod.Annotations[protocol.StatusAnnotation], pod.Annotations["pgsteady.io/volume"] = string(statusText), string(newsText), `{"started": true}`
	})
	m.obeyed[pod.UID] = m.obeyed[pod.UID] && err != nil
	return err
}

func (m *members) startPostgres(pod *corev1.Pod, wanted map[string]string) {
	limit, _ := strconv.Atoi(wanted["max_connections"])
	if ofPrimary, _ := strconv.Atoi(m.running[m.pods[m.primary]]["max_connections"]); pod.Name != m.primary {
		limit = max(limit, ofPrimary)
	}
	m.pods[pod.Name] = pod.UID
	m.running[pod.UID] = map[string]string{"max_connections": strconv.Itoa(limit), "shared_buffers": wanted["shared_buffers"]}
}

func (m *members) change(object client.Object, ofStatus bool, edit func()) error {
	before := object.DeepCopyObject().(client.Object)
	if edit(); reflect.DeepEqual(before, object) {
		return nil
	}
	m.wrote = true
	patch := client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
	if ofStatus {
		return m.Client.Status().Patch(m.T.Context(), object, patch)
	}
	return m.Client.Patch(m.T.Context(), object, patch)
}
