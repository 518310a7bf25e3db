// Package kept finds the data that deleted resources have left, and removes it.
package kept

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
)

const (
	claimKind     = "PersistentVolumeClaim"
	secretKind    = "Secret"
	configMapKind = "ConfigMap"
)

// Data is what is stored for one resource. Scripts rely on its JSON.
type Data struct {
	Namespace string `json:"namespace"`
	// Resource is "Kind/name".
	Resource string `json:"resource"`
	// Objects begin with the claims.
	Objects []Object `json:"objects"`
	// InUse says why it cannot be removed, although its resource has gone.
	InUse string `json:"inUse,omitempty"`

	// Usable is true for a role that was not revoked, and whose Secret still logs in.
	Usable bool `json:"usable,omitempty"`
}

// Object is a claim, a Secret or a ConfigMap.
type Object struct {
	Kind string    `json:"kind"`
	Name string    `json:"name"`
	UID  types.UID `json:"uid"`
	// Size is what a claim asks for.
	Size *resource.Quantity `json:"size,omitempty"`
	// Resource is the Data's, or one of that cluster's inline roles.
	Resource string `json:"resource"`

	// keepers are all the resources that it names.
	keepers []string
	// volume is a claim's.
	volume     string
	finalizers []string
}

func (o Object) String() string { return o.Kind + " " + o.Name }

// Store is the data in one Kubernetes cluster.
type Store struct {
	Client    client.Client
	Discovery discovery.DiscoveryInterface
}

// List returns the data of resources that have gone, in one namespace or, for "", in all.
func (s Store) List(ctx context.Context, namespace string) ([]Data, error) {
	all, err := s.all(ctx, namespace)
	if err != nil {
		return nil, err
	}
	left, guard := []Data{}, s.newGuard()
	for _, data := range all {
		if alive, err := guard.exists(ctx, data.Namespace, data.Resource); err != nil {
			return nil, err
		} else if alive {
			continue
		}
		if data.InUse, err = guard.user(ctx, data); err != nil {
			return nil, err
		}
		left = append(left, data)
	}
	return left, nil
}

// all includes the data of resources that exist.
func (s Store) all(ctx context.Context, namespace string) ([]Data, error) {
	found, guard := map[string]Data{}, s.newGuard()
	// The Secret of an inline role is a part of its cluster's data, unless the role alone has gone.
	hasLeftAlone := func(stored metav1.Object) (bool, error) {
		resource, parent := engine.Keepers(stored)
		if !strings.HasPrefix(parent, v1.PostgresKind.Kind+"/") {
			return false, nil
		}
		hasCluster, clusterErr := guard.exists(ctx, stored.GetNamespace(), parent)
		hasRole, roleErr := guard.exists(ctx, stored.GetNamespace(), resource)
		return hasCluster && !hasRole, cmp.Or(clusterErr, roleErr)
	}
	where := []client.ListOption{client.InNamespace(namespace), client.MatchingLabels{engine.DataLabel: "true"}}
	var claims corev1.PersistentVolumeClaimList
	if err := s.Client.List(ctx, &claims, where...); err != nil {
		return nil, fmt.Errorf("listing %s: %w", claimKind, err)
	}
	for _, claim := range claims.Items {
		file(found, &claim, Object{Kind: claimKind, Size: claim.Spec.Resources.Requests.Storage(), volume: claim.Spec.VolumeName}, false)
	}
	for _, kind := range []string{secretKind, configMapKind} {
		list := &metav1.PartialObjectMetadataList{} // No password is fetched.
		list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(kind + "List"))
		if err := s.Client.List(ctx, list, where...); err != nil {
			return nil, fmt.Errorf("listing %s: %w", kind, err)
		}
		for _, object := range list.Items {
			alone, err := hasLeftAlone(&object)
			if err != nil {
				return nil, err
			}
			file(found, &object, Object{Kind: kind}, alone)
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b Data) int {
		return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Resource, b.Resource))
	}), nil
}

func file(found map[string]Data, stored metav1.Object, object Object, withoutParent bool) {
	resource, parent := engine.Keepers(stored)
	if resource == "" || stored.GetDeletionTimestamp() != nil {
		return
	}
	under := resource
	if withoutParent {
		parent = ""
	}
	if strings.HasPrefix(parent, v1.PostgresKind.Kind+"/") {
		under = parent
	}
	key := stored.GetNamespace() + "/" + under
	data := found[key]
	object.Name, object.UID, object.Resource, object.finalizers = stored.GetName(), stored.GetUID(), resource, stored.GetFinalizers()
	object.keepers = slices.DeleteFunc([]string{resource, parent}, func(keeper string) bool { return keeper == "" })
	data.Namespace, data.Resource, data.Objects = stored.GetNamespace(), under, append(data.Objects, object)
	data.Usable = strings.HasPrefix(under, v1.RoleKind.Kind+"/")
	found[key] = data
}
