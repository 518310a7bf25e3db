// Package engine makes the objects of a resource equal to a desired set. It applies what differs,
// prunes the rest, deletes data only when told to, and reports in the resource's status.
// It knows neither PostgreSQL nor CUE.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/telemetry"
)

// Options describe one kind of resource.
type Options struct {
	// Kind is the kind of the resources.
	Kind schema.GroupVersionKind
	// Children are the kinds that are watched from the start. Others join when they are first desired.
	Children []schema.GroupVersionKind
	// Reconcile runs one pass, and says how the resource stands.
	Reconcile func(context.Context, *Pass) (Verdict, error)
	// OwnersOfOwners has, for a kind that owns resources, the kinds that own it in turn. Spared asks about those too.
	OwnersOfOwners map[schema.GroupKind][]schema.GroupKind
	// FinalizeWhenPruned selects the children that get the finalizer just before they are pruned. Their own
	// reconciler can then tell that from the deletion of the whole resource, which waits for nobody.
	FinalizeWhenPruned func(child *unstructured.Unstructured) bool
	// Timeout ends the context of a pass. The default is a minute.
	Timeout time.Duration
	// Workers is how many passes can run at once. The default is 16.
	Workers int
	// Report makes this a foreign kind, whose status is another program's design. The engine stores
	// nothing of its own there, and Report says with SetStatus what the verdict means in that design.
	Report func(context.Context, *Pass, Verdict) error
}

const (
	workers        = 16
	passTimeout    = time.Minute
	reportTimeout  = 30 * time.Second
	longestBackoff = 30 * time.Second
)

// errStale ends a pass that saw an outdated cache. Another follows, and nothing is reported.
var errStale = errors.New("the cache is behind the API server")

// ErrPostponed ends a pass with no report. Whoever returns it must see to the next one.
var ErrPostponed = errors.New("postponed")

type engine struct {
	Options

	cache      cache.Cache
	client     client.Client
	live       client.Reader
	recorder   *recorder
	controller controller.Controller
	telemetry  *telemetry.Recorder
	// cacheDelays grow while a resource's passes stay stale, so that a stuck cache floods nobody.
	cacheDelays workqueue.TypedRateLimiter[reconcile.Request]

	// stalls has the last verdict that was told of each foreign resource.
	stalls *lru.Cache

	watchesMutex sync.Mutex
	watches      map[schema.GroupVersionKind]watched
}

// Register runs a pass whenever a resource or one of its objects changes. The manager's cache should
// come from CacheOptions. The returned controller takes further watches.
func Register(ctx context.Context, mgr manager.Manager, options Options) (controller.Controller, error) {
	options.Timeout = cmp.Or(options.Timeout, passTimeout)
	e := &engine{
		Options:  options,
		cache:    mgr.GetCache(),
		client:   client.WithFieldOwner(mgr.GetClient(), FieldManager),
		live:     mgr.GetAPIReader(),
		recorder: newRecorder(log.IntoContext(ctx, mgr.GetLogger()), mgr.GetClient()),
		watches:  map[schema.GroupVersionKind]watched{},

		stalls:      lru.New(rememberedStalls),
		telemetry:   telemetry.FromContext(ctx),
		cacheDelays: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](50*time.Millisecond, 2*time.Second),
	}
	e.telemetry.Expect(ctx, e.kindName())
	var err error
	e.controller, err = controller.New(strings.ToLower(e.kindName()), mgr, controller.Options{
		Reconciler:              e,
		Logger:                  telemetry.NamingTraces(mgr.GetLogger()),
		MaxConcurrentReconciles: cmp.Or(options.Workers, workers),
		ReconciliationTimeout:   options.Timeout + reportTimeout,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](200*time.Millisecond, longestBackoff),
	})
	if err != nil {
		return nil, fmt.Errorf("creating the controller of %s: %w", options.Kind.Kind, err)
	}
	resources, err := e.cache.GetInformer(ctx, kube.Blank(options.Kind))
	if err != nil {
		return nil, fmt.Errorf("watching %s: %w", options.Kind.Kind, err)
	}
	if err := e.controller.Watch(&source.Informer{Informer: resources, Handler: &resourceHandler{}}); err != nil {
		return nil, fmt.Errorf("watching %s: %w", options.Kind.Kind, err)
	}
	for _, kind := range options.Children {
		if _, err := e.watch(ctx, kind); err != nil {
			return nil, err
		}
	}
	return e.controller, nil
}

// Reconcile runs one pass, and chooses the time of the next.
func (e *engine) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	recheck, err := e.tracedPass(ctx, request)
	if errors.Is(err, errStale) {
		return reconcile.Result{RequeueAfter: e.cacheDelays.When(request)}, nil
	}
	e.cacheDelays.Forget(request)
	if err != nil && !errors.Is(ctx.Err(), context.Canceled) { // Being stopped is no failure.
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: recheck}, nil
}

// tracedPass reads resources as unstructured: one that no longer decodes must not break the watch
// of all, and must still be deletable.
func (e *engine) tracedPass(ctx context.Context, request reconcile.Request) (recheck time.Duration, err error) {
	resource := kube.Blank(e.Kind)
	if err := e.cache.Get(ctx, request.NamespacedName, resource); err != nil {
		return 0, client.IgnoreNotFound(err)
	}
	ctx, end := e.telemetry.StartPass(ctx, e.kindName(), request.NamespacedName)
	verdict, err := e.runAndReport(ctx, e.begin(resource))
	end(endingOf(verdict, err))
	if errors.Is(err, ErrPostponed) {
		return 0, nil
	}
	return verdict.Recheck, telemetry.Traced(ctx, err)
}

func (e *engine) runAndReport(ctx context.Context, pass *Pass) (Verdict, error) {
	verdict, err := e.run(ctx, pass)
	if isDeferral(err) {
		return Verdict{}, cmp.Or(pass.saveInventory(ctx), err)
	}
	if err != nil {
		verdict, err = judge(err)
	}
	return verdict, errors.Join(err, pass.report(ctx, verdict))
}

// run turns a hang or a panic into an error, which leaves time and means to report it.
func (e *engine) run(ctx context.Context, pass *Pass) (verdict Verdict, err error) {
	ctx, cancel := context.WithTimeout(ctx, e.Timeout)
	defer cancel()
	defer func() {
		if cause := recover(); cause != nil {
			// The cause could hold anything, so it stays out of the status.
			log.FromContext(ctx).Error(errPanic, "Panic", "cause", fmt.Sprint(cause), "stack", string(debug.Stack()))
			err = errPanic
		}
	}()
	return e.Options.Reconcile(ctx, pass)
}
