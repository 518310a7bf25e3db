package member

import (
	"context"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
)

const glance = 100 * time.Millisecond

// view follows one object through a watch, so that looking at it costs no request.
type view[T any] struct{ last atomic.Pointer[T] }

func follow[T any, P interface {
	*T
	runtime.Object
}](ctx context.Context, core cache.Getter, resource, namespace, name string) *view[T] {
	v := &view[T]{}
	v.last.Store(new(T))
	store := func(object any) { v.last.Store(object.(P)) }
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(core, resource, namespace, fields.OneTermEqualSelector("metadata.name", name)),
		ObjectType:    P(new(T)),
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: store, UpdateFunc: func(_, object any) { store(object) }},
	})
	go informer.RunWithContext(ctx)
	return v
}

// get returns the object as it was last seen, or an empty one. It must not be changed.
func (v *view[T]) get() *T { return v.last.Load() }

// await waits until the object is as wanted. Once the context has ended it returns false, whatever the
// object is like, or a loop around it would spin.
func (v *view[T]) await(ctx context.Context, wanted func(*T) bool) bool {
	err := wait.PollUntilContextCancel(ctx, glance, true, func(context.Context) (bool, error) { return wanted(v.get()), nil })
	return err == nil && ctx.Err() == nil
}

// awaitAtMost is await with a limit.
func (v *view[T]) awaitAtMost(ctx context.Context, limit time.Duration, wanted func(*T) bool) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	v.await(ctx, wanted)
}
