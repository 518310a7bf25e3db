package e2e

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

func withSidecar(image, port, cpu string) []string {
	return []string{
		"rollout: {policy: Manual}",
		anySpelling,
		fmt.Sprintf("resources: {requests: {cpu: 10m}, limits: {cpu: %s}}", cpu),
		fmt.Sprintf(`sidecars: [{name: agent, image: %q, command: [sh, -c, "trap exit TERM; sleep infinity & wait"], ports: [{%s}]}]`, image, port),
	}
}

func TestNothingRollsWithoutARealChange(t *testing.T) {
	const port = "name: http, containerPort: 9114"
	plain, rewritten := newSite(t), newSite(t)
	rewritten.installWebhook()
	images := map[site]string{plain: testenv.PostgresImage(17), rewritten: "registry.example/agent:1"}
	for s, image := range images {
		s.Apply(kubetest.Cluster(shop, withSidecar(image, port, "1")...))
	}
	revisions, lives := map[site]string{}, map[site][]string{}
	for s := range images {
		s.awaitReady()
		revisions[s], lives[s] = s.revision(), s.lives()
	}
	stored := kubetest.Get[appsv1.StatefulSet](rewritten.Space, shop).Spec.Template.Spec.Containers
	require.Len(t, stored, 3, "the webhook injects a container")

	reloads := plain.reloads()
	for s := range images {
		s.RequireNoWrites(shop, s.AwaitRest())
	}
	plain.AwaitRest()
	since := rewritten.AwaitRest()
	plain.withoutOperator(func() {})
	for s, image := range images {
		s.RequireNoWrites(shop, since)
		require.Equal(t, revisions[s], s.revision())

		s.Apply(kubetest.Cluster(shop, withSidecar(image, port+", protocol: TCP", "1000m")...))
		require.Equal(t, revisions[s], s.revision(), "the same in other words")
		s.AwaitCondition(shop, v1.ConditionRestartPending, "False", "UpToDate")

		s.Apply(kubetest.Cluster(shop, withSidecar(image, port, "2")...))
		require.NotEqual(t, revisions[s], s.revision(), "a real edit")
		s.AwaitCondition(shop, v1.ConditionRestartPending, "True", "PodOutdated")
		require.Equal(t, lives[s], s.lives())
	}
	require.Equal(t, reloads, plain.reloads(), "Patroni has had nothing to do")
}

const webhookConfiguration = `
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: %[1]s}
webhooks:
  - name: rewrite.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 30
    clientConfig: {url: "%[2]s", caBundle: %[3]s}
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    rules: [{apiGroups: [apps], apiVersions: [v1], resources: [statefulsets], operations: [CREATE, UPDATE]}]
`

// installWebhook does to StatefulSets what mirrors, policy engines and meshes do.
func (s site) installWebhook() {
	t := s.T
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		var set appsv1.StatefulSet
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&review))
		assert.NoError(t, json.Unmarshal(review.Request.Object.Raw, &set))
		rewrite(&set)
		changed, err := json.Marshal(set)
		assert.NoError(t, err)
		response := admission.PatchResponseFromRaw(review.Request.Object.Raw, changed)
		assert.NoError(t, response.Complete(admission.Request{AdmissionRequest: *review.Request}))
		review.Request, review.Response = nil, &response.AdmissionResponse
		assert.NoError(t, json.NewEncoder(w).Encode(review))
	}))
	require.NoError(t, server.Listener.Close())
	var err error
	server.Listener, err = nodes.Listen(0)
	require.NoError(t, err)
	server.StartTLS()
	t.Cleanup(server.Close)

	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	url := fmt.Sprintf("https://127.0.0.1:%d", server.Listener.Addr().(*net.TCPAddr).Port)
	s.Apply(fmt.Sprintf(webhookConfiguration, s.Name, url, base64.StdEncoding.EncodeToString(authority)))
	t.Cleanup(func() {
		_, err := nodes.Kubectl(context.Background(), "", "delete", "mutatingwebhookconfiguration", s.Name)
		require.NoError(t, err)
	})
	const probe = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: probe}, spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}}}`
	s.Await("the webhook to be called", func() error {
		return expect("rewritten")(s.Try("---\n"+probe, "create", "--dry-run=server", "--filename=-", "--output=jsonpath={.metadata.labels.policy}"))
	})
}

func rewrite(set *appsv1.StatefulSet) {
	metav1.SetMetaDataLabel(&set.ObjectMeta, "policy", "rewritten")
	pod := &set.Spec.Template.Spec
	if len(pod.Containers) < 2 {
		return
	}
	pod.Containers[0].Resources.Requests[corev1.ResourceCPU] = resource.MustParse("20m")
	pod.Containers[1].Image = testenv.PostgresImage(17)
	if len(pod.Containers) == 2 {
		proxy := *pod.Containers[1].DeepCopy()
		proxy.Name, proxy.Ports = "proxy", nil
		pod.Containers = append(pod.Containers, proxy)
	}
}
