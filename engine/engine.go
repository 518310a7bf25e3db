// Package engine makes the objects of a resource equal to a desired set. It applies what differs,
// prunes the rest, deletes data only when told to, and reports in the resource's status.
// It knows neither PostgreSQL nor CUE.
package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// Options describe one kind of resource.
type Options struct {
	// Kind is the kind of the resources.
	Kind schema.GroupVersionKind
	// Children are the kinds that are watched from the start. Others join when they are first desired.
	Children []schema.GroupVersionKind
	// Reconcile runs one pass, and says how the resource stands.
	Reconcile func(context.Context, *Pass) (Verdict, error)
}

const (
	workers     = 16
	passTimeout = time.Minute
	cacheDelay  = 100 * time.Millisecond
)

// errStale ends a pass that saw an outdated cache. Another follows, and nothing is reported.
var errStale = errors.New("the cache is behind the API server")

type engine struct {
	Options

	cache      cache.Cache
	client     client.Client
	live       client.Reader
	recorder   events.EventRecorder
	controller controller.Controller

	watchesMutex sync.Mutex
	watches      map[schema.GroupVersionKind]cache.Informer
}

// Register runs a pass whenever a resource or one of its objects changes. The manager's cache should
// come from CacheOptions. The returned controller takes further watches.
func Register(ctx context.Context, mgr manager.Manager, options Options) (controller.Controller, error) {
	e := &engine{
		Options:  options,
		cache:    mgr.GetCache(),
		client:   client.WithFieldOwner(mgr.GetClient(), FieldManager),
		live:     mgr.GetAPIReader(),
		recorder: mgr.GetEventRecorder(FieldManager),
		watches:  map[schema.GroupVersionKind]cache.Informer{},
	}
	var err error
	e.controller, err = controller.New(strings.ToLower(options.Kind.Kind), mgr, controller.Options{
		Reconciler:              e,
		MaxConcurrentReconciles: workers,
		ReconciliationTimeout:   passTimeout,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](200*time.Millisecond, 30*time.Second),
	})
	if err != nil {
		return nil, fmt.Errorf("creating the controller of %s: %w", options.Kind.Kind, err)
	}
	resources, err := e.cache.GetInformer(ctx, blank(options.Kind))
	if err != nil {
		return nil, fmt.Errorf("watching %s: %w", options.Kind.Kind, err)
	}
	if err := e.controller.Watch(&source.Informer{Informer: resources, Handler: &handler.EnqueueRequestForObject{}}); err != nil {
		return nil, fmt.Errorf("watching %s: %w", options.Kind.Kind, err)
	}
	for _, kind := range options.Children {
		if _, err := e.watch(ctx, kind); err != nil {
			return nil, err
		}
	}
	return e.controller, nil
}

// Reconcile reads resources as unstructured: one that no longer decodes must not break the watch of
// all, and must still be deletable.
func (e *engine) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	resource := blank(e.Kind)
	if err := e.cache.Get(ctx, request.NamespacedName, resource); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	pass := e.begin(resource)
	verdict, err := e.Options.Reconcile(ctx, pass)
	if errors.Is(err, errStale) {
		return reconcile.Result{RequeueAfter: cacheDelay}, ignoreStale(pass.saveInventory(ctx))
	}
	if err != nil {
		verdict, err = judge(err)
	}
	switch reportErr := pass.report(ctx, verdict); {
	case errors.Is(reportErr, errStale):
		return reconcile.Result{RequeueAfter: cacheDelay}, nil
	case err != nil || reportErr != nil:
		return reconcile.Result{}, errors.Join(err, reportErr)
	}
	return reconcile.Result{RequeueAfter: verdict.Recheck}, nil
}

func ignoreStale(err error) error {
	if errors.Is(err, errStale) {
		return nil
	}
	return err
}

func blank(kind schema.GroupVersionKind) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	return object
}

func blankList(kind schema.GroupVersionKind) *unstructured.UnstructuredList {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	return list
}
