package e2e

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

func TestTheExampleServesAnApplicationAndSurvivesItsPrimary(t *testing.T) {
	inParallel(t)
	s, elsewhere := newSite(t), newSite(t)
	s.applyExample()
	cluster := s.awaitReady()
	require.EqualValues(t, 3, *cluster.Status.ReadyInstances)
	require.ElementsMatch(t, []string{"node1", "node2", "node3"},
		strings.Fields(s.Kubectl("get", "pods", "--selector="+cluster.Status.Selector, "--output=jsonpath={.items[*].spec.nodeName}")), "members spread over the nodes")

	elsewhere.Kubectl("create", "secret", "generic", "copy", "--from-literal=uri="+s.secretValue("shop-superuser", "uri"))
	elsewhere.startApplication("copy")
	elsewhere.awaitApplication("SELECT ssl, pg_is_in_recovery() FROM pg_stat_ssl WHERE pid = pg_backend_pid()", "t|f")
	_, err := elsewhere.ask("", "CREATE TABLE orders AS SELECT generate_series(1, 500) id")
	require.NoError(t, err)
	_, err = elsewhere.ask("s/sslmode=require/sslmode=disable/", "SELECT")
	require.ErrorContains(t, err, "no encryption")
	_, err = elsewhere.ask("s/@/wrong@/", "SELECT")
	require.ErrorContains(t, err, "password authentication failed")
	_, err = elsewhere.ask("s,//postgres:,//pgsteady:,", "SELECT")
	require.ErrorContains(t, err, "certificate")

	replicas := map[string]bool{}
	s.Await("shop-ro to have led to both replicas", func() error {
		if answer, err := elsewhere.ask("s/shop-rw/shop-ro/", "SELECT pg_is_in_recovery(), inet_server_addr()"); err == nil {
			require.True(t, strings.HasPrefix(answer, "t|"), "shop-ro led to the primary: %s", answer)
			replicas[answer] = true
		}
		return expect("2")(fmt.Sprint(len(replicas)), nil)
	})
	require.NotContains(t, s.Kubectl("get", "endpointslices", "--selector=kubernetes.io/service-name=shop-ro",
		"--output=jsonpath={.items[*].endpoints[*].targetRef.name}"), cluster.Status.Primary)

	s.Kubectl("delete", "pod", cluster.Status.Primary, "--wait=false")
	kubetest.AwaitObject(s.Space, shop, "to have another primary", func(p *v1.Postgres) bool {
		return p.Status.Primary != "" && p.Status.Primary != cluster.Status.Primary
	})
	elsewhere.awaitApplication("CREATE TABLE IF NOT EXISTS later (); SELECT count(*) FROM orders", "500")
	s.awaitAnswer(cluster.Status.Primary, "SELECT pg_is_in_recovery(), count(*) FROM later", "t|0")
	s.awaitReady()
}

func TestMembersRunUnderAnyUserAndGuardPatronisAPI(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	const assigned = "1000680000"
	cluster := s.start("version: 15", "instances: 2", "parameters: {work_mem: 9MB}",
		"podTemplate: {spec: {securityContext: {runAsUser: "+assigned+", runAsGroup: 0, fsGroup: "+assigned+"}}}")
	primary := cluster.Status.Primary
	require.Equal(t, assigned, s.Kubectl("exec", primary, "--container=postgres", "--", "id", "-u"))
	require.Equal(t, "15|9MB|on", s.sql(primary,
		"SELECT left(current_setting('server_version'), 2), current_setting('work_mem'), current_setting('data_checksums')"))
	s.awaitAnswer(primary, "SELECT state FROM pg_stat_replication", "streaming")
	require.NotContains(t, s.Kubectl("logs", primary, "--container=postgres"), "pgsteady: this Patroni", "launch.py must fit the image's Patroni")

	stranger := &http.Client{Transport: &http.Transport{DialContext: nodes.Dial, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	defer stranger.CloseIdleConnections()
	address := "https://" + kubetest.Get[corev1.Pod](s.Space, primary).Status.PodIP + ":8008"
	for call, wanted := range map[string]int{
		"GET /primary": http.StatusOK, "POST /restart": http.StatusForbidden, "POST /switchover": http.StatusForbidden, "PATCH /config": http.StatusForbidden,
	} {
		method, path, _ := strings.Cut(call, " ")
		request, err := http.NewRequestWithContext(t.Context(), method, address+path, http.NoBody)
		require.NoError(t, err)
		response, err := stranger.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		require.Equal(t, wanted, response.StatusCode, call)
	}
	require.Contains(t, s.Kubectl("exec", primary, "--container=postgres", "--", "patronictl", "reload", "shop-patroni", primary, "--force"),
		"Reload request received")
}

// After a node's restart, its pods can have each other's addresses.
func TestAMemberStartsAlthoughAnotherPodHasItsFormerAddress(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	primary := s.start("instances: 2").Status.Primary
	replica := other(primary)
	s.signal(replica, "bin/patroni", syscall.SIGSTOP)
	pod, taken := kubetest.Get[corev1.Pod](s.Space, replica), kubetest.Get[corev1.Pod](s.Space, primary).Status.PodIP
	s.Kubectl("annotate", "--overwrite", "pod", replica, "status="+strings.ReplaceAll(pod.Annotations["status"], pod.Status.PodIP+":", taken+":"))
	s.signal(replica, "bin/patroni", syscall.SIGKILL)
	kubetest.AwaitObject(s.Space, replica, "to serve at its own address again", func(now *corev1.Pod) bool {
		return now.Status.ContainerStatuses[0].RestartCount > 0 && members.IsReady(now) && strings.Contains(now.Annotations["status"], now.Status.PodIP+":")
	})
}
