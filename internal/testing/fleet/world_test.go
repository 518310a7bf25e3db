package fleet

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/pgsteady/pgsteady/testenv"
)

const (
	clustersPerNamespace = 10
	patience             = 20 * time.Minute
)

// world is a control plane for one operator.
type world struct {
	*testenv.ControlPlane

	b      *testing.B
	client client.Client
	cache  cache.Cache
}

func newWorld(b *testing.B, crds []string, manifests ...string) *world {
	b.Helper()
	plane, err := testenv.StartControlPlane(b.Context(), testenv.ControlPlaneOptions{CRDPaths: crds})
	require.NoError(b, err)
	b.Cleanup(plane.Stop)
	plane.Config.QPS, plane.Config.WarningHandler = -1, rest.NoWarnings{}
	w := &world{ControlPlane: plane, b: b}
	for _, path := range manifests {
		w.kubectl("apply", "--server-side", "--filename", path)
	}
	w.client, err = client.New(plane.Config, client.Options{})
	require.NoError(b, err)
	w.cache, err = cache.New(plane.Config, cache.Options{DefaultTransform: cache.TransformStripManagedFields()})
	require.NoError(b, err)
	var running sync.WaitGroup
	running.Go(func() { _ = w.cache.Start(b.Context()) })
	b.Cleanup(running.Wait)
	w.cache.WaitForCacheSync(b.Context())
	return w
}

func (w *world) kubectl(args ...string) {
	_, err := w.Kubectl(w.b.Context(), "", args...)
	require.NoError(w.b, err)
}

func nameOf(cluster int) client.ObjectKey {
	return client.ObjectKey{Namespace: fmt.Sprintf("team-%d", cluster/clustersPerNamespace), Name: fmt.Sprintf("db%d", cluster)}
}

// each does something for the numbers from first on, a few at a time, as a GitOps tool would.
func (w *world) each(first, count int, do func(ctx context.Context, number int) error) {
	w.b.Helper()
	group, ctx := errgroup.WithContext(w.b.Context())
	group.SetLimit(4)
	for number := range count {
		group.Go(func() error { return do(ctx, first+number) })
	}
	require.NoError(w.b, group.Wait())
}

func (w *world) makeNamespaces(clusters int) {
	w.each(0, clusters/clustersPerNamespace+1, func(ctx context.Context, number int) error {
		return w.client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: nameOf(number * clustersPerNamespace).Namespace}})
	})
}

func (w *world) create(manifest string, first, count int) {
	w.each(first, count, func(ctx context.Context, number int) error {
		resource := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(manifest), resource); err != nil {
			return err
		}
		resource.SetNamespace(nameOf(number).Namespace)
		resource.SetName(nameOf(number).Name)
		return w.client.Create(ctx, resource)
	})
}

// follow calls a function with each state of each object of a kind.
func follow[T client.Object](w *world, kind T, see func(T)) {
	informer, err := w.cache.GetInformer(w.b.Context(), kind)
	require.NoError(w.b, err)
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { see(object.(T)) },
		UpdateFunc: func(_, object any) { see(object.(T)) },
	})
	require.NoError(w.b, err)
}

func blank(kind schema.GroupVersionKind) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	return object
}

func (w *world) list(kind schema.GroupVersionKind) []unstructured.Unstructured {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind)
	require.NoError(w.b, w.cache.List(w.b.Context(), list, client.UnsafeDisableDeepCopy))
	return list.Items
}

// awaitCount waits until so many resources are as wanted.
func (w *world) awaitCount(kind schema.GroupVersionKind, count int, wanted func(*unstructured.Unstructured) bool) {
	w.b.Helper()
	w.await(fmt.Sprintf("%d of the kind %s", count, kind.Kind), func() bool {
		return len(slices.DeleteFunc(w.list(kind), func(resource unstructured.Unstructured) bool { return !wanted(&resource) })) >= count
	})
}

func (w *world) await(what string, holds func() bool) {
	w.b.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(200 * time.Millisecond) {
		require.True(w.b, time.Now().Before(deadline), "waiting for "+what)
	}
}

// requests are those of one user since a moment, apart from watches, lists of all namespaces, the lease and discovery.
func (w *world) requests(user string, since time.Time) []testenv.Request {
	requests, err := w.RequestsWhere(func(r testenv.Request) bool {
		isUpkeep := r.Verb == "watch" || r.Verb == "list" && r.Namespace == "" || r.Resource == "leases" || r.Resource == ""
		return r.User == user && !r.Time.Before(since) && !isUpkeep
	})
	require.NoError(w.b, err)
	return requests
}

// cost is what an operator took for some work.
type cost struct {
	cpu, time time.Duration
	// objects is how many a cluster has, in the cost of creating one.
	objects int
}

func costOf(operator *process, work func()) cost {
	cpu, started := operator.cpu(), time.Now()
	work()
	return cost{cpu: operator.cpu() - cpu, time: time.Since(started)}
}

func (c cost) per(count int) cost {
	return cost{cpu: c.cpu / time.Duration(count), time: c.time / time.Duration(count)}
}

// storageCPU is the time that the API server and etcd have taken so far.
func (w *world) storageCPU() (total time.Duration) {
	commands, err := filepath.Glob("/proc/[0-9]*/cmdline")
	require.NoError(w.b, err)
	var found int
	for _, path := range commands {
		command, _ := os.ReadFile(path) // It may have ended.
		program, _, _ := strings.Cut(string(command), "\x00")
		if name := filepath.Base(program); (name == "kube-apiserver" || name == "etcd") && strings.Contains(string(command), filepath.Dir(w.Kubeconfig)) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			total, found = total+(&process{b: w.b, pid: pid}).cpu(), found+1
		}
	}
	require.Equal(w.b, 2, found, "the processes of the API server and etcd")
	return total
}
