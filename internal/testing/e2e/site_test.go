package e2e

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

// shop is the name of each test's cluster.
const shop = "shop"

// site is a namespace in which pods run.
type site struct{ *kubetest.Space }

func newSite(t testing.TB) site {
	t.Helper()
	testenv.Require(t, errNodes)
	require.NoError(t, nodes.RecycleVolumes(t.Context()))
	var space *kubetest.Space
	// This runs once the namespace is going. A member whose repository has gone would take two minutes to stop.
	t.Cleanup(func() {
		if space != nil {
			require.NoError(t, client.IgnoreNotFound(space.Client.DeleteAllOf(context.Background(), &corev1.Pod{}, client.GracePeriodSeconds(1))))
		}
	})
	space = kubetest.NewSpace(t, &nodes.API)
	// Until then, a pod is refused.
	kubetest.AwaitObject(space, "default", "to exist", func(*corev1.ServiceAccount) bool { return true })
	return site{space}
}

func example(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(kubetest.Root("deploy", "examples", name))
	require.NoError(t, err)
	return string(text)
}

// provision offers the site volumes of their true sizes.
func (s site) provision() *testenv.Provisioner {
	s.T.Helper()
	disks, err := nodes.StartProvisioner(s.T.Context(), s.Name)
	require.NoError(s.T, err)
	s.T.Cleanup(func() { require.NoError(s.T, disks.Stop(context.Background())) })
	return disks
}

// load gives the nodes more database images than 17 and 15.
func (s site) load(tags ...string) {
	s.T.Helper()
	require.NoError(s.T, nodes.LoadPostgresImages(s.T.Context(), kubetest.Root(), tags...))
}

// derive loads an image in which a script has run, and returns its name.
func (s site) derive(tag, base, script string) string {
	s.T.Helper()
	name := testenv.PostgresRepository + ":" + tag
	require.NoError(s.T, nodes.LoadDerivedImage(s.T.Context(), name, base, script))
	return name
}

// applyExample applies the example of a cluster. Only the long run builds its version's image.
func (s site) applyExample() {
	s.T.Helper()
	manifest := example(s.T, "cluster.yaml")
	if testenv.Long() {
		s.load("18")
	} else {
		manifest = strings.Replace(manifest, "version: 18", "version: 17", 1)
	}
	s.Apply(manifest)
}

// start applies a cluster, and waits until it is ready.
func (s site) start(spec ...string) *v1.Postgres {
	s.T.Helper()
	s.Apply(kubetest.Cluster(shop, spec...))
	return s.awaitReady()
}

func (s site) awaitReady() *v1.Postgres {
	s.T.Helper()
	return s.AwaitCondition(shop, v1.ConditionReady, metav1.ConditionTrue, "Ready")
}

// sql runs statements in a member, as the superuser.
func (s site) sql(pod, statements string) string {
	s.T.Helper()
	return s.Kubectl("exec", pod, "--container=postgres", "--", "psql", "-qAt", "-v", "ON_ERROR_STOP=1", "-c", statements)
}

func (s site) awaitAnswer(pod, query, wanted string) {
	s.T.Helper()
	s.Await(query+" on "+pod, func() error {
		return expect(wanted)(s.Try("", "exec", pod, "--container=postgres", "--", "psql", "-qAt", "-c", query))
	})
}

func expect(wanted string) func(string, error) error {
	return func(got string, err error) error {
		if err == nil && got != wanted {
			return fmt.Errorf("the answer is %q, not %q", got, wanted)
		}
		return err
	}
}

func (s site) secretValue(name, key string) string {
	s.T.Helper()
	return string(kubetest.Get[corev1.Secret](s.Space, name).Data[key])
}

// revision is the StatefulSet's, once both the operator and Kubernetes have seen the newest spec.
// It also waits for the image's digest, which can follow Ready and gives another revision.
func (s site) revision() string {
	s.T.Helper()
	kubetest.AwaitObject(s.Space, shop, "to be seen", func(p *v1.Postgres) bool { return p.Status.ObservedGeneration == p.Generation })
	return kubetest.AwaitObject(s.Space, shop, "to be seen", func(set *appsv1.StatefulSet) bool {
		return set.Status.ObservedGeneration == set.Generation && strings.Contains(set.Spec.Template.Spec.Containers[0].Image, "@")
	}).Status.UpdateRevision
}

// lives changes whenever a member's pod is replaced or one of its containers restarts.
func (s site) lives() []string { return s.livesIn(shop) }

func (s site) livesIn(cluster string) []string {
	s.T.Helper()
	return strings.Fields(s.Kubectl("get", "pods", "--selector=pgsteady.io/cluster="+cluster,
		`--output=jsonpath={range .items[*]}{.metadata.uid} {.status.containerStatuses[*].containerID} {end}`))
}

const applicationPod = `
apiVersion: v1
kind: Pod
metadata: {name: app}
spec:
  terminationGracePeriodSeconds: 0
  securityContext: {runAsNonRoot: true, runAsUser: 65534, seccompProfile: {type: RuntimeDefault}}
  containers:
    - name: app
      image: %s
      command: [sleep, infinity]
      env: [{name: URI, valueFrom: {secretKeyRef: {name: %s, key: uri}}}]
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
`

// startApplication runs a pod that has the uri of a Secret, and no file.
func (s site) startApplication(secret string) {
	s.T.Helper()
	s.Apply(fmt.Sprintf(applicationPod, testenv.PostgresImage(17), secret))
	s.Kubectl("wait", "--for=condition=Ready", "--timeout=3m", "pod/app")
}

// ask sends a query from the application, after a sed script has edited its uri.
func (s site) ask(edit, query string) (string, error) {
	const script = `psql "$(printf %s "$URI" | sed "$1")" -qAt -v ON_ERROR_STOP=1 -c "$2"`
	return s.Try("", "exec", "app", "--", "env", "PGCONNECT_TIMEOUT=3", "sh", "-c", script, "sh", edit, query)
}

func (s site) awaitApplication(query, wanted string) {
	s.T.Helper()
	s.Await("the application's "+query, func() error { return expect(wanted)(s.ask("", query)) })
}

// withoutOperator runs a function while no operator does, and returns when one leads again.
func (s site) withoutOperator(meanwhile func()) {
	s.T.Helper()
	const operator = "--namespace=pgsteady-system"
	defer func() {
		s.Kubectl("scale", operator, "deployment/pgsteady", "--replicas=1")
		s.Kubectl("rollout", "status", operator, "deployment/pgsteady", "--timeout=3m")
		pod := s.Kubectl("get", "pods", operator, "--output=jsonpath={.items[0].metadata.name}")
		s.Await("the operator to lead", func() error {
			holder, _, _ := strings.Cut(s.Kubectl("get", "lease", operator, "pgsteady", "--output=jsonpath={.spec.holderIdentity}"), "_")
			return expect(pod)(holder, nil)
		})
	}()
	s.Kubectl("scale", operator, "deployment/pgsteady", "--replicas=0")
	s.Await("the operator to stop", func() error { return expect("")(s.Try("", "get", "pods", operator, "--output=name")) })
	meanwhile()
}

func message(cluster *v1.Postgres) string {
	if ready := meta.FindStatusCondition(cluster.Status.Conditions, v1.ConditionReady); ready != nil {
		return ready.Message
	}
	return ""
}

func (s site) awaitOtherPrimary(former string) string {
	s.T.Helper()
	return kubetest.AwaitObject(s.Space, shop, "to have another primary", func(p *v1.Postgres) bool {
		return p.Status.Primary != "" && p.Status.Primary != former
	}).Status.Primary
}

func (s site) awaitMessage(part string) {
	s.T.Helper()
	s.Await("the status to say "+part, func() error {
		if said := message(kubetest.Get[v1.Postgres](s.Space, shop)); !strings.Contains(said, part) {
			return fmt.Errorf("it says %q", said)
		}
		return nil
	})
}

func (s site) nodeOf(pod string) string {
	s.T.Helper()
	return kubetest.Get[corev1.Pod](s.Space, pod).Spec.NodeName
}

// shell runs a script in a member.
func (s site) shell(pod, script string) string {
	s.T.Helper()
	return s.Kubectl("exec", pod, "--container=postgres", "--", "sh", "-ec", script)
}

// lead makes a member the primary, as a person would.
func (s site) lead(pod string) {
	s.T.Helper()
	if s.awaitReady().Status.Primary != pod {
		s.shell(pod, "patronictl switchover --force --candidate "+pod)
		s.awaitMessage("all members are ready, and " + pod + " is the primary")
	}
}

func other(pod string) string { return map[string]string{"shop-0": "shop-1", "shop-1": "shop-0"}[pod] }
