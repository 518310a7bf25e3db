package fleet

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

const quietRepairs, newClusters = 200, 100

// clusterIn finds the cluster in the name of any of its objects, Events too.
var clusterIn = regexp.MustCompile(`db\d+`)

func (f *fleet) measureCreation(size int) cost {
	var profiling sync.WaitGroup
	defer profiling.Wait()
	profiling.Go(func() { f.profile("creation", "profile?seconds=20") })
	since := time.Now()
	creation := costOf(f.operator, func() { f.grow(size) }).per(size)
	f.awaitRest()
	requests, counts, made := f.requests(kubetest.OperatorUser, since), map[string]int{}, map[string]bool{}
	for _, request := range requests {
		if name := clusterIn.FindString(request.Name); name != "" && !made[name] {
			counts[name]++
			made[name] = request.Resource == "statefulsets" && request.Verb == "patch"
		}
	}
	require.Len(f.b, counts, size)
	most := 0
	for _, count := range counts {
		most = max(most, count)
	}
	inventory := kube.Field[v1.Progress](&f.list(v1.PostgresKind)[0], "status").Inventory()
	creation.objects = len(inventory)
	report(f.b, "requests up to the StatefulSet, at most", "%d, for %d objects", most, len(inventory))
	report(f.b, "requests, passes and renders until ready, per cluster", "%.1f, %.1f, %.1f", float64(len(requests))/float64(size),
		float64(f.passes())/float64(size), float64(f.metric("pgsteady_render_duration_seconds_count"))/float64(size))
	report(f.b, "CPU and time to create, per cluster", "%v, %v", creation.cpu, creation.time)
	return creation
}

func (f *fleet) measureRest() {
	idle := f.storageCPU()
	time.Sleep(*restTime / 3)
	idle = (f.storageCPU() - idle) * 3
	passes, renders, since, stop := f.passes(), f.metric("pgsteady_render_duration_seconds_count"), time.Now(), f.beat()
	busy := f.storageCPU()
	rest := costOf(f.operator, func() { f.operator.reportMemory(f.operator.rest()) })
	writes := stop()
	busy = f.storageCPU() - busy
	report(f.b, "heartbeat writes in a second, sent and due", "%.0f, %.0f", float64(writes)/rest.time.Seconds(), float64(f.size*writesPerLoop)/loopWait.Seconds())
	report(f.b, "CPU for each: the operator, the API server with etcd", "%v, %v", rest.per(writes).cpu, (busy-idle)/time.Duration(writes))
	report(f.b, "requests, passes and renders at rest", "%d, %d, %d", len(f.requests(kubetest.OperatorUser, since)),
		f.passes()-passes, f.metric("pgsteady_render_duration_seconds_count")-renders)
	f.profile("rest", "heap?gc=1")
}

func (f *fleet) patchAll(patch string) {
	f.each(0, f.size, func(ctx context.Context, number int) error {
		resource := blank(v1.PostgresKind)
		resource.SetNamespace(nameOf(number).Namespace)
		resource.SetName(nameOf(number).Name)
		return f.client.Patch(ctx, resource, client.RawPatch(types.MergePatchType, []byte(patch)))
	})
}

// measureHarmless counts the requests that follow from what changes nothing. Each cause must bring a pass over each cluster.
func (f *fleet) measureHarmless() {
	defer f.beat()()
	f.awaitRest()
	after := func(cause string, bringPasses func()) {
		since := time.Now()
		bringPasses()
		f.awaitRest()
		var requests []string
		for _, request := range f.requests(kubetest.OperatorUser, since) {
			requests = append(requests, request.Verb+" "+request.Resource+" "+request.Name)
		}
		report(f.b, "requests after "+cause, "%d %q", len(requests), requests[:min(3, len(requests))])
	}
	awaitPasses := func(cause func()) {
		passes := f.passes()
		cause()
		f.await("a pass over each cluster", func() bool { return f.passes() >= passes+f.size })
	}
	after("an annotation", func() {
		awaitPasses(func() { f.patchAll(`{"metadata": {"annotations": {"example.com/note": "harmless"}}}`) })
	})
	after("a restart", func() { f.startOperator("--resync=20s") })
	after("a resync", func() { awaitPasses(func() {}) })
}

// measureRepairs deletes Services one after another, on a quiet fleet and then while it grows.
func (f *fleet) measureRepairs() {
	defer f.beat()()
	var awaited sync.Map
	follow(f.world, &corev1.Service{}, func(service *corev1.Service) {
		if back, isAwaited := awaited.LoadAndDelete(client.ObjectKeyFromObject(service)); isAwaited {
			back.(chan time.Time) <- time.Now()
		}
	})
	size, random := f.size, rand.New(rand.NewPCG(1, 1))
	repairWhile := func(when string, goOn func(done int) bool) {
		var times []time.Duration
		for goOn(len(times)) {
			name, back := nameOf(random.IntN(size)), make(chan time.Time, 1)
			name.Name += "-ro"
			awaited.Store(name, back)
			asked := time.Now()
			require.NoError(f.b, f.client.Delete(f.b.Context(), &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name}}))
			select {
			case at := <-back:
				times = append(times, at.Sub(asked).Round(time.Millisecond))
			case <-time.After(patience):
				f.b.Fatalf("Service %s stays away", name)
			}
		}
		slices.Sort(times)
		report(f.b, "repair "+when+": median, 99th percentile", "%v, %v, of %d", times[len(times)/2], times[(len(times)*99+99)/100-1], len(times))
	}
	time.Sleep(time.Second) // The Services that exist are being told to the follower.
	repairWhile("at rest", func(done int) bool { return done < quietRepairs })
	growing, grown := context.WithCancel(f.b.Context())
	go func() {
		defer grown()
		f.grow(newClusters)
	}()
	repairWhile(fmt.Sprintf("while %d are created", newClusters), func(done int) bool { return done == 0 || growing.Err() == nil })
}

// measureEdits changes a Service through the spec of each cluster, again and again. No two edits of one cluster merge.
func (f *fleet) measureEdits() {
	const samples = 5
	var memory []string
	rounds := *edits / f.size
	editing := costOf(f.operator, func() {
		for round := 1; round <= rounds; round++ {
			f.patchAll(fmt.Sprintf(`{"spec": {"services": {"replica": {"annotations": {"example.com/round": "%d"}}}}}`, round))
			f.awaitCount(v1.PostgresKind, f.size, func(resource *unstructured.Unstructured) bool { return resource.GetGeneration() > int64(round) })
			f.awaitReady()
			if round%max(1, rounds/samples) == 0 {
				memory = append(memory, fmt.Sprintf("%.0f", f.operator.resident()))
			}
		}
	})
	report(f.b, fmt.Sprintf("memory in the course of %d edits", *edits), "%v MiB", memory)
	report(f.b, "CPU for an edit", "%v", editing.per(*edits).cpu)
	f.profile("edits", "heap?gc=1")
}

// measureStrangers compares two new operators, one before and one after others have filled the API server.
func (f *fleet) measureStrangers() {
	memory := func() float64 {
		f.startOperator()
		defer f.beat()()
		return f.operator.rest()
	}
	alone := memory()
	f.each(0, *strangers, func(ctx context.Context, number int) error {
		name := metav1.ObjectMeta{Namespace: nameOf(number % f.size).Namespace, Name: fmt.Sprint("stranger-", number)}
		content := map[string]string{"content": fmt.Sprintf("%1024d", number)}
		pod := corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}}
		return f.client.Create(ctx, []client.Object{
			&corev1.Secret{ObjectMeta: name, StringData: content}, &corev1.ConfigMap{ObjectMeta: name, Data: content}, &corev1.Pod{ObjectMeta: name, Spec: pod},
		}[number%3])
	})
	crowded := memory()
	report(f.b, fmt.Sprintf("memory without and with %d strangers", *strangers), "%.0f MiB, %.0f MiB: %+.1f%%", alone, crowded, (crowded/alone-1)*100)
	f.profile("strangers", "heap?gc=1")
}
