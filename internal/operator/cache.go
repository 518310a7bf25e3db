package operator

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/patroni"
)

func cacheOptions(options Options, kinds []schema.GroupVersionKind) cache.Options {
	whole := append([]schema.GroupVersionKind{kube.NamespaceKind, kube.NodeKind, kube.StorageClassKind}, kinds...)
	for _, predecessor := range options.Serve {
		whole = append(whole, predecessor.Kinds()...)
	}
	caching := engine.CacheOptions(whole...)
	caching.SyncPeriod, caching.DefaultTransform = new(cmp.Or(options.Resync, DefaultResync)), trim
	cluster.CachePodMonitorDefinition(caching)
	if len(options.Namespaces) > 0 {
		caching.DefaultNamespaces = map[string]cache.Config{}
		for _, namespace := range options.Namespaces {
			caching.DefaultNamespaces[namespace] = cache.Config{}
		}
	}
	return caching
}

// trim drops what changes often and that no pass reads, so that its changes start none.
func trim(received any) (any, error) {
	object, isUnstructured := received.(*unstructured.Unstructured)
	switch {
	case !isUnstructured:
		return received, nil
	case object.GroupVersionKind() == kube.NodeKind:
		return cluster.TrimNode(object), nil
	}
	return object, patroni.DropHeartbeat(object)
}

// interruptibleCache stops waiting for its first lists when the operator is told to stop. The
// manager would wait on, for ever if one of them is forbidden.
type interruptibleCache struct {
	cache.Cache

	stopping context.Context
}

func newCache(stopping context.Context) cache.NewCacheFunc {
	return func(server *rest.Config, options cache.Options) (cache.Cache, error) {
		informers, err := cache.New(server, options)
		return interruptibleCache{informers, stopping}, err
	}
}

func (c interruptibleCache) WaitForCacheSync(ctx context.Context) bool {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.stopping, cancel)()
	return c.Cache.WaitForCacheSync(ctx) || c.stopping.Err() != nil
}
