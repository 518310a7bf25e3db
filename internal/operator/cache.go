package operator

import (
	"context"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
)

// interruptibleCache stops waiting for its first lists when the operator is told to stop. The
// manager would wait on, for ever if one of them is forbidden.
type interruptibleCache struct {
	cache.Cache

	stopping context.Context
}

func interruptibleBy(stopping context.Context) cache.NewCacheFunc {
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
