package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

// planted are secrets that no Secret has, by the place where kubectl shows each.
var planted = map[string]string{
	"a sidecar's variable": "zq1-in-a-variable", "its arguments and its log": "zq2-in-an-argument", "a parameter": "zq3-in-a-parameter",
	"an hba line": "zq4-in-an-hba-line", "an annotation": "zq5-in-an-annotation", "a failed ALTER ROLE": "zq6-in-a-statement",
	"a syntax error": "zq7-in-a-syntax-error", "a statement's second line": "zq8-on-a-second-line", "a row": "zq9-in-a-row", "a raised error": "zq0-in-a-raise",
}

// startWithSecrets starts a cluster that has one wherever a spec can. Plain kubectl apply copies them all into an annotation.
func (s site) startWithSecrets(r repository) {
	s.T.Helper()
	s.secret("passphrase", map[string]string{"password": "a passphrase of the repository"})
	manifest := kubetest.Cluster(shop, "instances: 2", "pooler: {instances: 1}", application,
		strings.Replace(r.backup(), "repository: {", "repository: {encryption: {secretKeyRef: {name: passphrase, key: password}}, ", 1),
		fmt.Sprintf(`sidecars: [{name: shipper, image: %q, command: [sh, -c, "echo %s; trap exit TERM; sleep infinity & wait"], env: [{name: UPSTREAM, value: %s}]}]`,
			testenv.PostgresImage(17), planted["its arguments and its log"], planted["a sidecar's variable"]),
		"parameters: {app.signing: "+planted["a parameter"]+", log_statement: ddl}",
		`hba: ['host all nobody all ldap ldapserver=localhost ldapbasedn=dc ldapbinddn=me ldapbindpasswd=`+planted["an hba line"]+`', hostssl all all all scram-sha-256]`,
		"podTemplate: {metadata: {annotations: {example.com/hook: "+planted["an annotation"]+"}}}")
	_, err := s.Try(manifest, "apply", "--filename=-")
	require.NoError(s.T, err)
	s.awaitReady()
}

// reportFiles returns the files of a new report, by their names.
func (s site) reportFiles(flags ...string) map[string]string {
	s.T.Helper()
	packed, err := s.everyday(append([]string{"report", shop, "--output=-"}, flags...)...).Output()
	require.NoError(s.T, err)
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(s.T, err)
	files := map[string]string{}
	for archive := tar.NewReader(unpacked); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		require.NoError(s.T, err)
		text, err := io.ReadAll(archive)
		require.NoError(s.T, err)
		files[strings.TrimPrefix(header.Name, "shop-report/")] = string(text)
	}
}

// allSecrets are the planted ones, every password and key in the namespace, and the server's verifiers.
func (s site) allSecrets(primary string) map[string]string {
	secrets := maps.Clone(planted)
	var stored corev1.SecretList
	require.NoError(s.T, s.Client.List(s.T.Context(), &stored))
	for _, secret := range stored.Items {
		for key, value := range secret.Data {
			switch name := secret.Name + "/" + key; {
			case strings.HasSuffix(key, ".key"):
				secrets[name] = strings.Split(string(value), "\n")[2] // The lines before it are much the same in every key.
			case strings.Contains(key, "password"), strings.HasPrefix(key, "AWS_"), strings.Contains(key, "uri"), strings.HasSuffix(key, ".json"):
				secrets[name] = string(value)
			}
		}
	}
	for line := range strings.Lines(s.sql(primary, "SELECT rolname, split_part(rolpassword, '$', 3) FROM pg_authid WHERE rolpassword IS NOT NULL")) {
		role, keys, _ := strings.Cut(strings.TrimSpace(line), "|")
		secrets["the verifier of "+role] = keys
	}
	maps.DeleteFunc(secrets, func(_, value string) bool { return value == "" })
	return secrets
}

// leaksIn names the secrets in a text: plain, or at any place within base64, also if lines were folded.
func leaksIn(text string, secrets map[string]string) (leaked []string) {
	text = strings.Join(strings.Fields(text), "")
	for name, value := range secrets {
		spellings := []string{strings.Join(strings.Fields(value), "")}
		for skipped := range 3 {
			whole := value[skipped:]
			spellings = append(spellings, base64.StdEncoding.EncodeToString([]byte(whole[:len(whole)/3*3])))
		}
		if slices.ContainsFunc(spellings, func(spelling string) bool { return strings.Contains(text, spelling) }) {
			leaked = append(leaked, name)
		}
	}
	return leaked
}

func (s site) searchAReport() {
	t := s.T
	primary, _ := s.roles()
	s.sql(primary, "CREATE TABLE tokens (token text PRIMARY KEY); INSERT INTO tokens VALUES ('"+planted["a row"]+"')")
	for _, statement := range []string{
		"ALTER ROLE nobody PASSWORD '" + planted["a failed ALTER ROLE"] + "'",
		"ALTER ROLE app PASWORD\n'" + planted["a statement's second line"] + "'",
		"ALTER ROLE app '" + planted["a syntax error"] + "'",
		"ALTER ROLE nobody PASSWORD '" + s.secretValue("shop-app", "password") + "'",
		"DO $$ BEGIN EXECUTE format('ALTER ROLE nobody PASSWORD %L', (SELECT rolpassword FROM pg_authid WHERE rolname = 'app')); END $$",
		"INSERT INTO tokens TABLE tokens",
		"DO $$ BEGIN RAISE '" + planted["a raised error"] + "'; END $$",
	} {
		s.failSQL(primary, statement)
	}
	s.Await("the last error to be logged", func() error {
		return matches(planted["a raised error"])(s.Kubectl("logs", primary, "--container=postgres"))
	})
	secrets := s.allSecrets(primary)
	require.Subset(t, slices.Collect(maps.Keys(secrets)), []string{
		"shop-superuser/password", "shop-app/password", "shop-members-ca/tls.key", "shop-members/tls.key", "shop-pooler-tls/tls.key",
		"s3-keys/AWS_SECRET_ACCESS_KEY", "passphrase/password", "the verifier of app",
	})

	// The search finds every one of them in what a person would paste without this command.
	pasted := s.Kubectl("get", "pgs,pods,secrets", "--output=yaml") + s.Kubectl("logs", primary, "--container=postgres") + s.sql(primary, "TABLE pg_shadow")
	require.ElementsMatch(t, slices.Collect(maps.Keys(secrets)), leaksIn(pasted, secrets))

	// Who may not read Secrets gets no help from their values.
	s.Kubectl("create", "role", "on-call", "--verb=get,list", "--resource=postgreses.pgsteady.io,statefulsets,pods,pods/log,configmaps,persistentvolumeclaims,events")
	s.Kubectl("create", "rolebinding", "on-call", "--role=on-call", "--user=on-call")
	s.Await("the rights", func() error { return expect("yes")(s.Try("", "auth", "can-i", "list", "pods", "--as=on-call")) })
	whole, limited := s.reportFiles(), s.reportFiles("--as=on-call")
	for _, files := range []map[string]string{whole, limited} {
		for name, text := range files {
			assert.Empty(t, leaksIn(text, secrets), name)
		}
		require.Regexp(t, `role \\"nobody\\" does not exist`, files["logs/"+primary+"/postgres.log"])
		require.Contains(t, files["objects/"+s.Name+"/postgres/shop.yaml"], "name: UPSTREAM")
		require.Contains(t, files["events.txt"], "Pod/shop-0")
		require.Contains(t, files["status.txt"], primary+" is the primary")
		require.Contains(t, files["missing.txt"], "the log of shop-0/shipper")
	}
	require.Regexp(t, `(?s)Kubernetes: v1\..*operator in pgsteady-system.*shop-0: postgres \(PostgreSQL\) 17.*patroni 4.*pgBackRest 2`, whole["versions.txt"])
	require.Contains(t, whole["objects/"+s.Name+"/secret/s3-keys.yaml"], "AWS_SECRET_ACCESS_KEY: '[redacted]'")
	var operatorLog string
	for name, text := range whole {
		if strings.HasSuffix(name, "/operator.log") {
			operatorLog += text
		}
	}
	require.Contains(t, operatorLog, `"namespace":"`+s.Name+`"`)
	require.Equal(t, strings.Count(operatorLog, `,"namespace":"`+s.Name+`"`), strings.Count(operatorLog, `,"namespace":"test-`), "it is about this namespace alone")
	require.Regexp(t, `(?s)Secret objects in .* forbidden.*the operator's version`, limited["missing.txt"])
}
