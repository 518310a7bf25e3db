//go:build linux

package member

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
	"github.com/pgsteady/pgsteady/testenv"
)

// starting is the member shop-0 in a namespace of its own, on a real API server.
type starting struct {
	fixture

	waiter waiter
}

func (f fixture) arrive(server *rest.Config, data DataDir) *starting {
	namespace, err := corev1client.NewForConfigOrDie(server).Namespaces().Create(f.Context(),
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "startup-"}}, metav1.CreateOptions{})
	require.NoError(f, err)
	g := &starting{f, waiter{agent: &agent{cluster: "shop", scope: patroni.FirstScope("shop"), pod: "shop-0", data: data}}}
	require.NoError(f, g.waiter.connect(f.Context(), server, namespace.Name))
	g.addPod("shop-0", nil)
	names := []string{protocol.ConfigMapName("shop")}
	for key := range patroni.Memory {
		names = append(names, patroni.FirstScope("shop").ConfigMap(key))
	}
	for _, name := range names {
		earlierLife := metav1.ObjectMeta{Name: name, Annotations: map[string]string{"initialize": "7001", "config": "{}"}}
		_, err := g.waiter.configMaps.Create(f.Context(), &corev1.ConfigMap{ObjectMeta: earlierLife}, metav1.CreateOptions{})
		require.NoError(f, err)
	}
	return g
}

func (g *starting) addPod(name string, labels map[string]string) {
	_, err := g.waiter.pods.Create(g.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "postgres", Image: "none"}}},
	}, metav1.CreateOptions{})
	require.NoError(g, err)
}

func (g *starting) setStartup(state protocol.StartupState, member, locale string) {
	_, err := g.waiter.configMaps.Update(g.Context(), &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: protocol.ConfigMapName("shop")},
		Data:       map[string]string{"gate": string(state), "gate-member": member, "encoding": "UTF8", "locale": locale},
	}, metav1.UpdateOptions{})
	require.NoError(g, err)
}

func (g *starting) passes(state protocol.StartupState, member string) bool {
	g.setStartup(state, member, "C")
	admitted, err := g.waiter.try(g.Context())
	require.NoError(g, err)
	return admitted
}

func (g *starting) report() protocol.VolumeReport {
	pod, err := g.waiter.pods.Get(g.Context(), "shop-0", metav1.GetOptions{})
	require.NoError(g, err)
	report := protocol.VolumeReportIn(pod.Annotations)
	require.NotNil(g, report)
	return *report
}

func (g *starting) patroniConfig() map[string]string {
	config, err := g.waiter.configMaps.Get(g.Context(), patroni.FirstScope("shop").ConfigMap("config"), metav1.GetOptions{})
	require.NoError(g, err)
	return config.Annotations
}

func TestAMemberObeysTheStartupCheck(t *testing.T) {
	plane, err := testenv.StartControlPlane(t.Context(), testenv.ControlPlaneOptions{})
	testenv.Require(t, err)
	t.Cleanup(plane.Stop)
	f := newFixture(t, 15)

	f.run("it runs initdb only when told, and then asks again", func(f fixture) {
		data := f.emptyVolume()
		g := f.arrive(plane.Config, data)
		require.False(f, g.passes(protocol.StartNone, ""))
		require.False(f, g.passes(protocol.StartInitialize, "shop-1"))
		require.False(f, g.passes(protocol.StartLead, "shop-0"))
		require.Equal(f, protocol.VolumeReport{Content: protocol.VolumeEmpty}, g.report())
		f.requireNothingOn(data)

		g.setStartup(protocol.StartInitialize, "shop-0", "xx_XX")
		_, err := g.waiter.try(f.Context())
		require.Error(f, err)
		require.Contains(f, g.report().Problem, "xx_XX")

		require.False(f, g.passes(protocol.StartInitialize, "shop-0"))
		require.False(f, g.passes(protocol.StartLead, "shop-1"), "data turned up elsewhere meanwhile")
		require.Equal(f, f.inspectData(data), g.report())
		require.True(f, g.passes(protocol.StartInitialize, "shop-0"))
	})

	f.run("it waits while nobody may start, and starts with the database that it is then told to make", func(f fixture) {
		g := f.arrive(plane.Config, f.emptyVolume())
		passed := make(chan error, 1)
		go func() { passed <- g.waiter.awaitStartup(f.Context()) }()
		f.eventually(func() bool {
			pod, err := g.waiter.pods.Get(f.Context(), "shop-0", metav1.GetOptions{})
			return err == nil && protocol.VolumeReportIn(pod.Annotations) != nil
		})
		require.Equal(f, protocol.VolumeReport{Content: protocol.VolumeEmpty}, g.report())
		g.setStartup(protocol.StartInitialize, "shop-0", "C")
		require.NoError(f, <-passed)
		require.Equal(f, protocol.VolumeReport{Started: true}, g.report())
		require.False(f, g.waiter.data.isAbsent())
	})

	f.run("with data it waits its turn, and only the leader clears Patroni's memory", func(f fixture) {
		g := f.arrive(plane.Config, f.newDatabase())
		require.False(f, g.passes(protocol.StartNone, ""))
		require.False(f, g.passes(protocol.StartLead, "shop-1"))
		require.True(f, g.passes(protocol.StartAll, ""))
		require.Contains(f, g.patroniConfig(), "initialize")

		g.setStartup(protocol.StartLead, "shop-0", "C")
		require.NoError(f, g.waiter.awaitStartup(f.Context()))
		require.Equal(f, protocol.VolumeReport{Started: true}, g.report())
		require.Equal(f, map[string]string{"config": "{}"}, g.patroniConfig())
	})

	f.run("without data it starts with all the others only if there is a primary to clone", func(f fixture) {
		g := f.arrive(plane.Config, f.emptyVolume())
		primaryOf := func(cluster string, scope patroni.Scope) map[string]string {
			return map[string]string{"pgsteady.io/cluster": cluster, patroni.ScopeLabel: string(scope), patroni.RoleLabel: patroni.Primary}
		}
		g.addPod("bank-0", primaryOf("bank", patroni.FirstScope("bank")))
		g.addPod("shop-2", primaryOf("shop", "of-another-version"))
		require.False(f, g.passes(protocol.StartAll, ""))
		require.Equal(f, protocol.VolumeReport{Content: protocol.VolumeEmpty}, g.report())
		g.addPod("shop-1", primaryOf("shop", patroni.FirstScope("shop")))
		f.eventually(func() bool { return g.passes(protocol.StartAll, "") })
	})

	f.run("an unreadable volume is never initialized, and is read again", func(f fixture) {
		g := f.arrive(plane.Config, f.emptyVolume())
		f.write(g.waiter.data.path("PG_VERSION"), []byte("15\n"))
		require.False(f, g.passes(protocol.StartInitialize, "shop-0"))
		require.Equal(f, protocol.VolumeUnreadable, g.report().Content)
		require.NoError(f, os.Remove(g.waiter.data.path("PG_VERSION")))
		require.False(f, g.passes(protocol.StartNone, ""))
		require.Equal(f, protocol.VolumeReport{Content: protocol.VolumeEmpty}, g.report())
	})
}
