package e2e

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"html"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

// front is a server of the test's own that pods can reach.
type front struct{ endpoint, ca string }

func (s site) serve(handler http.Handler, withTLS bool) front {
	s.T.Helper()
	listener, err := nodes.Listen(0)
	require.NoError(s.T, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler, ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)}}
	s.T.Cleanup(func() { _ = server.Config.Close() })
	f := front{endpoint: net.JoinHostPort(testenv.HostIP, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))}
	if !withTLS {
		server.Start()
		return f
	}
	chain, key, err := cert.GenerateSelfSignedCertKey(testenv.HostIP, nil, []string{testenv.HostIP})
	require.NoError(s.T, err)
	pair, err := tls.X509KeyPair(chain, key)
	require.NoError(s.T, err)
	server.TLS, f.ca = &tls.Config{Certificates: []tls.Certificate{pair}}, string(chain[bytes.LastIndex(chain, []byte("-----BEGIN")):])
	server.StartTLS()
	return f
}

// through is the repository behind a handler, which passes requests on to next.
func (s site) through(r repository, wrap func(next http.Handler) http.Handler) repository {
	s.T.Helper()
	f, store := s.serve(wrap(r.Proxy()), true), *r.ObjectStore
	store.Endpoint, store.CA = f.endpoint, f.ca
	s.Apply(store.Secret("s3-keys"))
	return repository{&store, r.path}
}

func (s site) secret(name string, values map[string]string) {
	s.T.Helper()
	require.NoError(s.T, s.Client.Create(s.T.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, StringData: values}))
}

// identity stands in for a cloud's webhook: the pod gets a token in a file, and some variables.
func (s site) identity(ca string, variables ...string) string {
	s.secret("identity", map[string]string{"token": podToken + "\n", "ca.crt": ca})
	var env []string
	for _, variable := range append(variables, "SSL_CERT_FILE=/identity/ca.crt") {
		name, value, _ := strings.Cut(variable, "=")
		env = append(env, fmt.Sprintf("{name: %s, value: %q}", name, value))
	}
	return "podTemplate: {spec: {volumes: [{name: identity, secret: {secretName: identity}}], containers: [{name: postgres, " +
		"volumeMounts: [{name: identity, mountPath: /identity}], env: [" + strings.Join(env, ", ") + "]}]}}"
}

const podToken = "the-token-of-the-pod"

// exchange answers only a request that shows the pod's token.
func (s site) exchange(shown func(*http.Request) string, contentType, answer string) string {
	return "http://" + s.serve(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		if strings.TrimSpace(shown(request)) != podToken {
			http.Error(response, "unknown token", http.StatusForbidden)
			return
		}
		response.Header().Set("Content-Type", contentType)
		fmt.Fprint(response, answer)
	}), false).endpoint
}

func (s site) emulate(start func(context.Context) (*testenv.Emulator, error)) *testenv.Emulator {
	s.T.Helper()
	emulator, err := start(s.T.Context())
	require.NoError(s.T, err)
	s.T.Cleanup(emulator.Remove)
	return emulator
}

func (s site) azure(keys func(*testenv.Emulator) map[string]string) (repository string, f front) {
	azurite := s.emulate(testenv.StartAzurite)
	f = s.serve(azurite.Proxy(), true)
	repository = fmt.Sprintf("azure: {account: %s, container: backups, path: /shop, endpoint: %q", azurite.Account, f.endpoint)
	if keys == nil {
		return repository + "}", f
	}
	values := keys(azurite)
	values["ca.crt"] = f.ca
	s.secret("keys", values)
	return repository + ", secretName: keys}", f
}

// Each returns the field of its store in a repository, and what else the spec needs.
var stores = map[string]func(s site) (string, string){
	"S3 over HTTP": func(s site) (string, string) {
		r := s.newRepository()
		return fmt.Sprintf("s3: {bucket: backups, path: %s, endpoint: 'http://%s', secretName: s3-keys}", r.path, s.serve(r.Proxy(), false).endpoint), ""
	},
	"S3 by web token": func(s site) (string, string) {
		r := s.newRepository()
		sts := s.exchange(func(request *http.Request) string { return request.FormValue("WebIdentityToken") }, "text/xml", fmt.Sprintf(
			"<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials><AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey>"+
				"<SessionToken></SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>",
			r.AccessKey, html.EscapeString(r.SecretKey)))
		return fmt.Sprintf("s3: {bucket: backups, path: '%s/a b+c', endpoint: %q}", r.path, r.Endpoint),
			s.identity(r.CA, "AWS_ROLE_ARN=arn:aws:iam::123456789012:role/backups", "AWS_WEB_IDENTITY_TOKEN_FILE=/identity/token", "AWS_ENDPOINT_URL_STS="+sts)
	},
	"S3 by Pod Identity": func(s site) (string, string) {
		r := s.newRepository()
		agent := s.exchange(func(request *http.Request) string { return request.Header.Get("Authorization") }, "application/json",
			fmt.Sprintf(`{"AccessKeyId": %q, "SecretAccessKey": %q, "Expiration": "2999-01-01T00:00:00Z"}`, r.AccessKey, r.SecretKey))
		return fmt.Sprintf("s3: {bucket: backups, path: %s, endpoint: %q}", r.path, r.Endpoint),
			s.identity(r.CA, "AWS_CONTAINER_CREDENTIALS_FULL_URI="+agent, "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE=/identity/token")
	},
	"Azure by key": func(s site) (string, string) {
		repository, _ := s.azure(func(e *testenv.Emulator) map[string]string { return map[string]string{"AZURE_STORAGE_KEY": e.Key} })
		return repository, ""
	},
	"Azure by signature": func(s site) (string, string) {
		repository, _ := s.azure(func(e *testenv.Emulator) map[string]string {
			key, _ := base64.StdEncoding.DecodeString(e.Key)
			mac := hmac.New(sha256.New, key)
			fmt.Fprintf(mac, "%s\nrwdlac\nb\nsco\n\n2999-01-01T00:00:00Z\n\n\n2019-12-12\n", e.Account)
			return map[string]string{"AZURE_STORAGE_SAS_TOKEN": "?sv=2019-12-12&ss=b&srt=sco&sp=rwdlac&se=2999-01-01T00%3A00%3A00Z&sig=" +
				url.QueryEscape(base64.StdEncoding.EncodeToString(mac.Sum(nil)))}
		})
		return repository, ""
	},
	"Azure by Workload ID": func(s site) (string, string) {
		repository, f := s.azure(nil)
		entra := s.exchange(func(request *http.Request) string { return request.FormValue("client_assertion") }, "application/json",
			fmt.Sprintf(`{"access_token": %q, "token_type": "Bearer", "expires_in": 3600}`, testenv.AzureToken()))
		return repository, s.identity(f.ca, "AZURE_AUTHORITY_HOST="+entra, "AZURE_TENANT_ID=tenant", "AZURE_CLIENT_ID=client", "AZURE_FEDERATED_TOKEN_FILE=/identity/token")
	},
	"GCS by key": func(s site) (string, string) {
		google := http.NewServeMux()
		google.Handle("/", s.emulate(testenv.StartFakeGCS).Proxy())
		google.HandleFunc("POST /token", func(response http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(response, `{"access_token": "token", "token_type": "Bearer", "expires_in": 3600}`)
		})
		f := s.serve(google, true)
		key, err := rsa.GenerateKey(rand.Reader, 2048)
		require.NoError(s.T, err)
		s.secret("keys", map[string]string{"ca.crt": f.ca, "key.json": fmt.Sprintf("{\n  \"client_email\": \"backups@example.test\",\n  \"token_uri\": %q,\n  \"private_key\": %q\n}\n",
			"https://"+f.endpoint+"/token", pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))})
		return fmt.Sprintf("gcs: {bucket: backups, path: /shop, endpoint: %q, secretName: keys}", f.endpoint), ""
	},
}

func TestEachKindOfStoreRestoresToATime(t *testing.T) {
	inParallel(t)
	for name, prepare := range stores {
		t.Run(name, func(t *testing.T) {
			if name != "S3 over HTTP" {
				testenv.LongOnly(t)
			}
			t.Parallel()
			s := newSite(t)
			store, more := prepare(s)
			s.start("backup: {retention: {days: 0, full: 1}, allowRestore: [{namespaceSelector: {}}], repository: {"+store+"}}", more)
			s.sql("shop-0", note("a"))
			second := s.takeBackup("second", "full")
			kubetest.AwaitObject(s.Space, shop, "to have let the first backup expire", func(p *v1.Postgres) bool { return p.Status.Backup.Oldest == second.Label })
			s.sql("shop-0", note("b"))
			moment := s.sql("shop-0", aMomentOn)
			s.sql("shop-0", note("c"))
			s.outputOf(s.everyday("restore", shop, "--time="+moment, "--yes"))
			require.Equal(t, "a b", s.sql("shop-0", allNotes))
			s.awaitBackedUp()
			if testenv.Long() {
				s.archive("shop-0")
				other := newSite(t)
				other.start("source: {backup: {cluster: shop, namespace: " + s.Name + "}}")
				require.Equal(t, "a b", other.sql("shop-0", allNotes), "another namespace reads through the relay")
			}
		})
	}
}

func TestAStandbyOfARepositoryIsPromotedWithEveryArchivedRow(t *testing.T) {
	testenv.LongOnly(t)
	inParallel(t)
	s, far := newSite(t), newSite(t)
	r := s.newRepository()
	s.start(r.backup())
	s.sql("shop-0", note("a"))
	s.archive("shop-0")
	var isAway atomic.Bool
	seen := far.through(r, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
			if request.Method != http.MethodGet && request.Method != http.MethodHead {
				t.Errorf("the standby has sent %s %s", request.Method, request.URL)
			}
			if isAway.Load() {
				http.Error(response, "away", http.StatusForbidden)
				return
			}
			next.ServeHTTP(response, request)
		})
	})
	far.Apply(kubetest.Cluster(shop, "instances: 2", "source: {standby: {"+seen.field()+"}}"))
	leader := far.AwaitCondition(shop, v1.ConditionReady, "True", "Standby").Status.Primary
	far.awaitAnswer(other(leader), allNotes, "a")

	// The source goes on, on another timeline, and is then lost.
	isAway.Store(true)
	s.sql("shop-0", note("b"))
	s.outputOf(s.everyday("restart", shop))
	s.awaitBackedUp()
	s.sql("shop-0", note("c"))
	s.archive("shop-0")
	s.Kubectl("delete", "pgs", shop)
	far.Patch(shop, "source: {standby: {promote: true}}")
	far.awaitMessage("no WAL arrives")
	require.Equal(t, "t", far.sql(leader, "SELECT pg_is_in_recovery()"), "a repository that cannot be read may have more")
	isAway.Store(false)
	leader = far.awaitReady().Status.Primary
	far.sql(leader, note("d"))
	far.awaitAnswer(other(leader), allNotes, "a b c d")
}
