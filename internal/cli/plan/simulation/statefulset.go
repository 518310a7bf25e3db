package simulation

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/planner"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/volumes"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// revise gives the StatefulSet the revision of its template.
func (c *Cluster) revise(ctx context.Context) error {
	if c.set.Status.ObservedGeneration == c.set.Generation {
		return nil
	}
	revision, err := c.revisionOf(ctx, c.set.Spec.Template)
	if err != nil {
		return err
	}
	return c.client.Edit(ctx, c.set, func() {
		c.set.Status.UpdateRevision, c.set.Status.ObservedGeneration, c.set.Status.Replicas = revision, c.set.Generation, *c.set.Spec.Replicas
	})
}

// revisionOf finds the revision that a template has had before, as after an edit that is taken back.
func (c *Cluster) revisionOf(ctx context.Context, template corev1.PodTemplateSpec) (string, error) {
	if stored, _ := c.history(kube.StatefulSetKind, c.name.Name); stored != nil {
		var live appsv1.StatefulSet
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, &live); err != nil {
			return "", err
		}
		if live.Status.ObservedGeneration == live.Generation && equality.Semantic.DeepEqual(live.Spec.Template, template) {
			return live.Status.UpdateRevision, nil
		}
	}
	var revisions appsv1.ControllerRevisionList
	if err := c.list(ctx, &revisions); err != nil {
		return "", err
	}
	for _, revision := range revisions.Items {
		var former appsv1.StatefulSet
		if json.Unmarshal(revision.Data.Raw, &former) == nil && equality.Semantic.DeepEqual(former.Spec.Template, template) {
			return revision.Name, nil
		}
	}
	return c.name.Name + "-" + protocol.Digest(template.String()), nil
}

// scale removes the pods that the StatefulSet no longer has, and makes those that it lacks.
func (c *Cluster) scale(ctx context.Context, step planner.Step) error {
	var names []string
	for _, ordinal := range members.RangeOf(c.set).Ordinals() {
		names = append(names, fmt.Sprintf("%s-%d", c.name.Name, ordinal))
	}
	c.members = slices.DeleteFunc(c.members, func(m *member) bool {
		switch name := m.pod.Name; {
		case m.pod.DeletionTimestamp != nil:
		case slices.Contains(names, name), members.IsDetached(m.pod):
			return false
		case len(names) == 0:
			c.note(Stop, name, "the cluster hibernates")
		default:
			c.note(Remove, name, "spec.instances is lower")
		}
		c.client.Remove(c.key(kube.PodKind, m.pod.Name))
		return true
	})
	for _, name := range names {
		if c.named(name) != nil {
			continue
		}
		m, err := c.newMember(ctx, name)
		if err != nil {
			return err
		}
		c.members, c.waiting[name] = append(c.members, m), true
		if _, written := c.history(kube.StatefulSetKind, c.name.Name); written && name != step.Subject {
			c.note(Start, name, "")
		}
	}
	return nil
}

// newMember waits for the start-up check. Which volume is the most advanced shows only once they are read.
func (c *Cluster) newMember(ctx context.Context, name string) (*member, error) {
	var claim corev1.PersistentVolumeClaim
	if err := c.client.Get(ctx, c.key(kube.ClaimKind, volumes.Prefix+name).ObjectKey, &claim); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	report := &protocol.VolumeReport{Content: protocol.VolumeEmpty}
	if claim.Spec.VolumeName != "" {
		report = &protocol.VolumeReport{Content: protocol.VolumeData, WasPrimary: name == c.leader}
	}
	template := c.set.Spec.Template
	pod := &corev1.Pod{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: c.name.Namespace, Name: name, UID: uuid.NewUUID(), Labels: maps.Clone(template.Labels), Annotations: maps.Clone(template.Annotations),
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(c.set, kube.StatefulSetKind)},
	}}
	metav1.SetMetaDataLabel(&pod.ObjectMeta, appsv1.StatefulSetRevisionLabel, c.set.Status.UpdateRevision)
	// Its volume ties it to its node, whose cordon decides who can take over.
	if former, _ := c.history(kube.PodKind, name); former != nil {
		pod.Spec.NodeName, _, _ = unstructured.NestedString(former.Object, "spec", "nodeName")
	}
	return &member{pod: pod, report: report, agent: protocol.InstanceStatus{Version: protocol.Version}}, nil
}

// removePods is the garbage collector's work once the StatefulSet has been deleted.
func (c *Cluster) removePods(ctx context.Context) error {
	if _, deleted := c.history(kube.StatefulSetKind, c.name.Name); !deleted || c.isReplaced {
		return nil
	}
	for _, m := range c.members {
		c.note(Stop, m.pod.Name, "the cluster is deleted")
	}
	var pods corev1.PodList
	err := c.list(ctx, &pods)
	for _, pod := range pods.Items {
		c.client.Remove(c.key(kube.PodKind, pod.Name))
	}
	return err
}
