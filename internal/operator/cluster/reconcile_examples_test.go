package cluster_test

import (
	"bytes"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube/manifest"
	"github.com/pgsteady/pgsteady/internal/kube/pki"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/credentials"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/volumes"
	"github.com/pgsteady/pgsteady/internal/protocol"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/rules"
)

// applyRecorder keeps the body of each server-side apply.
type applyRecorder struct {
	mutex  sync.Mutex
	bodies [][]byte
}

type recordingTransport struct {
	recorder *applyRecorder
	next     http.RoundTripper
}

func (t recordingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Header.Get("Content-Type") == string(types.ApplyPatchType) {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return nil, err
		}
		request = request.Clone(request.Context())
		request.Body = io.NopCloser(bytes.NewReader(body))
		t.recorder.mutex.Lock()
		t.recorder.bodies = append(t.recorder.bodies, body)
		t.recorder.mutex.Unlock()
	}
	return t.next.RoundTrip(request)
}

func TestTheOperatorAppliesWhatThePreviewShows(t *testing.T) {
	t.Parallel()
	documents, err := manifest.Read([]string{kubetest.Root("deploy", "examples")}, nil)
	require.NoError(t, err)
	documents = slices.DeleteFunc(documents, func(document manifest.Document) bool { return document.Object.GroupVersionKind() != v1.PostgresKind })
	require.NotEmpty(t, documents)
	compiled, err := rules.Load(rules.Settings{}, "")
	require.NoError(t, err)
	for _, document := range documents {
		t.Run(filepath.Base(document.Source), func(t *testing.T) {
			t.Parallel()
			s, recorder, name := newShop(t), &applyRecorder{}, document.Object.GetName()
			s.operator.Wrap = func(next http.RoundTripper) http.RoundTripper { return recordingTransport{recorder, next} }
			s.create("{apiVersion: v1, kind: Secret, metadata: {name: s3-keys}, stringData: {AWS_ACCESS_KEY_ID: a, AWS_SECRET_ACCESS_KEY: b}}")
			s.Apply("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: example.com/none}")
			s.operator.Start()
			document.Object.SetNamespace(s.Name)
			require.NoError(t, s.Client.Create(t.Context(), document.Object.DeepCopy()))
			s.awaitPod(name + "-0")
			s.operator.Stop()

			require.NoError(t, manifest.Admit(t.Context(), document.Object, s.Name))
			previewed, err := rules.Render(compiled, document.Object, s.generated(name))
			require.NoError(t, err)
			applied := map[string]any{}
			for _, body := range recorder.bodies {
				object := &unstructured.Unstructured{}
				require.NoError(t, object.UnmarshalJSON(body))
				// Only a live resource has a uid for these to name.
				object.SetOwnerReferences(nil)
				object.SetUID("")
				object.SetResourceVersion("")
				applied[object.GetKind()+" "+object.GetName()] = object
			}
			require.Len(t, applied, len(previewed))
			for _, object := range previewed {
				require.Equal(t, object, applied[object.GetKind()+" "+object.GetName()])
			}
		})
	}
}

// generated are the only facts in which a new cluster differs from its preview.
type generated struct {
	credentials.Credentials `json:",inline"`

	AgentConfig    cluster.AgentConfig `json:"agentConfig"`
	Installation   string              `json:"installation,omitempty"`
	Layout         string              `json:"layout"`
	ClaimTemplates volumes.Templates   `json:"claimTemplates"`
}

func (s shop) generated(name string) *generated {
	s.T.Helper()
	data := func(suffix string) map[string][]byte { return kubetest.Get[corev1.Secret](s.Space, name+suffix).Data }
	pair := func(data map[string][]byte) pki.KeyPair {
		return pki.KeyPair{Certificate: string(data[corev1.TLSCertKey]), Key: string(data[corev1.TLSPrivateKeyKey])}
	}
	facts, spec := &generated{}, kubetest.Get[v1.Postgres](s.Space, name).Spec
	facts.Password, facts.Authority, facts.Member = string(data("-superuser")["password"]), pair(data("-members-ca")), pair(data("-members"))
	facts.Layout = kubetest.Get[corev1.ConfigMap](s.Space, name+"-pins").Data["layout"]
	facts.ClaimTemplates = protocol.DecodeOrZero[volumes.Layout](facts.Layout).Templates()
	if spec.Pooler != nil {
		facts.Pooler = new(pair(data("-pooler-tls")))
	}
	if spec.Backup != nil {
		files := data("-members-backup")
		facts.AgentConfig.Backups, facts.AgentConfig.Origin = string(files[protocol.BackupsFile]), string(files[protocol.OriginFile])
		facts.AgentConfig.Stamp = kubetest.Get[corev1.ConfigMap](s.Space, name+"-members").Data[protocol.OriginStampKey]
		facts.Installation = kubetest.Get[corev1.ConfigMap](s.Space, name+"-pins").Data["installation"]
	}
	return facts
}
