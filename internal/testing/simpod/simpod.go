// Package simpod simulates the pods of clusters on a control plane that has no nodes. It plays the
// volume provisioner, the kubelets, Patroni and the agents, and says what they would say to the operator.
//
// It shares no code with the simulation that plan uses, so that the tests of plan can compare the two.
package simpod

import (
	"context"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const clusterLabel = "pgsteady.io/cluster"

// Options configure Start.
type Options struct {
	// Namespaces are those whose pods are played, or none for all.
	Namespaces []string
	// SkipSettling dates each change of Patroni's configuration back, once the members have read it.
	// That spares the operator's wait of six seconds.
	SkipSettling bool
	// MissingImage cannot be pulled. A member that has it is dated back, as if that had lasted a minute.
	MissingImage string
}

// Pods are the pods of all clusters.
type Pods struct {
	options Options
	client  client.Client
	// memories has a *memory for each cluster.
	memories sync.Map
}

// New returns pods that act only when Reconcile is called.
func New(api client.Client, options Options) *Pods {
	return &Pods{options: options, client: client.WithFieldOwner(api, "simpod")}
}

// Start plays the members until the test ends.
func Start(t testing.TB, server *rest.Config, options Options) *Pods {
	t.Helper()
	ofClusters, err := labels.Parse(clusterLabel)
	require.NoError(t, err)
	caching := cache.Options{DefaultLabelSelector: ofClusters, DefaultNamespaces: map[string]cache.Config{}}
	for _, namespace := range options.Namespaces {
		caching.DefaultNamespaces[namespace] = cache.Config{}
	}
	mgr, err := manager.New(server, manager.Options{Cache: caching, Logger: logr.Discard(), Metrics: metricsserver.Options{BindAddress: "0"}})
	require.NoError(t, err)
	m := New(mgr.GetClient(), options)
	player := builder.ControllerManagedBy(mgr).Named("simpod").WithOptions(controller.Options{MaxConcurrentReconciles: 8, SkipNameValidation: new(true)})
	for _, kind := range []client.Object{&corev1.Pod{}, &corev1.PersistentVolumeClaim{}, &corev1.ConfigMap{}, &batchv1.Job{}} {
		player = player.Watches(kind, handler.EnqueueRequestsFromMapFunc(requestFor))
	}
	require.NoError(t, player.Complete(m))
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(t, mgr.Start(t.Context()), "playing the members") })
	t.Cleanup(running.Wait)
	require.True(t, mgr.GetCache().WaitForCacheSync(t.Context()))
	return m
}

func requestFor(_ context.Context, object client.Object) []reconcile.Request {
	return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: object.GetNamespace(), Name: object.GetLabels()[clusterLabel]}}}
}

// Reconcile does all that the members of one cluster can do now.
func (m *Pods) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	c, err := m.look(ctx, request.NamespacedName)
	if err == nil {
		err = c.play(ctx)
	}
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		err = nil // The change that it missed brings another pass.
	}
	return reconcile.Result{}, err
}
