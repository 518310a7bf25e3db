package cluster

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/credentials"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/pins"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/source"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/update"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/volumes"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Label holds the name of the cluster, on all of its objects.
const Label = "pgsteady.io/cluster"

// Children are the kinds that every cluster has.
var Children = []schema.GroupVersionKind{
	kube.StatefulSetKind, kube.DeploymentKind, kube.JobKind, kube.PodKind, kube.ClaimKind, kube.ConfigMapKind, kube.SecretKind, kube.ServiceAccountKind,
	kube.ServiceKind,
	policyv1.SchemeGroupVersion.WithKind("PodDisruptionBudget"),
	rbacv1.SchemeGroupVersion.WithKind("Role"),
	rbacv1.SchemeGroupVersion.WithKind("RoleBinding"),
	v1.DatabaseKind, v1.RoleKind,
}

// Is reports whether an owner is a cluster. Another operator has a kind of the same name.
func Is(owner *metav1.OwnerReference) bool {
	return schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind) == v1.PostgresKind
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
	// Pods and the claims are by ordinal.
	Pods              map[int]*corev1.Pod
	Claims, WALClaims volumes.Claims
	// Poolers are by name.
	Poolers map[string]*appsv1.Deployment

	// Only the operator's own pass fills in these.

	// Cordoned is by the name of a node.
	Cordoned       map[string]bool
	Classes        volumes.Classes
	UserSecrets    credentials.UserSecrets
	Source         source.Cluster
	Incumbent      Incumbent
	BackupRequests []protocol.BackupRequest
	Assignment     update.Assignment
	// Databases are those of the cluster's own namespace whose extensions need something of the members.
	Databases []v1.InlineDatabase
	// PodMonitors is true while the API server takes that kind.
	PodMonitors bool

	configMaps map[string]*corev1.ConfigMap
	secrets    map[string]*corev1.Secret
	accounts   map[string]*corev1.ServiceAccount
	inline     []*unstructured.Unstructured
	jobs       map[string]*batchv1.Job
	// otherPods are those of poolers and Jobs.
	otherPods []*corev1.Pod
	// otherSide has, in an online upgrade, what belongs to the members that do not serve.
	otherSide struct {
		pods              map[int]*corev1.Pod
		claims, walClaims volumes.Claims
	}
}

func (r *Reconciler) observe(ctx context.Context, pass *engine.Pass) (*Observed, error) {
	resource, err := engine.Decode[v1.Postgres](pass)
	if err != nil {
		return nil, err
	}
	observed, err := Observe(ctx, pass, resource, time.Now())
	if err != nil {
		return nil, err
	}
	var failures [8]error
	observed.Cordoned, failures[0] = r.cordoned(ctx, observed.Pods)
	observed.UserSecrets, failures[1] = r.userSecrets(ctx, pass.Resource)
	observed.Source, failures[2] = r.sourceCluster(ctx, observed)
	observed.BackupRequests, failures[3] = r.backupRequests(ctx, resource)
	observed.PodMonitors, failures[4] = r.hasPodMonitors(ctx)
	observed.Assignment, failures[5] = r.Waves.Assignment(ctx, resource)
	observed.Databases, failures[6] = r.extendedDatabases(ctx, resource)
	observed.Classes, failures[7] = r.storageClasses(ctx)
	if err := cmp.Or(failures[:]...); err != nil {
		return nil, err
	}
	return observed, r.observeIncumbent(ctx, observed)
}

// Observe reads a cluster's objects. It fails if any kind cannot be read.
func Observe(ctx context.Context, lister Lister, resource *v1.Postgres, now time.Time) (*Observed, error) {
	sets, setsErr := byName[appsv1.StatefulSet](ctx, lister, kube.StatefulSetKind)
	pods, podsErr := byName[corev1.Pod](ctx, lister, kube.PodKind)
	claims, claimsErr := byName[corev1.PersistentVolumeClaim](ctx, lister, kube.ClaimKind)
	configMaps, configMapsErr := byName[corev1.ConfigMap](ctx, lister, kube.ConfigMapKind)
	secrets, secretsErr := byName[corev1.Secret](ctx, lister, kube.SecretKind)
	accounts, accountsErr := byName[corev1.ServiceAccount](ctx, lister, kube.ServiceAccountKind)
	poolers, poolersErr := byName[appsv1.Deployment](ctx, lister, kube.DeploymentKind)
	jobs, jobsErr := byName[batchv1.Job](ctx, lister, kube.JobKind)
	databases, databasesErr := lister.List(ctx, v1.DatabaseKind)
	roles, rolesErr := lister.List(ctx, v1.RoleKind)
	if err := errors.Join(setsErr, podsErr, claimsErr, configMapsErr, secretsErr, accountsErr, poolersErr, jobsErr, databasesErr, rolesErr); err != nil {
		return nil, err
	}
	o := &Observed{
		Now: now, Resource: resource, configMaps: configMaps, secrets: secrets, accounts: accounts, Poolers: poolers, jobs: jobs,
	}
	prefix, stored := resource.Name+"-", pins.Stored(cmp.Or(configMaps[pins.Name(resource.Name)], &corev1.ConfigMap{}), sets[resource.Name])
	limit := stored.OrdinalLimit()
	if stored.Version == 0 {
		const beyondAnyMove = 1000
		limit = pins.LimitAmong(byOrdinal(claims, volumes.Prefix+prefix, beyondAnyMove))
	}
	o.Pods, o.Claims, o.WALClaims = byOrdinal(pods, prefix, limit), byOrdinal(claims, volumes.Prefix+prefix, limit), byOrdinal(claims, volumes.WALPrefix+prefix, limit)
	o.inline = slices.DeleteFunc(slices.Concat(databases, roles), func(entry *unstructured.Unstructured) bool { return !metav1.IsControlledBy(entry, resource) })
	maps.DeleteFunc(o.Poolers, func(_ string, pooler *appsv1.Deployment) bool { return !isOrphanOr(pooler, resource.UID) })
	for _, name := range slices.Sorted(maps.Keys(pods)) {
		if pods[name].Labels[protocol.ComponentLabel] != protocol.MemberComponent {
			o.otherPods = append(o.otherPods, pods[name])
		}
	}
	var setUID types.UID
	if set := sets[resource.Name]; set != nil && set.DeletionTimestamp == nil && isOrphanOr(set, resource.UID) {
		o.StatefulSet, setUID = set, set.UID
	}
	for ordinal, pod := range o.Pods {
		if !isOrphanOr(pod, setUID) && !metav1.IsControlledBy(pod, resource) {
			delete(o.Pods, ordinal)
		}
	}
	o.separate(stored)
	return o, nil
}

func byName[T any](ctx context.Context, lister Lister, kind schema.GroupVersionKind) (map[string]*T, error) {
	objects, err := lister.List(ctx, kind)
	if err != nil {
		return nil, err
	}
	return decodeByName[T](objects)
}

func decodeByName[T any](objects []*unstructured.Unstructured) (typed map[string]*T, err error) {
	typed = make(map[string]*T, len(objects))
	for _, object := range objects {
		if typed[object.GetName()], err = kube.Decode[T](object); err != nil {
			return nil, err
		}
	}
	return typed, nil
}

func byOrdinal[T any](objects map[string]*T, prefix string, limit int) map[int]*T {
	numbered := map[int]*T{}
	for name, object := range objects {
		if ordinal := members.Ordinal(name, prefix); ordinal >= 0 && ordinal < limit {
			numbered[ordinal] = object
		}
	}
	return numbered
}

func isOrphanOr(object metav1.Object, controller types.UID) bool {
	owner := metav1.GetControllerOfNoCopy(object)
	return owner == nil || owner.UID == controller
}
