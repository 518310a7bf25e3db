// Package cluster observes a Postgres resource and its objects, and derives from them the facts
// for the rules and the status. Only Observe reads; the rest are functions of what it returns.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/sql/desired"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Label holds the name of the cluster, on all of its objects.
const Label = "pgsteady.io/cluster"

const componentLabel = "pgsteady.io/component"

var (
	// Kind is the kind of the resource.
	Kind = v1.GroupVersion.WithKind("Postgres")

	// The kinds of its objects.
	StatefulSetKind = appsv1.SchemeGroupVersion.WithKind("StatefulSet")
	PodKind         = corev1.SchemeGroupVersion.WithKind("Pod")
	ClaimKind       = corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim")
	ConfigMapKind   = corev1.SchemeGroupVersion.WithKind("ConfigMap")
	secretKind      = corev1.SchemeGroupVersion.WithKind("Secret")
	accountKind     = corev1.SchemeGroupVersion.WithKind("ServiceAccount")

	// Children are the kinds that every cluster has.
	Children = []schema.GroupVersionKind{
		StatefulSetKind, DeploymentKind, jobKind, PodKind, ClaimKind, ConfigMapKind, secretKind, accountKind,
		corev1.SchemeGroupVersion.WithKind("Service"),
		policyv1.SchemeGroupVersion.WithKind("PodDisruptionBudget"),
		rbacv1.SchemeGroupVersion.WithKind("Role"),
		rbacv1.SchemeGroupVersion.WithKind("RoleBinding"),
		desired.DatabaseKind, desired.RoleKind,
	}
)

// Is reports whether an owner is a cluster. Another operator has a kind of the same name.
func Is(owner *metav1.OwnerReference) bool {
	return schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind) == Kind
}

// Lister lists the objects that are recorded for one resource's name.
type Lister interface {
	List(ctx context.Context, kind schema.GroupVersionKind) ([]*unstructured.Unstructured, error)
}

// Observed is a cluster at one moment. What belongs to a predecessor of the same name is left out,
// except for its data.
type Observed struct {
	Now         time.Time
	Resource    *v1.Postgres
	StatefulSet *appsv1.StatefulSet
	// Pods and Claims are by ordinal.
	Pods   map[int]*corev1.Pod
	Claims map[int]*corev1.PersistentVolumeClaim
	// Poolers are by name.
	Poolers map[string]*appsv1.Deployment
	// Pinned is the major version that this pass has pinned, if it got that far.
	Pinned int

	// Observe leaves these to its caller.

	// Cordoned is by the name of a node.
	Cordoned   map[string]bool
	Referenced Referenced
	Source     SourceCluster

	configMaps map[string]*corev1.ConfigMap
	secrets    map[string]*corev1.Secret
	accounts   map[string]*corev1.ServiceAccount
	inline     []*inline
	jobs       map[string]*batchv1.Job
	// otherPods are those of poolers and Jobs.
	otherPods []*corev1.Pod
}

// Observe reads a cluster's objects. It fails if any kind cannot be read.
func Observe(ctx context.Context, lister Lister, resource *v1.Postgres, now time.Time) (*Observed, error) {
	sets, setsErr := byName[appsv1.StatefulSet](ctx, lister, StatefulSetKind)
	pods, podsErr := byName[corev1.Pod](ctx, lister, PodKind)
	claims, claimsErr := byName[corev1.PersistentVolumeClaim](ctx, lister, ClaimKind)
	configMaps, configMapsErr := byName[corev1.ConfigMap](ctx, lister, ConfigMapKind)
	secrets, secretsErr := byName[corev1.Secret](ctx, lister, secretKind)
	accounts, accountsErr := byName[corev1.ServiceAccount](ctx, lister, accountKind)
	poolers, poolersErr := byName[appsv1.Deployment](ctx, lister, DeploymentKind)
	jobs, jobsErr := byName[batchv1.Job](ctx, lister, jobKind)
	inline, inlineErr := observeInline(ctx, lister, resource)
	if err := errors.Join(setsErr, podsErr, claimsErr, configMapsErr, secretsErr, accountsErr, poolersErr, jobsErr, inlineErr); err != nil {
		return nil, err
	}
	o := &Observed{
		Now: now, Resource: resource, configMaps: configMaps, secrets: secrets, accounts: accounts, inline: inline, Poolers: poolers, jobs: jobs,
		Pods: byOrdinal(pods, resource.Name+"-"), Claims: byOrdinal(claims, claimPrefix+resource.Name+"-"),
	}
	maps.DeleteFunc(o.Poolers, func(_ string, pooler *appsv1.Deployment) bool { return !isOrphanOr(pooler, resource.UID) })
	for _, name := range slices.Sorted(maps.Keys(pods)) {
		if pods[name].Labels[componentLabel] != "postgres" {
			o.otherPods = append(o.otherPods, pods[name])
		}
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
func (o *Observed) gate() protocol.Startup {
	orders := o.configMaps[protocol.ConfigMapName(o.Resource.Name)]
	if orders == nil || !metav1.IsControlledBy(orders, o.Resource) || o.StatefulSet == nil {
		return protocol.Startup{State: protocol.StartNone}
	}
	return protocol.StartupIn(orders.Data)
}

// pods are in the order of their ordinals.
func (o *Observed) pods() []*corev1.Pod {
	var pods []*corev1.Pod
	for _, ordinal := range slices.Sorted(maps.Keys(o.Pods)) {
		pods = append(pods, o.Pods[ordinal])
	}
	return pods
}

// Named returns the pod or the claim that a step names.
func (o *Observed) Named(name string) client.Object {
	if ordinal, isPod := ordinalOf(name, o.Resource.Name+"-"); isPod {
		return o.Pods[ordinal]
	}
	ordinal, _ := ordinalOf(name, claimPrefix+o.Resource.Name+"-")
	return o.Claims[ordinal]
}

// patroniState is one of Patroni's four ConfigMaps, or nil.
func (o *Observed) patroniState(key string) *corev1.ConfigMap {
	return o.configMaps[patroni.ConfigMapName(o.Resource.Name, key)]
}

func (o *Observed) lockHolder() string {
	if lock := o.patroniState("leader"); lock != nil {
		return patroni.LockHolder(lock)
	}
	return ""
}

// Primary is the pod that holds the leader lock and knows it, or nil.
func (o *Observed) Primary() *corev1.Pod {
	for _, pod := range o.Pods {
		if pod.Name == o.lockHolder() && pod.Labels[patroni.RoleLabel] == patroni.Primary {
			return pod
		}
	}
	return nil
}

func (o *Observed) isLeading(ordinal int) bool {
	pod := o.Pods[ordinal]
	return pod != nil && pod == o.Primary() && isReady(pod)
}
