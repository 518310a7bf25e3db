package restore

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

type edit func(*Restore)

var (
	result  = protocol.RestoreResult{Backup: "20260101-000000F", Timeline: 20}
	stopped = time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC)
)

// cluster has two members, of which shop-1 is the primary, and the request "a".
func cluster(edits ...edit) Restore {
	r := Restore{
		Resource: &v1.Postgres{ObjectMeta: metav1.ObjectMeta{UID: "uid"}}, Archived: true,
		Members: members.Set{Cluster: "shop", Ordinals: []int{0, 1}, Leader: "shop-1", Pods: map[int]*corev1.Pod{}},
	}
	for ordinal := range 2 {
		r.Members.Pods[ordinal] = &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: r.Members.Name(ordinal), Annotations: map[string]string{}},
			Status: corev1.PodStatus{PodIP: "10.0.0.1", ContainerStatuses: []corev1.ContainerStatus{
				{Name: members.Container, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}},
			}},
		}
	}
	r.Members.Pods[1].Labels = map[string]string{patroni.RoleLabel: patroni.Primary}
	for _, change := range append([]edit{asked(Request{ID: "a", UID: "uid"})}, edits...) {
		change(&r)
	}
	return r
}

func asked(request Request) edit {
	return func(r *Restore) {
		r.Resource.Annotations = map[string]string{RequestAnnotation: protocol.Encode(&request)}
	}
}

func in(phase protocol.RestorePhase) edit {
	return func(r *Restore) {
		r.State = protocol.InPlaceRestore{ID: "a", Phase: phase, Member: "shop-1", Result: result, Lossless: true}
	}
}

func reports(ordinal int, status protocol.RestoreStatus) edit {
	return func(r *Restore) {
		r.Members.Pods[ordinal].Annotations[protocol.StatusAnnotation] = protocol.Encode(&protocol.InstanceStatus{Restore: status})
	}
}

func built(ordinal int) edit {
	return reports(ordinal, protocol.RestoreStatus{ID: "a", Result: result})
}

func stops(ordinal int, change func(*protocol.VolumeReport)) edit {
	return func(r *Restore) {
		report := protocol.VolumeReport{Content: "Data", Timeline: 3, Restore: protocol.RestoreStop{Stamp: "a/Stopping", Time: stopped, HasCopy: true}}
		if change != nil {
			change(&report)
		}
		r.Members.Pods[ordinal].Annotations[protocol.VolumeAnnotation] = protocol.Encode(&report)
	}
}

func TestThePhasesFollowTheMembers(t *testing.T) {
	building, stopping, withdrawn := in(protocol.RestoreBuilding), in(protocol.RestoreStopping), asked(Request{})
	noCopy := func(v *protocol.VolumeReport) { v.Restore.HasCopy = false }
	for name, c := range map[string]struct {
		edits []edit
		want  protocol.RestorePhase
	}{
		"a request":                          {nil, "Building"},
		"one of another resource":            {[]edit{asked(Request{ID: "a", UID: "other"})}, ""},
		"one whose name is a path":           {[]edit{asked(Request{ID: "../a", UID: "uid"})}, ""},
		"one that was met":                   {[]edit{in(protocol.RestoreCompleted)}, "Completed"},
		"an earlier one, from Git":           {[]edit{in(protocol.RestoreCompleted), asked(Request{ID: "old", UID: "uid"})}, "Completed"},
		"the next one":                       {[]edit{in(protocol.RestoreCompleted), asked(Request{ID: "b", UID: "uid", After: "a"})}, "Building"},
		"an obstacle":                        {[]edit{func(r *Restore) { r.Obstacle = errors.New("no") }}, "Failed"},
		"a replica without its copy":         {[]edit{building, built(1)}, "Building"},
		"a copy of another restore":          {[]edit{building, built(1), reports(0, protocol.RestoreStatus{ID: "old", Result: result})}, "Building"},
		"a member that gives up":             {[]edit{building, built(1), reports(0, protocol.RestoreStatus{ID: "a", Failed: true})}, "Failed"},
		"copies that differ":                 {[]edit{building, built(1), reports(0, protocol.RestoreStatus{ID: "a", Result: protocol.RestoreResult{Timeline: 21}})}, "Failed"},
		"all copies":                         {[]edit{building, built(0), built(1)}, "Stopping"},
		"withdrawn while building":           {[]edit{building, withdrawn}, "Cancelled"},
		"a member that still runs":           {[]edit{stopping, stops(0, nil)}, "Stopping"},
		"a report from before":               {[]edit{stopping, stops(0, nil), stops(1, func(v *protocol.VolumeReport) { v.Restore.Stamp = "" })}, "Stopping"},
		"all stopped":                        {[]edit{stopping, stops(0, nil), stops(1, nil)}, "Switching"},
		"all stopped, and withdrawn":         {[]edit{stopping, stops(0, nil), stops(1, nil), withdrawn}, "Cancelled"},
		"no copy left":                       {[]edit{stopping, stops(0, noCopy), stops(1, noCopy)}, "Failed"},
		"the restored timeline is taken":     {[]edit{stopping, stops(0, nil), stops(1, func(v *protocol.VolumeReport) { v.Timeline = 20 })}, "Failed"},
		"withdrawn past the point of return": {[]edit{in(protocol.RestoreSwitching), withdrawn}, "Switching"},
		"started":                            {[]edit{in(protocol.RestoreSwitching), func(r *Restore) { r.Started = true }}, "Completed"},
	} {
		require.Equal(t, c.want, cluster(c.edits...).Next().Phase, name)
	}
	require.Equal(t, "shop-1", cluster().Next().Member, "the primary can have the last commits archived")
}

func TestAnUndoIsOfferedOnlyIfTheRepositoryHasEveryCommit(t *testing.T) {
	for unarchived, want := range map[bool]string{false: "2026-01-02T00:00:00.001Z", true: ""} {
		r := cluster(in(protocol.RestoreStopping), stops(0, nil), stops(1, func(v *protocol.VolumeReport) { v.Restore.Unarchived = unarchived }))
		r.State = r.Next()
		require.Equal(t, want, r.Status().Undo)
		require.Equal(t, !unarchived, r.State.Lossless)
	}
}
