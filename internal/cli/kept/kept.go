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

	// keepers are all the resources that one of the objects names.
	keepers []string
}

// Object is a claim, a Secret or a ConfigMap.
type Object struct {
	Kind string    `json:"kind"`
	Name string    `json:"name"`
	UID  types.UID `json:"uid"`
	// Size is what a claim asks for.
	Size *resource.Quantity `json:"size,omitempty"`
}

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

// Find returns the data of one resource, given as "name" or "Kind/name". It fails unless that may be removed.
func (s Store) Find(ctx context.Context, namespace, name string) (Data, error) {
	all, err := s.all(ctx, namespace)
	if err != nil {
		return Data{}, err
	}
	all = slices.DeleteFunc(all, func(data Data) bool {
		kind, own, _ := strings.Cut(data.Resource, "/")
		givenKind, given, hasKind := strings.Cut(name, "/")
		return name != own && (!hasKind || given != own || !strings.EqualFold(givenKind, kind))
	})
	switch len(all) {
	case 0:
		return Data{}, fmt.Errorf("nothing is kept of %s in the namespace %s", name, namespace)
	case 1:
		return all[0], s.newGuard().check(ctx, all[0])
	}
	return Data{}, fmt.Errorf("%s can mean %s or %s: give the kind too", name, all[0].Resource, all[1].Resource)
}

// Remove deletes the very objects that were found, and looks again before each whether it may. The
// claims go first: what is left after an interruption is then never a volume without its pins and passwords.
func (s Store) Remove(ctx context.Context, data Data, removed func(Object)) error {
	guard := s.newGuard()
	for _, object := range data.Objects {
		if err := guard.check(ctx, data); err != nil {
			return err
		}
		doomed := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: data.Namespace, Name: object.Name}}
		doomed.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(object.Kind))
		if err := s.Client.Delete(ctx, doomed, client.Preconditions{UID: &object.UID}); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting %s %s: %w", object.Kind, object.Name, err)
		}
		removed(object)
	}
	return nil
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
		file(found, &claim, Object{Kind: claimKind, Size: claim.Spec.Resources.Requests.Storage()}, false)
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
	object.Name, object.UID = stored.GetName(), stored.GetUID()
	data.Namespace, data.Resource, data.Objects = stored.GetNamespace(), under, append(data.Objects, object)
	data.Usable = strings.HasPrefix(under, v1.RoleKind.Kind+"/")
	for _, keeper := range []string{under, resource, parent} {
		if keeper != "" && !slices.Contains(data.keepers, keeper) {
			data.keepers = append(data.keepers, keeper)
		}
	}
	found[key] = data
}
