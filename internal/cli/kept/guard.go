package kept

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/credentials"
)

// guard finds whoever still needs some data. A failed read is never taken for nobody.
type guard struct {
	reader client.Reader
	served func() ([]*metav1.APIResourceList, error)
}

func (s Store) newGuard() guard {
	return guard{s.Client, sync.OnceValues(s.Discovery.ServerPreferredNamespacedResources)}
}

func (g guard) check(ctx context.Context, data Data) error {
	user, err := g.user(ctx, data)
	if user != "" {
		return fmt.Errorf("the data of %s stays, because %s", data.Resource, user)
	}
	return err
}

// user says who needs the data, or returns "".
func (g guard) user(ctx context.Context, data Data) (string, error) {
	keepers := []string{data.Resource}
	for _, object := range data.Objects {
		keepers = append(keepers, object.keepers...)
	}
	slices.Sort(keepers)
	for _, keeper := range slices.Compact(keepers) {
		if alive, err := g.exists(ctx, data.Namespace, keeper); err != nil {
			return "", err
		} else if alive {
			return keeper + " exists", nil
		}
	}
	var sets appsv1.StatefulSetList
	if err := g.reader.List(ctx, &sets, client.InNamespace(data.Namespace)); err != nil {
		return "", fmt.Errorf("listing StatefulSet: %w", err)
	}
	for _, set := range sets.Items {
		if isMadeFor(data, set.Labels) {
			return "StatefulSet " + set.Name + " is still there", nil
		}
	}
	var pods corev1.PodList
	if err := g.reader.List(ctx, &pods, client.InNamespace(data.Namespace)); err != nil {
		return "", fmt.Errorf("listing Pod: %w", err)
	}
	for _, pod := range pods.Items {
		hasEnded := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
		// Kubernetes holds a claim back even for a pod that has ended.
		holds := func(object Object) bool { return (!hasEnded || object.Kind == claimKind) && usedBy(pod.Spec)(object) }
		if !hasEnded && isMadeFor(data, pod.Labels) || slices.ContainsFunc(data.Objects, holds) {
			return "Pod " + pod.Name + " uses it", nil
		}
	}
	return "", nil
}

// exists takes "Kind/name", or "Kind.group/name" for a kind that is not ours.
func (g guard) exists(ctx context.Context, namespace, record string) (bool, error) {
	kindName, name, _ := strings.Cut(record, "/")
	kind := schema.ParseGroupKind(kindName)
	kind.Group = cmp.Or(kind.Group, v1.GroupVersion.Group)
	version, err := g.versionOf(kind)
	if version != "" {
		resource := &metav1.PartialObjectMetadata{}
		resource.SetGroupVersionKind(kind.WithVersion(version))
		if err = g.reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, resource); err == nil {
			return true, nil
		}
		err = client.IgnoreNotFound(err)
	}
	if err != nil {
		return false, fmt.Errorf("looking for %s: %w", record, err)
	}
	return false, nil
}

// versionOf is empty for a kind whose CRD has been removed, and its resources with it.
func (g guard) versionOf(kind schema.GroupKind) (string, error) {
	lists, err := g.served()
	for _, list := range lists {
		version, _ := schema.ParseGroupVersion(list.GroupVersion)
		if version.Group == kind.Group && slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Kind == kind.Kind }) {
			return version.Version, nil
		}
	}
	// Many clusters have some API that is down. That matters only if it is this one.
	failed, isPartial := discovery.GroupDiscoveryFailedErrorGroups(err)
	for version, err := range failed {
		if version.Group == kind.Group {
			return "", err
		}
	}
	if isPartial {
		return "", nil
	}
	return "", err
}

func isMadeFor(data Data, labels map[string]string) bool {
	return data.Resource == v1.PostgresKind.Kind+"/"+labels[cluster.Label]
}

// usedBy also covers a pod that is not ours, such as one in which a person rescues a volume.
func usedBy(pod corev1.PodSpec) func(Object) bool {
	var claims []string
	for _, volume := range pod.Volumes {
		if volume.PersistentVolumeClaim != nil {
			claims = append(claims, volume.PersistentVolumeClaim.ClaimName)
		}
	}
	secrets := credentials.SecretsOf(pod)
	return func(object Object) bool {
		return object.Kind == claimKind && slices.Contains(claims, object.Name) || object.Kind == secretKind && slices.Contains(secrets, object.Name)
	}
}
