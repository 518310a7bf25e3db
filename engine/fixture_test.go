package engine_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
	"sigs.k8s.io/yaml"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/operator"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

func TestMain(m *testing.M) { kubetest.Main(m, "testdata/crds.yaml") }

var (
	gadgetKind = schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Gadget"}
	secretKind = corev1.SchemeGroupVersion.WithKind("Secret")
	children   = []schema.GroupVersionKind{
		secretKind, corev1.SchemeGroupVersion.WithKind("ConfigMap"), corev1.SchemeGroupVersion.WithKind("Service"),
		appsv1.SchemeGroupVersion.WithKind("StatefulSet"),
	}
)

// gadget is the name of the resource in tests that need only one.
const gadget = "lamp"

type workQueue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// bench runs the engine on Gadgets, in a namespace of its own.
type bench struct {
	*kubetest.Space

	operator *kubetest.Operator
	faults   *kubetest.Faults
	// options count from the next start.
	options engine.Options

	cache  atomic.Pointer[cache.Cache]
	queue  atomic.Pointer[workQueue]
	passes atomic.Int64
	synced atomic.Bool
	pokes  sync.Map // Those that a pass has seen, unless it was stale.
}

func newBench(t *testing.T) *bench {
	t.Helper()
	b := &bench{Space: kubetest.NewSpace(t, kubetest.ControlPlane(t))}
	b.Grant(gadgetKind.Group, "*")
	b.options = engine.Options{Kind: gadgetKind, Children: children, Reconcile: applySpec}
	b.operator = b.NewOperator()
	b.operator.Run, b.faults = b.run, &b.operator.Faults
	return b
}

// startWith returns a running bench whose gadget has these objects.
func startWith(t *testing.T, objects ...string) *bench {
	t.Helper()
	b := newBench(t)
	b.operator.Start()
	b.want(objects...)
	b.await("Applied")
	b.poke()
	return b
}

func (b *bench) run(ctx context.Context, server *rest.Config, _ operator.Options) error {
	caching := engine.CacheOptions(gadgetKind)
	caching.DefaultNamespaces = map[string]cache.Config{b.Name: {}}
	mgr, err := manager.New(server, manager.Options{
		Cache: caching, Logger: log.FromContext(ctx),
		Controller: config.Controller{SkipNameValidation: new(true)}, Metrics: metricsserver.Options{BindAddress: "0"},
	})
	if err != nil {
		return err
	}
	b.cache.Store(new(mgr.GetCache()))
	options := b.options
	runPass := options.Reconcile
	options.Reconcile = func(ctx context.Context, pass *engine.Pass) (engine.Verdict, error) {
		verdict, err := runPass(ctx, pass)
		b.passes.Add(1)
		if !errors.Is(err, engine.ErrStale) {
			b.pokes.Store(pass.Resource.GetAnnotations()["poke"], true)
		}
		return verdict, err
	}
	gadgets, err := engine.Register(ctx, mgr, options)
	if err != nil {
		return err
	}
	err = gadgets.Watch(source.Func(func(_ context.Context, queue workQueue) error {
		b.queue.Store(&queue)
		return nil
	}))
	if err != nil {
		return err
	}
	// The manager starts this when its cache is filled.
	err = mgr.Add(manager.RunnableFunc(func(context.Context) error {
		b.synced.Store(true)
		return nil
	}))
	if err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func applySpec(ctx context.Context, pass *engine.Pass) (engine.Verdict, error) {
	if pass.Deleting() {
		return engine.Verdict{}, nil
	}
	listed, _, err := unstructured.NestedStringSlice(pass.Resource.Object, "spec", "objects")
	if err != nil {
		return engine.Verdict{}, err
	}
	return apply(ctx, pass, listed...)
}

func apply(ctx context.Context, pass *engine.Pass, manifests ...string) (engine.Verdict, error) {
	var objects []*unstructured.Unstructured
	for _, manifest := range manifests {
		objects = append(objects, parse(manifest))
	}
	return engine.Ready("Applied", "all objects are in place"), pass.Apply(ctx, objects)
}

func parse(manifest string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(manifest), object); err != nil {
		panic(fmt.Errorf("%s: %w", manifest, err))
	}
	return object
}

func named(name string) *unstructured.Unstructured {
	return parse("{apiVersion: example.com/v1, kind: Gadget, metadata: {name: " + name + "}}")
}

func (b *bench) want(objects ...string) { b.T.Helper(); b.wantFor(gadget, objects...) }

func (b *bench) wantFor(name string, objects ...string) {
	b.T.Helper()
	resource := named(name)
	resource.SetNamespace(b.Name)
	require.NoError(b.T, unstructured.SetNestedStringSlice(resource.Object, objects, "spec", "objects"))
	require.NoError(b.T, b.Client.Apply(b.T.Context(), client.ApplyConfigurationFromUnstructured(resource), client.FieldOwner("test")))
}

// read returns the live object that a manifest names, or nil.
func (b *bench) read(manifest string) *unstructured.Unstructured {
	b.T.Helper()
	object := parse(manifest)
	err := b.Client.Get(b.T.Context(), client.ObjectKeyFromObject(object), object)
	if apierrors.IsNotFound(err) {
		return nil
	}
	require.NoError(b.T, err)
	return object
}

func (b *bench) awaitGone(manifest string) {
	b.T.Helper()
	b.Await(manifest+" to go", func() error {
		if b.read(manifest) != nil {
			return errors.New("it is still there")
		}
		return nil
	})
}

func (b *bench) progress(name string) (progress v1.Progress, generation int64) {
	b.T.Helper()
	resource := named(name)
	require.NoError(b.T, b.Client.Get(b.T.Context(), client.ObjectKeyFromObject(resource), resource))
	status, _ := resource.Object["status"].(map[string]any)
	require.NoError(b.T, runtime.DefaultUnstructuredConverter.FromUnstructured(status, &progress))
	return progress, resource.GetGeneration()
}

func (b *bench) await(reason string) metav1.Condition {
	b.T.Helper()
	return b.awaitFor(gadget, reason)
}

// awaitFor waits for a verdict on the current spec, and returns the one condition that is true.
func (b *bench) awaitFor(name, reason string) metav1.Condition {
	b.T.Helper()
	var conditions []metav1.Condition
	b.Await(name+" to have the reason "+reason, func() error {
		progress, generation := b.progress(name)
		conditions = progress.Conditions
		if ready := meta.FindStatusCondition(conditions, v1.ConditionReady); ready == nil || ready.Reason != reason || progress.ObservedGeneration != generation {
			return fmt.Errorf("it has %+v", conditions)
		}
		return nil
	})
	conditions = slices.DeleteFunc(conditions, func(c metav1.Condition) bool { return c.Status != metav1.ConditionTrue })
	require.Len(b.T, conditions, 1)
	return conditions[0]
}

// poke returns when passes that began after the call have come to a verdict.
func (b *bench) poke() {
	b.T.Helper()
	// The second pass begins when the first has also written its status.
	for range 2 {
		poke := rand.Text()
		patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata": {"annotations": {"poke": %q}}}`, poke))
		require.NoError(b.T, b.Client.Patch(b.T.Context(), named(gadget), patch))
		b.Await("a pass", func() error {
			if _, seen := b.pokes.Load(poke); !seen {
				return errors.New("none has seen the poke")
			}
			return nil
		})
	}
}

// awaitCached waits until the engine's cache shows an object as wanted, or as nil.
func (b *bench) awaitCached(object *unstructured.Unstructured, wanted func(*unstructured.Unstructured) bool) {
	b.T.Helper()
	b.Await("the cache", func() error {
		cached := object.DeepCopy()
		err := (*b.cache.Load()).Get(b.T.Context(), client.ObjectKey{Namespace: b.Name, Name: object.GetName()}, cached)
		if apierrors.IsNotFound(err) {
			cached, err = nil, nil
		}
		if err == nil && !wanted(cached) {
			return fmt.Errorf("it has %v", cached)
		}
		return err
	})
}

// awaitQueued waits until so many resources wait for a worker. The cache shows a change before the queue has it.
func (b *bench) awaitQueued(wanted int) {
	b.T.Helper()
	b.Await("the queue", func() error {
		if queued := (*b.queue.Load()).Len(); queued != wanted {
			return fmt.Errorf("it has %d resources, not %d", queued, wanted)
		}
		return nil
	})
}

// writes leaves out Events, which are sent late.
func (b *bench) writes(since time.Time) []string {
	b.T.Helper()
	return slices.DeleteFunc(b.Writes(since), func(write string) bool { return strings.Contains(write, " events") })
}

func (b *bench) awaitThere(manifest string) {
	b.T.Helper()
	b.Await(manifest+" to exist", func() error {
		if b.read(manifest) == nil {
			return errors.New("it does not")
		}
		return nil
	})
}

// awaitPasses waits for passes that nothing but the engine's own retries brings.
func (b *bench) awaitPasses(more int64) {
	b.T.Helper()
	wanted := b.passes.Load() + more
	b.Await("more passes", func() error {
		if ran := b.passes.Load(); ran < wanted {
			return fmt.Errorf("%d of %d ran", ran, wanted)
		}
		return nil
	})
}

// awaitCaches waits for the first lists, so that a watch that is stalled now leaves a cache stale.
func (b *bench) awaitCaches() {
	b.T.Helper()
	b.Await("the cache", func() error {
		if !b.synced.Load() {
			return errors.New("it is being filled")
		}
		return nil
	})
}
