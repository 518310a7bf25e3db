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

// waker starts a pass over a resource of any kind. It holds the queue of each kind's controller.
type waker struct{ queues sync.Map }

// source learns the queue of a kind's controller, which starts it before its first pass.
func (w *waker) source(kind string) source.Source {
	return source.Func(func(_ context.Context, requests queue) error {
		w.queues.Store(kind, requests)
		return nil
	})
}

func (w *waker) wake(resource waiter) {
	requests, _ := w.queues.Load(resource.kind)
	requests.(queue).Add(reconcile.Request{NamespacedName: resource.name})
}
