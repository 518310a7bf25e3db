// Package cluster observes a Postgres resource and its objects, and derives from them the facts
// for the rules and the status. Only Observe reads; the rest are functions of what it returns.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/declared"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/start"
)

var (
	// Kind is the kind of the resource.
	Kind = v1.GroupVersion.WithKind("Postgres")

	statefulSetKind = appsv1.SchemeGroupVersion.WithKind("StatefulSet")
	podKind         = corev1.SchemeGroupVersion.WithKind("Pod")
	claimKind       = corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim")
	configMapKind   = corev1.SchemeGroupVersion.WithKind("ConfigMap")
	secretKind      = corev1.SchemeGroupVersion.WithKind("Secret")

	// Children are the kinds that every cluster has.
	Children = []schema.GroupVersionKind{
		statefulSetKind, podKind, claimKind, configMapKind, secretKind,
		corev1.SchemeGroupVersion.WithKind("Service"),
		corev1.SchemeGroupVersion.WithKind("ServiceAccount"),
		policyv1.SchemeGroupVersion.WithKind("PodDisruptionBudget"),
		rbacv1.SchemeGroupVersion.WithKind("Role"),
		rbacv1.SchemeGroupVersion.WithKind("RoleBinding"),
		declared.DatabaseKind, declared.RoleKind,
	}
)

// Lister lists the objects that are recorded for one resource's name.
type Lister interface {
	List(ctx context.Context, kind schema.GroupVersionKind) ([]*unstructured.Unstructured, error)
}

// Observed is a cluster at one moment. What belongs to a predecessor of the same name is left out,
// except for its data.
type Observed struct {
	Resource    *v1.Postgres
	StatefulSet *appsv1.StatefulSet
	// Pods and Claims are by ordinal.
	Pods   map[int]*corev1.Pod
	Claims map[int]*corev1.PersistentVolumeClaim

	configMaps map[string]*corev1.ConfigMap
	secrets    map[string]*corev1.Secret
	inline     []*inline
}

// Observe reads a cluster's objects. It fails if any kind cannot be read.
func Observe(ctx context.Context, lister Lister, resource *v1.Postgres) (*Observed, error) {
	sets, setsErr := byName[appsv1.StatefulSet](ctx, lister, statefulSetKind)
	pods, podsErr := byName[corev1.Pod](ctx, lister, podKind)
	claims, claimsErr := byName[corev1.PersistentVolumeClaim](ctx, lister, claimKind)
	configMaps, configMapsErr := byName[corev1.ConfigMap](ctx, lister, configMapKind)
	secrets, secretsErr := byName[corev1.Secret](ctx, lister, secretKind)
	inline, inlineErr := observeInline(ctx, lister, resource)
	if err := errors.Join(setsErr, podsErr, claimsErr, configMapsErr, secretsErr, inlineErr); err != nil {
		return nil, err
	}
	o := &Observed{
		Resource: resource, configMaps: configMaps, secrets: secrets, inline: inline,
		Pods: byOrdinal(pods, resource.Name+"-"), Claims: byOrdinal(claims, claimPrefix+resource.Name+"-"),
	}
	var setUID types.UID
	if set := sets[resource.Name]; set != nil && set.DeletionTimestamp == nil && isOrphanOr(set, resource.UID) {
		o.StatefulSet, setUID = set, set.UID
	}
	for ordinal, pod := range o.Pods {
		if !isOrphanOr(pod, setUID) {
			delete(o.Pods, ordinal)
		}
	}
	return o, nil
}

func byName[T any](ctx context.Context, lister Lister, kind schema.GroupVersionKind) (map[string]*T, error) {
	objects, err := lister.List(ctx, kind)
	if err != nil {
		return nil, err
	}
	typed := make(map[string]*T, len(objects))
	for _, object := range objects {
		typed[object.GetName()] = new(T)
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed[object.GetName()]); err != nil {
			return nil, fmt.Errorf("reading %s %s: %w", kind.Kind, object.GetName(), err)
		}
	}
	return typed, nil
}

func byOrdinal[T any](objects map[string]*T, prefix string) map[int]*T {
	numbered := map[int]*T{}
	for name, object := range objects {
		if ordinal, ok := ordinalOf(name, prefix); ok {
			numbered[ordinal] = object
		}
	}
	return numbered
}

// mostMembers is the CRD's limit. A greater ordinal is a person's copy, such as one named for a date.
const mostMembers = 32

func ordinalOf(name, prefix string) (int, bool) {
	ordinal, err := strconv.Atoi(strings.TrimPrefix(name, prefix))
	return ordinal, err == nil && ordinal >= 0 && ordinal < mostMembers && name == prefix+strconv.Itoa(ordinal)
}

func isOrphanOr(object metav1.Object, controller types.UID) bool {
	owner := metav1.GetControllerOfNoCopy(object)
	return owner == nil || owner.UID == controller
}

const claimPrefix = "pgsteady-"

func (o *Observed) memberName(ordinal int) string {
	return o.Resource.Name + "-" + strconv.Itoa(ordinal)
}

// gate is closed for a new resource, and for a new StatefulSet: in both cases all members start at once.
func (o *Observed) gate() start.Gate {
	orders := o.configMaps[start.ConfigMapName(o.Resource.Name)]
	if orders == nil || !metav1.IsControlledBy(orders, o.Resource) || o.StatefulSet == nil {
		return start.Gate{State: start.Closed}
	}
	return start.GateIn(orders.Data)
}

// Primary is the pod that holds the leader lock and knows it, or nil.
func (o *Observed) Primary() *corev1.Pod {
	lock := o.configMaps[patroni.ConfigMapName(o.Resource.Name, "leader")]
	for _, pod := range o.Pods {
		if lock != nil && pod.Name == patroni.LockHolder(lock) && pod.Labels[patroni.RoleLabel] == patroni.Primary {
			return pod
		}
	}
	return nil
}

func (o *Observed) isLeading(ordinal int) bool {
	pod := o.Pods[ordinal]
	return pod != nil && pod == o.Primary() && isReady(pod)
}
