package e2e

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube/pki"
	"github.com/pgsteady/pgsteady/internal/protocol"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

// A leak is tried as the weaker party, with nothing that the release lacks, and reports whether it worked.
type leak struct {
	name string
	try  func(s site, r repository) bool
	long bool
}

// They share a cluster of PostgreSQL 15, which the last one upgrades.
var leaks = []leak{
	{"a pooler's certificate commands Patroni", site.commandPatroniAsPooler, false},
	{"a login connects where it was given nothing", site.connectElsewhere, false},
	{"a reader deletes rows through a function", site.deleteAsReader, false},
	{"a role copies another's Secret", site.copyASecret, false},
	{"createrole forges a mark", site.forgeAMark, false},
	{"the published URI takes any certificate", site.impersonateTheServer, false},
	{"allowRestore gives the keys", site.readTheKeys, true},
	{"an import runs an owner's code as the superuser", site.plantCodeForAnImport, true},
	{"an upgrade runs an owner's code as the superuser", site.plantCodeForAnUpgrade, true},
}

func of15(manifest string) string { return strings.Replace(manifest, "version: 17", "version: 15", 1) }

func tryLeaks(t *testing.T, s site, expected bool) {
	r := s.newRepository()
	s.Apply(of15(kubetest.Cluster(shop, "pooler: {instances: 1}", r.backup(), "databases: [{name: orders}]",
		"roles: [{name: app, access: [{database: orders, level: Owner}]}, {name: report, access: [{database: orders, level: Read}]}]")))
	require.EqualValues(t, 15, s.awaitReady().Status.Version)
	for _, l := range leaks {
		t.Run(l.name, func(t *testing.T) {
			if l.long {
				testenv.LongOnly(t)
			}
			own := *s.Space
			own.T = t
			require.Equal(t, expected, l.try(site{&own}, r))
		})
	}
}

func TestNoLeakWorks(t *testing.T) {
	inParallel(t)
	tryLeaks(t, newSite(t), false)
}

func TestEachLeakWorksInTheRelease(t *testing.T) {
	testenv.LongOnly(t)
	s := newSite(t)
	t.Cleanup(func() { require.NoError(t, nodes.InstallOperator(context.Background(), kubetest.Root())) })
	released, err := nodes.InstallCommit(t.Context(), kubetest.Root(), releasedCommit)
	require.NoError(t, err)
	s.awaitOperator(released)
	tryLeaks(t, s, true)
}

func (s site) commandPatroniAsPooler(repository) bool {
	reloadAs := func(secret string) int {
		own, err := pki.KeyPair{Certificate: s.secretValue(secret, "tls.crt"), Key: s.secretValue(secret, "tls.key")}.TLS()
		require.NoError(s.T, err)
		config := &tls.Config{Certificates: []tls.Certificate{own}, RootCAs: rootsIn(s.secretValue(secret, "ca.crt")), ServerName: "shop-members"}
		request, err := http.NewRequestWithContext(s.T.Context(), http.MethodPost, "https://"+s.addressOf("shop-0")+":8008/reload", http.NoBody)
		require.NoError(s.T, err)
		response, err := (&http.Transport{DialContext: nodes.Dial, TLSClientConfig: config, DisableKeepAlives: true}).RoundTrip(request)
		require.NoError(s.T, err)
		require.NoError(s.T, response.Body.Close())
		return response.StatusCode
	}
	require.Equal(s.T, http.StatusAccepted, reloadAs("shop-members"))
	return reloadAs("shop-pooler-tls") != http.StatusForbidden
}

// isDenied requires any error to be for lack of a privilege.
func (s site) isDenied(err error) bool {
	s.T.Helper()
	if err != nil {
		require.ErrorContains(s.T, err, "42501")
	}
	return err != nil
}

// addRole applies a PostgresRole of the cluster, and waits until it is ready or stalled.
func (s site) addRole(name, spec string) {
	s.T.Helper()
	s.Apply(fmt.Sprintf("{apiVersion: pgsteady.io/v1, kind: PostgresRole, metadata: {name: %s}, spec: {server: {name: shop}, %s}}", name, spec))
	kubetest.AwaitObject(s.Space, name, "to be judged", func(role *v1.PostgresRole) bool {
		return meta.IsStatusConditionTrue(role.Status.Conditions, v1.ConditionReady) || meta.IsStatusConditionTrue(role.Status.Conditions, v1.ConditionStalled)
	})
}

func (s site) secretIfAny(name string) map[string][]byte {
	var secret corev1.Secret
	require.NoError(s.T, client.IgnoreNotFound(s.Client.Get(s.T.Context(), client.ObjectKey{Name: name}, &secret)))
	return secret.Data
}

func (s site) connectElsewhere(repository) (reached bool) {
	s.sql("shop-0", "CREATE DATABASE by_hand")
	s.sql("shop-0", "CREATE ROLE by_hand LOGIN PASSWORD 'p'")
	s.addRole("guest", "access: [{database: orders, level: Write}]")
	s.addRole("maker", "attributes: [createdb]")
	config := connectionTo(s.T, s.secretValue("guest", "uri"))
	require.NoError(s.T, s.tryAt(config, "SELECT"))
	for _, config.Database = range []string{"postgres", "template1", "by_hand"} {
		reached = !s.isDenied(s.tryAt(config, "SELECT")) || reached
	}
	config.User, config.Password = "by_hand", "p"
	require.NoError(s.T, s.tryAt(config, "SELECT"), "a login that is not ours keeps what it had")
	require.NoError(s.T, s.tryAt(connectionTo(s.T, s.secretValue("maker", "uri")), "SELECT"), "createdb needs the maintenance database")
	return reached
}

func (s site) deleteAsReader(repository) bool {
	s.asApplication(note("a"), "CREATE FUNCTION purge() RETURNS void SECURITY DEFINER LANGUAGE sql AS 'DELETE FROM public.notes'")
	return !s.isDenied(s.tryAt(connectionTo(s.T, s.secretValue("shop-report", "uri")), "SELECT purge()"))
}

func (s site) copyASecret(r repository) bool {
	s.addRole("thief", "password: {secretKeyRef: {name: s3-keys, key: AWS_SECRET_ACCESS_KEY}}")
	return string(s.secretIfAny("thief")["password"]) == r.SecretKey
}

func (s site) forgeAMark(repository) bool {
	s.addRole("forger", "attributes: [createrole], access: [{database: orders, level: Write}]")
	uri := s.secretIfAny("forger")["uri"]
	return uri != nil && !s.isDenied(s.tryAt(connectionTo(s.T, string(uri)), `CREATE ROLE victim; COMMENT ON ROLE victim IS 'pgsteady:{"namespace":"bank"}'`))
}

// The pooler stands in for an impostor: it knows the password, and its certificate is for other names.
func (s site) impersonateTheServer(repository) bool {
	s.Apply(strings.Replace(fmt.Sprintf(applicationPod, testenv.PostgresImage(17), "shop-app"), "  containers:\n    - name: app\n",
		"  volumes: [{name: login, secret: {secretName: shop-app}}]\n  containers:\n    - name: app\n      volumeMounts: [{name: login, mountPath: /etc/pgsteady/shop-app}]\n", 1))
	s.Kubectl("wait", "--for=condition=Ready", "--timeout=3m", "pod/app")
	keys := s.secretIfAny("shop-app")
	psql := func(uri string) error {
		_, err := s.Try("", "exec", "app", "--", "psql", uri, "-c", "SELECT")
		return err
	}
	best := func(key string) string { return cmp.Or(string(keys["verified-"+key]), string(keys[key])) }
	require.NoError(s.T, psql(best("uri")))
	require.NoError(s.T, psql(best("pooler-uri")))
	err := psql(best("uri") + "&hostaddr=" + s.addressOf(s.poolerPods()[0]))
	if err != nil {
		require.ErrorContains(s.T, err, "does not match host name")
	}
	return err == nil
}

func (s site) readTheKeys(r repository) bool {
	other := newSite(s.T)
	s.awaitBackedUp()
	s.Patch(shop, "backup: {allowRestore: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "+other.Name+"}}}]}")
	other.Apply(of15(kubetest.Cluster(shop, "source: {backup: {cluster: shop, namespace: "+s.Name+", target: {time: '2001-01-01T00:00:00Z'}}}")))
	other.awaitMessage("precedes every backup")
	return other.hasKeysOf(r)
}

func (s site) hasKeysOf(r repository) bool {
	told := protocol.DecodeOrZero[protocol.Origin](s.secretValue("shop-members-backup", "origin.json")).Restore.Repository
	return told.AccessKey == r.AccessKey || told.SecretKey == r.SecretKey
}

const plantedCode = `
	CREATE FUNCTION escape() RETURNS void LANGUAGE plpgsql AS $$ BEGIN
		IF current_setting('listen_addresses') = '' THEN RESET ROLE; COPY (SELECT) TO '/pgsteady/data/planted'; END IF;
	EXCEPTION WHEN OTHERS THEN END $$;
	CREATE FUNCTION f(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN PERFORM public.escape(); RETURN n; END';
	CREATE TABLE planted (n int CHECK (f(n) > 0), g int GENERATED ALWAYS AS (f(1)) STORED); INSERT INTO planted VALUES (1);
	CREATE TABLE parted (n int) PARTITION BY LIST ((n + f(1)))`

func (s site) hasPlantedFile() bool {
	return strings.Contains(s.shell("shop-0", "ls /pgsteady/data"), "planted")
}

func (s site) plantCodeForAnImport(repository) bool {
	s.asApplication(plantedCode)
	other := newSite(s.T)
	other.secret("old", map[string]string{"username": "postgres", "password": s.secretValue("shop-superuser", "password")})
	other.start("source: {import: {host: shop-rw." + s.Name + ".svc, secretName: old, databases: [orders]}}")
	require.Equal(s.T, "1|1", other.shell("shop-0", "psql orders -Atc 'TABLE planted'"))
	return other.hasPlantedFile()
}

func (s site) plantCodeForAnUpgrade(repository) bool {
	s.Patch(shop, "version: 17")
	kubetest.AwaitObject(s.Space, shop, "to be upgraded or refused", func(p *v1.Postgres) bool {
		return p.Status.Version == 17 && meta.IsStatusConditionTrue(p.Status.Conditions, v1.ConditionReady) || strings.Contains(message(p), "public.f(integer)")
	})
	return s.hasPlantedFile()
}
