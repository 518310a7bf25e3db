package engine_test

import (
	"bytes"
	"encoding/json"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

const mirroredImage = "mirror.example/web:1"

// rewriteStatefulSets puts a webhook in front of the StatefulSets of this namespace.
func (b *bench) rewriteStatefulSets() {
	const patch = `[{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "` + mirroredImage + `"},
		{"op": "add", "path": "/spec/template/spec/containers/0/resources", "value": {"limits": {"memory": "1Gi"}}},
		{"op": "add", "path": "/spec/template/spec/initContainers", "value": [{"name": "mesh", "image": "mesh"}]}]`
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if assert.NoError(b.T, json.NewDecoder(r.Body).Decode(&review)) {
			review.Response = &admissionv1.AdmissionResponse{
				UID: review.Request.UID, Allowed: true, Patch: []byte(patch), PatchType: new(admissionv1.PatchTypeJSONPatch),
			}
			assert.NoError(b.T, json.NewEncoder(w).Encode(review))
		}
	}))
	b.T.Cleanup(server.Close)
	require.NoError(b.T, b.Client.Create(b.T.Context(), &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: b.Name},
		Webhooks: []registrationv1.MutatingWebhook{{
			Name: "mirror.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(registrationv1.SideEffectClassNone),
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: b.Name}},
			ClientConfig: registrationv1.WebhookClientConfig{
				URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create, registrationv1.Update},
				Rule:       registrationv1.Rule{APIGroups: []string{"apps"}, APIVersions: []string{"v1"}, Resources: []string{"statefulsets"}},
			}},
		}},
	}))
	b.Await("the webhook", func() error {
		trial := parse(statefulSet)
		if err := b.Client.Create(b.T.Context(), trial, client.DryRunAll); err != nil {
			return err
		}
		if text, _ := trial.MarshalJSON(); !bytes.Contains(text, []byte(mirroredImage)) {
			return errors.New("it is not called yet")
		}
		return nil
	})
}

func TestAnObjectThatAWebhookRewritesIsSentOnce(t *testing.T) {
	t.Parallel()
	b := startWith(t)
	b.rewriteStatefulSets()
	since := time.Now()
	b.want(statefulSet)
	b.await("Applied")
	require.Equal(t, mirroredImage, kubetest.Get[appsv1.StatefulSet](b.Space, "web").Spec.Template.Spec.Containers[0].Image)
	b.poke()
	b.operator.Restart()
	b.poke()
	require.Equal(t, []string{"patch statefulsets web"}, b.ObjectWrites(since))
}
