package sql

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// waiter is a resource that waits for the limiter.
type waiter struct {
	kind string
	name client.ObjectKey
}

func waiterFor(resource *unstructured.Unstructured) waiter {
	return waiter{resource.GetKind(), client.ObjectKeyFromObject(resource)}
}

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// waker starts a pass over a resource of any kind.
type waker struct {
	mutex  sync.Mutex
	queues map[string]queue
}

// source learns the queue of a kind's controller, which starts it before its first pass.
func (w *waker) source(kind string) source.Source {
	return source.Func(func(_ context.Context, requests queue) error {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		if w.queues == nil {
			w.queues = map[string]queue{}
		}
		w.queues[kind] = requests
		return nil
	})
}

func (w *waker) wake(resource waiter) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.queues[resource.kind].Add(reconcile.Request{NamespacedName: resource.name})
}
