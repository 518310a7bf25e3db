// Package secrets follows users' Secrets. It knows the version of every Secret, but holds the
// content only of those that were asked for.
package secrets

import (
	"context"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/pgsteady/pgsteady/internal/kube"
)

// Reader reads a Secret from the API server only when it has changed.
type Reader struct {
	// Informer tells of changes. Its objects have a name, a uid and a version.
	Informer cache.Informer

	versions   cache.Cache
	live       client.Reader
	namespaces []string

	contents sync.Map // of *corev1.Secret, by name
}

// Follow watches the Secrets of some namespaces, or of all if none is given.
func Follow(ctx context.Context, mgr manager.Manager, namespaces []string) (*Reader, error) {
	options := cache.Options{HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), DefaultTransform: versionOnly}
	for _, namespace := range namespaces {
		if options.DefaultNamespaces == nil {
			options.DefaultNamespaces = map[string]cache.Config{}
		}
		options.DefaultNamespaces[namespace] = cache.Config{}
	}
	r := &Reader{live: mgr.GetAPIReader(), namespaces: namespaces}
	var err error
	if r.versions, err = cache.New(mgr.GetConfig(), options); err == nil {
		r.Informer, err = r.versions.GetInformer(ctx, blank())
	}
	if err == nil {
		_, err = r.Informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{DeleteFunc: r.forget})
	}
	if err == nil {
		err = mgr.Add(background{r.versions})
	}
	if err != nil {
		return nil, fmt.Errorf("watching Secrets: %w", err)
	}
	return r, nil
}

// Unwatched returns a Reader that asks each time, and has no Informer.
func Unwatched(live client.Reader) *Reader { return &Reader{live: live} }

// Get returns a Secret, which must not be changed. Outside the watched namespaces it asks each time.
func (r *Reader) Get(ctx context.Context, name client.ObjectKey) (*corev1.Secret, error) {
	watched := r.versions != nil && (len(r.namespaces) == 0 || slices.Contains(r.namespaces, name.Namespace))
	if watched {
		r.versions.WaitForCacheSync(ctx)
		current := blank()
		if err := r.versions.Get(ctx, name, current); err != nil {
			return nil, fmt.Errorf("reading Secret %s: %w", name, err)
		}
		remembered, _ := r.contents.Load(name)
		if known, ok := remembered.(*corev1.Secret); ok && known.UID == current.UID && known.ResourceVersion == current.ResourceVersion {
			return known, nil
		}
	}
	secret := &corev1.Secret{}
	if err := r.live.Get(ctx, name, secret); err != nil {
		return nil, fmt.Errorf("reading Secret %s: %w", name, err)
	}
	if watched {
		r.contents.Store(name, secret)
	}
	return secret, nil
}

func (r *Reader) forget(deleted any) {
	if name, err := toolscache.DeletionHandlingObjectToName(deleted); err == nil {
		r.contents.Delete(name.AsNamespacedName())
	}
}

func blank() *metav1.PartialObjectMetadata {
	secret := &metav1.PartialObjectMetadata{}
	secret.SetGroupVersionKind(kube.SecretKind)
	return secret
}

// versionOnly drops annotations too: kubectl keeps a copy of the whole Secret in one.
func versionOnly(object any) (any, error) {
	if secret, ok := object.(*metav1.PartialObjectMetadata); ok {
		secret.ObjectMeta = metav1.ObjectMeta{Namespace: secret.Namespace, Name: secret.Name, UID: secret.UID, ResourceVersion: secret.ResourceVersion}
	}
	return object, nil
}

// background runs a cache before the operator leads, so that it is ready when that happens.
type background struct{ cache.Cache }

func (background) NeedLeaderElection() bool { return false }
