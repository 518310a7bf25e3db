package e2e

import (
	"cmp"
	"context"
	"encoding/base64"
	"flag"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/testenv"
)

var (
	zalandoImage     = flag.String("zalando-image", "", "an image of Zalando's operator, in buildah's store")
	zalandoManifests = flag.String("zalando-manifests", "", "the directory manifests of that operator's repository")
)

const acid = "acid-shop"

// zalandoSetup is the configuration of that operator, and more of its cluster's spec.
type zalandoSetup struct {
	configMaps, ownerReferences, md5 bool
	locale, size, version            string
}

// spiloImage has Patroni 3 and an older C library for version 15, and Patroni 4 for 17.
func (s site) spiloImage(version string) string {
	debian, err := testenv.DebianImage(s.T.Context(), map[string]string{"15": "bookworm", "17": "trixie"}[version])
	require.NoError(s.T, err)
	copyIn := func(name string) string {
		text, err := os.ReadFile(filepath.Join("testdata", "spilo", name))
		require.NoError(s.T, err)
		return "mkdir -p /spilo && echo " + base64.StdEncoding.EncodeToString(text) + " | base64 -d >/spilo/" + name
	}
	return s.derive("spilo-"+version, debian, copyIn("install.sh")+" && sh /spilo/install.sh "+version+"\nRUN "+copyIn("launch.py")+" && "+copyIn("post_init.sql")+
		"\nCMD [\"python3\", \"/spilo/launch.py\"]")
}

// startZalando has that operator run two members and a pooler in this namespace.
func (s site) startZalando(setup zalandoSetup) {
	if *zalandoImage == "" || *zalandoManifests == "" {
		s.T.Skip("this needs Zalando's operator: give -zalando-image and -zalando-manifests")
	}
	require.NoError(s.T, nodes.LoadImage(s.T.Context(), *zalandoImage))
	version := cmp.Or(setup.version, "15")
	spilo := s.spiloImage(version)
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(*zalandoManifests, name))
		require.NoError(s.T, err)
		return strings.ReplaceAll(string(text), "namespace: default", "namespace: "+s.Name)
	}
	s.Kubectl("label", "namespace", s.Name, "--overwrite", "pod-security.kubernetes.io/enforce=privileged")
	s.Apply(strings.Replace(read("operator-service-account-rbac.yaml"), "kind: ClusterRoleBinding\nmetadata:\n  name: postgres-operator", "kind: ClusterRoleBinding\nmetadata:\n  name: zalando-"+s.Name, 1))
	s.T.Cleanup(func() {
		_, err := s.API.Kubectl(context.Background(), "", "delete", "clusterrolebinding", "zalando-"+s.Name)
		assert.NoError(s.T, err)
	})
	s.Apply(read("configmap.yaml"))
	s.Kubectl("patch", "configmap", "postgres-operator", "--patch", fmt.Sprintf(`data: {watched_namespace: %s, docker_image: %q, connection_pooler_image: %[2]q,
		kubernetes_use_configmaps: "%t", enable_owner_references: "%t", enable_finalizers: "%[4]t", spilo_runasuser: "101", spilo_runasgroup: "103", spilo_fsgroup: "103",
		connection_pooler_default_cpu_request: 10m, default_cpu_request: 10m, enable_teams_api: "false", teams_api_url: "", pam_configuration: "", resync_period: 1m,
		persistent_volume_claim_retention_policy: "when_deleted:delete,when_scaled:delete", debug_logging: "false"}`, s.Name, spilo, setup.configMaps, setup.ownerReferences))
	deployment := read("postgres-operator.yaml")
	at := strings.Index(deployment, "image: ")
	s.Apply(deployment[:at] + "image: " + *zalandoImage + deployment[at+strings.Index(deployment[at:], "\n"):])
	s.Kubectl("rollout", "status", "--timeout=3m", "deployment/postgres-operator")
	s.Await("its kind", func() error {
		_, err := s.Try("", "get", "postgresqls")
		return err
	})
	s.Apply(`{apiVersion: acid.zalan.do/v1, kind: postgresql, metadata: {name: ` + acid + `}, spec: {teamId: acid, numberOfInstances: 2, volume: {size: ` + cmp.Or(setup.size, "1Gi") + `},
		postgresql: {version: "` + version + `", parameters: {password_encryption: ` + map[bool]string{true: "md5", false: "scram-sha-256"}[setup.md5] + `}}, patroni: {initdb: {locale: ` + strconv.Quote(setup.locale) + `}}, enableConnectionPooler: true, connectionPooler: {numberOfInstances: 1},
		users: {app: []}, databases: {orders: app}, preparedDatabases: {stock: {defaultUsers: true}}}}`)
	s.Await(acid+" to run", func() error {
		return expect("Running")(s.Try("", "get", "postgresql", acid, "--output=jsonpath={.status.PostgresClusterStatus}"))
	})
	s.Kubectl("rollout", "status", "--timeout=3m", "deployment/"+acid+"-pooler")
	s.awaitAnswer(s.oldPrimary(), "SELECT count(*) FROM pg_stat_replication", "1")
}

func (s site) oldPrimary() (name string) {
	s.Await("a primary of "+acid, func() error {
		name = s.Kubectl("get", "pods", "--selector=application=spilo,spilo-role=master,cluster-name="+acid, "--output=jsonpath={.items[*].metadata.name}")
		return expect("1")(strconv.Itoa(len(strings.Fields(name))), nil)
	})
	return name
}

func zalandoSecret(user string) string {
	return strings.ReplaceAll(user, "_", "-") + "." + acid + ".credentials.postgresql.acid.zalan.do"
}

// zalandoURI is what an application builds from its Secret and a host.
func (s site) zalandoURI(user, host, database string) string {
	return "postgresql://" + url.UserPassword(user, s.secretValue(zalandoSecret(user), "password")).String() + "@" + host + "/" + database + "?sslmode=require&default_query_exec_mode=simple_protocol"
}
