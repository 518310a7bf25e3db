package e2e

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

var (
	cnpgImage    = flag.String("cnpg-image", "", "an image of CloudNativePG's operator, in buildah's store")
	cnpgManifest = flag.String("cnpg-manifest", "", "the manifest that installs that operator")
	peerRounds   = flag.Int("rounds", 3, "runs of each operator in BenchmarkBesideCloudNativePG")
)

// contender is one way to run three members, in a resource named shop.
type contender struct {
	name, manifest, primaryLabel string
	// memberLabel selects the members' pods.
	memberLabel string
	uri         func(site) string
	// operator is its Deployment, with the flag for its namespace.
	operator []string
	// restart asks for new pods.
	restart func(site)
}

// Both wait for one replica, go on without one, promote none that may lack a commit, and end a rollout with a switchover.
const cnpgCluster = `{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: shop}, spec: {
	instances: 3, imageName: %q, postgresUID: 999, postgresGID: 999, storage: {size: 1Gi}, primaryUpdateMethod: switchover,
	postgresql: {synchronous: {method: any, number: 1, dataDurability: preferred, failoverQuorum: true}}}}`

// BenchmarkBesideCloudNativePG reports pgsteady's figures over that operator's, as medians of alternating
// runs on the same PostgreSQL image. Run it with -benchtime 1x.
func BenchmarkBesideCloudNativePG(b *testing.B) {
	if *cnpgImage == "" || *cnpgManifest == "" {
		b.Skip("give -cnpg-image and -cnpg-manifest")
	}
	ours := contender{
		name: "pgsteady", manifest: kubetest.Cluster(shop, "instances: 3"),
		primaryLabel: "pgsteady.io/role=primary", memberLabel: "pgsteady.io/component=postgres",
		uri:      func(s site) string { return s.secretValue("shop-superuser", "uri") },
		operator: []string{"deployment/pgsteady", systemNamespace},
		restart:  func(s site) { s.Kubectl("rollout", "restart", "statefulset/shop") },
	}
	theirs := contender{
		name: "CloudNativePG", manifest: fmt.Sprintf(cnpgCluster, testenv.PostgresImage(17)),
		primaryLabel: "cnpg.io/instanceRole=primary", memberLabel: "cnpg.io/podRole=instance",
		uri: func(s site) string {
			return "postgresql://app:" + s.secretValue("shop-app", "password") + "@shop-rw." + s.Name + ".svc/app"
		},
		operator: []string{"deployment/cnpg-controller-manager", "--namespace=cnpg-system"},
		restart: func(s site) {
			s.Kubectl("annotate", "cluster.postgresql.cnpg.io/shop", "kubectl.kubernetes.io/restartedAt="+time.Now().Format(time.RFC3339))
		},
	}
	newSite(b).installCloudNativePG(theirs.operator)
	figures := map[string]map[string][]float64{}
	for range *peerRounds {
		for _, c := range []contender{ours, theirs} {
			for measure, value := range c.run(newSite(b)) {
				if figures[measure] == nil {
					figures[measure] = map[string][]float64{}
				}
				figures[measure][c.name] = append(figures[measure][c.name], value)
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	for _, measure := range slices.Sorted(maps.Keys(figures)) {
		own, other := figures[measure][ours.name], figures[measure][theirs.name]
		b.Logf("%s: %s %.2f, %s %.2f", measure, ours.name, own, theirs.name, other)
		b.ReportMetric(median(own)/median(other), measure+"-ratio")
	}
}

func (s site) installCloudNativePG(operator []string) {
	require.NoError(s.T, nodes.LoadImage(s.T.Context(), *cnpgImage))
	manifest, err := os.ReadFile(*cnpgManifest)
	require.NoError(s.T, err)
	text := regexp.MustCompile(`\S+/cloudnative-pg:\S+`).ReplaceAllLiteralString(string(manifest), *cnpgImage)
	text = strings.ReplaceAll(text, "imagePullPolicy: Always", "imagePullPolicy: IfNotPresent")
	s.T.Cleanup(func() {
		_, err := s.API.Kubectl(context.Background(), text, "delete", "--filename=-")
		assert.NoError(s.T, err)
	})
	_, err = s.API.Kubectl(s.T.Context(), text, "apply", "--server-side", "--force-conflicts", "--filename=-")
	require.NoError(s.T, err)
	s.Kubectl(append([]string{"rollout", "status", "--timeout=3m"}, operator...)...)
}

// run returns seconds, and MiB for the memory.
func (c contender) run(s site) map[string]float64 {
	var applied time.Time
	s.Await("the manifest to be admitted", func() error {
		applied = time.Now()
		_, err := s.Try(c.manifest, "apply", "--filename=-")
		return err
	})
	c.awaitMembers(s, nil)
	figures := map[string]float64{"ready": time.Since(applied).Seconds()}

	primary := c.awaitPrimary(s, "", 2)
	time.Sleep(15 * time.Second) // For what the start has left behind.
	figures["member-memory"], figures["agent-memory"] = c.memory(s)

	figures["switchover"] = c.timeWithoutWrites(s, func() {
		s.Kubectl("cordon", s.nodeOf(primary))
		primary = c.awaitPrimary(s, primary, 2)
	}).Seconds()
	s.Kubectl("uncordon", "--selector=kubernetes.io/hostname")

	before := c.awaitMembers(s, nil)
	figures["rollout"] = c.timeWithoutWrites(s, func() {
		c.restart(s)
		c.awaitMembers(s, before)
		primary = c.awaitPrimary(s, "", 2)
	}).Seconds()

	// CloudNativePG fails over only while its operator runs.
	node := s.nodeOf(primary)
	c.keepOperatorOff(s, node)
	figures["lost-node"] = c.timeWithoutWrites(s, func() {
		require.NoError(s.T, nodes.StopNode(s.T.Context(), node))
		c.awaitPrimary(s, primary, 1)
	}).Seconds()
	require.NoError(s.T, nodes.StartNode(s.T.Context(), node))
	c.keepOperatorOff(s, "")
	s.Kubectl("delete", "namespace", s.Name, "--wait=false")
	s.Kubectl("delete", "pods", "--all", "--grace-period=1")
	newSite(s.T).awaitWorkingOperator()
	return figures
}

// awaitMembers waits for three ready pods, none of which is among the former ones.
func (c contender) awaitMembers(s site, former []types.UID) (ready []types.UID) {
	selector, err := labels.Parse(c.memberLabel)
	require.NoError(s.T, err)
	s.Await("three ready members", func() error {
		var pods corev1.PodList
		err := s.Client.List(s.T.Context(), &pods, client.MatchingLabelsSelector{Selector: selector})
		ready = nil
		for _, pod := range pods.Items {
			if members.IsReady(&pod) && !slices.Contains(former, pod.UID) {
				ready = append(ready, pod.UID)
			}
		}
		return expect("3")(strconv.Itoa(len(ready)), err)
	})
	return ready
}

// memory is the mean over the members: of all processes in a pod with their shares of common pages,
// and of what is resident in the first process.
func (c contender) memory(s site) (member, agent float64) {
	pods := strings.Fields(s.Kubectl("get", "pods", "--selector="+c.memberLabel, "--output=jsonpath={.items[*].metadata.name}"))
	mebibytes := func(process testenv.Process, field string) float64 {
		text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", process.PID)) // A backend may have ended.
		_, rest, _ := strings.Cut(string(text), "\n"+field+":")
		var kibibytes float64
		_, _ = fmt.Sscan(rest, &kibibytes)
		return kibibytes / 1024 / float64(len(pods))
	}
	for _, pod := range pods {
		processes, err := nodes.PodProcesses(s.T.Context(), s.Name, pod)
		require.NoError(s.T, err)
		agent += mebibytes(processes[0], "Rss")
		for _, process := range processes {
			member += mebibytes(process, "Pss")
		}
	}
	return member, agent
}

// keepOperatorOff takes the name of a node, or "" to allow all.
func (c contender) keepOperatorOff(s site, node string) {
	affinity := "null"
	if node != "" {
		affinity = `{nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
			{matchFields: [{key: metadata.name, operator: NotIn, values: [` + node + `]}]}]}}}`
	}
	s.Kubectl(append([]string{"patch", "--patch=spec: {template: {spec: {affinity: " + affinity + "}}}"}, c.operator...)...)
	s.Kubectl(append([]string{"rollout", "status", "--timeout=3m"}, c.operator...)...)
	time.Sleep(20 * time.Second) // The new pod may have to wait for the leader's lease.
}

// awaitPrimary waits for a primary other than the former one, from which some replicas stream.
func (c contender) awaitPrimary(s site, former string, replicas int) (primary string) {
	s.Await("a primary", func() error {
		labelled := strings.Fields(s.Kubectl("get", "pods", "--selector="+c.primaryLabel, "--output=jsonpath={.items[*].metadata.name}"))
		if labelled = slices.DeleteFunc(labelled, func(pod string) bool { return pod == former }); len(labelled) != 1 {
			return fmt.Errorf("there are %v", labelled)
		}
		primary = labelled[0]
		return nil
	})
	s.Await("its replicas", func() error {
		return expect(fmt.Sprint(replicas))(s.Try("", "exec", primary, "--container=postgres", "--", "sh", "-c",
			`psql -h "${PGHOST:-/tmp}" -U postgres -Atc "SELECT count(*) FROM pg_stat_replication WHERE state = 'streaming'"`))
	})
	return primary
}

func (c contender) timeWithoutWrites(s site, event func()) time.Duration {
	w := s.startWriterAt(c.uri(s), time.Second)
	event()
	w.awaitCommits()
	w.stop()
	w.Await("an empty table", func() error { return w.once("TRUNCATE ledger") })
	return w.longestGap
}
