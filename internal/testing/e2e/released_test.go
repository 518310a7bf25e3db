package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

// releasedCommit is the last release, from which an upgrade must work.
const releasedCommit = "b1330ce"

func TestAnUpgradeFromTheReleaseRestartsNothingAndKeepsEverything(t *testing.T) {
	testenv.LongOnly(t)
	const synchronousStandbys = "SHOW synchronous_standby_names"
	s, tenant, kept, clone, asynchronous := newSite(t), newSite(t), newSite(t), newSite(t), newSite(t)
	t.Cleanup(func() { require.NoError(t, nodes.InstallOperator(context.Background(), kubetest.Root())) })
	released, err := nodes.InstallCommit(t.Context(), kubetest.Root(), releasedCommit)
	require.NoError(t, err)
	s.awaitOperator(released)

	r, keptManifest := s.newRepository(), kubetest.Cluster(shop, "instances: 2", application)
	kept.Apply(keptManifest)
	asynchronous.Apply(kubetest.Cluster(shop, "instances: 2", "replication: {synchronous: 0}"))
	s.Apply(kubetest.Cluster(shop, "instances: 2", "pooler: {}", application, r.backup(),
		fmt.Sprintf("tenants: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}}]", tenant.Name)))
	tenant.applyApplication(s)

	kept.awaitReady()
	kept.asApplication(note("kept"))
	keptLogins := kept.logins()
	kept.Kubectl("delete", "pgs", shop)

	primary := s.awaitReady().Status.Primary
	tenant.awaitReason("pgrole/billing-app", "Ready")
	s.awaitBackedUp()
	s.asApplication(note("a"))
	backup := s.takeBackup("released", "full")
	s.asApplication(note("b"))
	s.archive(primary)
	kept.AwaitObjects(shop, slices.Insert(kubetest.Kept(shop, 2), 7, "secret/shop-app"))
	require.Equal(t, slices.Repeat([]string{released}, 4), s.agentImages())
	lives, logins, tenantLogins := s.everyLife(), s.logins(), tenant.logins()
	require.Subset(t, logins, []string{s.secretValue("shop-superuser", "uri"), s.secretValue("shop-app", "pooler-uri")})
	require.Contains(t, tenantLogins, tenant.secretValue("billing-app", "uri"))
	asynchronous.awaitReady()
	asynchronousLives := asynchronous.everyLife()
	require.Equal(t, new(int32(0)), s.awaitReady().Spec.Replication.Synchronous, "the release stores its default")
	require.Empty(t, s.sql(primary, synchronousStandbys))
	image := s.imageOf(primary)
	pooled := s.startRenewingWriter(s.secretValue("shop-app", "pooler-uri"))

	planned := s.outputOf(s.everyday("plan", "--all", "--agent-image="+testenv.OperatorImage, "--fail-on=restart,data-loss"))
	require.Contains(t, planned, "shop-0, shop-1, shop-pooler; the spec did not ask for that")
	require.NoError(t, nodes.InstallOperator(t.Context(), kubetest.Root()))
	s.awaitOperator(testenv.OperatorImage)
	s.AwaitCondition(shop, v1.ConditionRestartPending, "True", "PodOutdated")
	kept.Apply(keptManifest)
	clone.Apply(r.Secret("s3-keys"))
	clone.Apply(kubetest.Cluster(shop, application, "source: {backup: {"+r.field()+"}}"))

	kept.awaitReady()
	kept.requireLogins(keptLogins)
	require.Equal(t, "kept", kept.asApplication(allNotes))
	require.Equal(t, slices.Repeat([]string{testenv.OperatorImage}, 2), kept.agentImages())
	kept.AwaitCondition(shop, v1.ConditionRestartPending, "False", "UpToDate")
	clone.awaitReady()
	require.Equal(t, "a b", clone.asApplication(allNotes))

	// Only the 0 that nobody wrote goes. The released agent has no watchdog, and status says so.
	require.Nil(t, s.AwaitCondition(shop, v1.ConditionDurable, "False", "Unfenced").Spec.Replication.Synchronous)
	require.Empty(t, s.awaitReady().Spec.Roles[0].DeletionPolicy, "nobody wrote Retain either")
	s.awaitAnswer(primary, synchronousStandbys, `ANY 1 ("`+other(primary)+`")`)
	unchanged := asynchronous.AwaitCondition(shop, v1.ConditionDurable, "False", "Asynchronous")
	require.Equal(t, new(int32(0)), unchanged.Spec.Replication.Synchronous)
	require.Empty(t, asynchronous.sql(unchanged.Status.Primary, synchronousStandbys))

	// The released agents still do what the new operator asks.
	s.Patch(shop, "parameters: {work_mem: 5MB}")
	s.awaitAnswer(primary, "SHOW work_mem", "5MB")
	s.takeBackup("held", "incremental")
	s.awaitReady()
	s.requireLogins(logins)
	tenant.requireLogins(tenantLogins)
	s.AwaitRest()
	require.Equal(t, lives, s.everyLife(), "the upgrade restarts nothing")
	require.Equal(t, asynchronousLives, asynchronous.everyLife())

	require.Contains(t, s.outputOf(s.everyday("restart", shop, "--timeout=5m")), other(primary)+" is the primary")
	require.Equal(t, []string{image, image}, []string{s.imageOf("shop-0"), s.imageOf("shop-1")})
	s.Await("every pod to have the new agent", func() error {
		return expect(fmt.Sprint(slices.Repeat([]string{testenv.OperatorImage}, 4)))(fmt.Sprint(s.agentImages()), nil)
	})
	s.awaitReady()
	s.AwaitCondition(shop, v1.ConditionRestartPending, "False", "UpToDate")
	s.AwaitCondition(shop, v1.ConditionDurable, "True", "Synchronous")
	pooled.requireAllKept()
	s.requireLogins(logins)
	tenant.requireLogins(tenantLogins)
	require.Contains(t, kubetest.Get[corev1.Pod](s.Space, primary).Spec.Containers[0].Image, testenv.PostgresImage(17)+"@sha256:")
	require.True(t, strings.HasPrefix(s.takeBackup("later", "incremental").Label, backup.Label+"_"), "it builds on the release's backup")
}

func TestClustersOfTheReleaseMakeEachChangeOfStorage(t *testing.T) {
	testenv.LongOnly(t)
	t.Cleanup(func() { require.NoError(t, nodes.InstallOperator(context.Background(), kubetest.Root())) })
	released, err := nodes.InstallCommit(t.Context(), kubetest.Root(), releasedCommit)
	require.NoError(t, err)
	var writers [3]*writer
	var disks [3]*testenv.Provisioner
	var lives [3][]string
	for at := range writers {
		s := newSite(t)
		s.awaitOperator(released)
		disks[at], writers[at] = s.startToMove(1 + at%2)
		lives[at] = s.lives()
	}
	require.NoError(t, nodes.InstallOperator(t.Context(), kubetest.Root()))
	for at, w := range writers {
		w.AwaitCondition(shop, v1.ConditionRestartPending, "True", "PodOutdated")
		w.awaitReady()
		w.AwaitRest()
		require.Equal(t, lives[at], w.lives(), "the upgrade restarts nothing")
	}
	writers[0].change("storageClassName: "+disks[0].Growing, "2Gi "+disks[0].Growing)
	writers[1].change("size: 1Gi", "1Gi "+disks[1].Fixed)
	writers[2].change("wal: {size: 1Gi, storageClassName: "+disks[2].Growing+"}", "2Gi "+disks[2].Fixed, "1Gi "+disks[2].Growing)
	for _, w := range writers {
		w.requireAllKept()
	}
}

// awaitOperator returns when the operator's only pod has that image.
func (s site) awaitOperator(image string) {
	s.T.Helper()
	s.Await("the operator of "+image, func() error {
		return expect(image)(s.Try("", "get", "pods", systemNamespace, "--output=jsonpath={.items[*].spec.containers[0].image}"))
	})
}

// agentImages has one for each pod of a member or pooler.
func (s site) agentImages() []string {
	s.T.Helper()
	return strings.Fields(s.Kubectl("get", "pods", "--selector=pgsteady.io/cluster="+shop, "--output=jsonpath={.items[*].spec.initContainers[0].image}"))
}

// everyLife also changes when PostgreSQL restarts within one of two members.
func (s site) everyLife() []string {
	s.T.Helper()
	return append(s.lives(), s.livesOf("shop-0"), s.livesOf("shop-1"))
}

// logins are the URIs in all Secrets of the namespace.
func (s site) logins() (uris []string) {
	s.T.Helper()
	var secrets corev1.SecretList
	require.NoError(s.T, s.Client.List(s.T.Context(), &secrets))
	for _, secret := range secrets.Items {
		for _, key := range []string{"uri", "pooler-uri"} {
			if uri := secret.Data[key]; uri != nil {
				uris = append(uris, string(uri))
			}
		}
	}
	require.NotEmpty(s.T, uris)
	return uris
}

// requireLogins holds if the Secrets are as before, and each logs in.
func (s site) requireLogins(before []string) {
	s.T.Helper()
	require.Equal(s.T, before, s.logins())
	for _, uri := range before {
		config := connectionTo(s.T, uri)
		s.Await("a login as "+config.User+" at "+config.Host, func() error { return s.tryAt(config, "SELECT") })
	}
}

// startRenewingWriter gives its connections a lifetime, as the manual asks of a pooler's clients.
// Its first error fails the test.
func (s site) startRenewingWriter(uri string) *writer {
	s.T.Helper()
	w := &writer{site: s, config: connectionTo(s.T, uri)}
	s.Await("the table", func() error { return w.once("CREATE TABLE IF NOT EXISTS ledger (id int PRIMARY KEY)") })
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for id := 1; ctx.Err() == nil; id += commitsPerConnection {
			if !assert.NoError(s.T, w.writeOverOneConnection(id), "a client of the pooler") {
				return
			}
		}
	})
	w.stop = func() {
		cancel()
		running.Wait()
	}
	s.T.Cleanup(w.stop)
	w.awaitCommits()
	return w
}

const commitsPerConnection = 40

func (w *writer) writeOverOneConnection(firstID int) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	connection, err := pgx.ConnectConfig(ctx, w.config)
	if err != nil {
		return err
	}
	defer connection.Close(ctx)
	pace := time.Tick(50 * time.Millisecond)
	for id := firstID; id < firstID+commitsPerConnection; id++ {
		if _, err := connection.Exec(ctx, "INSERT INTO ledger VALUES ($1)", id); err != nil {
			return err
		}
		w.note(id, nil)
		<-pace
	}
	return nil
}
