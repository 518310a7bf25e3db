package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

func (s site) imageOf(pod string) string {
	s.T.Helper()
	image, _, _ := strings.Cut(kubetest.Get[corev1.Pod](s.Space, pod).Spec.Containers[0].Image, "@")
	return image
}

func TestANewImageReachesTheMembersOnlyOnceItHasPassed(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	s.start()
	revision := s.revision()
	s.Patch(shop, "image: "+testenv.PostgresImage(15))
	require.Contains(t, s.AwaitStalled(shop, v1.ReasonImageRefused), "it does not suit the data")
	require.Equal(t, revision, s.revision(), "nor does a pod that is made anew get it")

	// This is the same image by another name.
	pod := kubetest.Get[corev1.Pod](s.Space, "shop-0")
	s.Patch(shop, "image: '"+pod.Status.ContainerStatuses[0].ImageID+"'")
	s.awaitReady()
	require.Equal(t, pod.Status.ContainerStatuses[0].ImageID, kubetest.Get[corev1.Pod](s.Space, "shop-0").Spec.Containers[0].Image)
	s.AwaitGone("secret", "shop-check-tls")
}

func TestAnImageThatLacksAnExtensionInUseReachesNoMember(t *testing.T) {
	testenv.LongOnly(t)
	inParallel(t)
	s := newSite(t)
	lacking := s.derive("17-lacking", testenv.PostgresImage(17), "rm /usr/share/postgresql/17/extension/hstore.control")
	s.start()
	s.sql("shop-0", "CREATE EXTENSION hstore")
	revision := s.revision()

	s.Patch(shop, "image: localhost/misspelt:17")
	require.Contains(t, s.AwaitStalled(shop, v1.ReasonImageRefused), "it cannot be pulled")
	s.Patch(shop, "image: null")
	s.awaitReady()
	s.Patch(shop, "image: "+lacking)
	require.Contains(t, s.AwaitStalled(shop, v1.ReasonImageRefused), `it lacks the extension hstore 1.8 of database "postgres"`)
	require.Equal(t, revision, s.revision())

	s.sql("shop-0", "DROP EXTENSION hstore")
	s.Kubectl("delete", "jobs", "--all")
	s.awaitReady()
	require.Equal(t, lacking, s.imageOf("shop-0"))
}

const (
	sortedWords = `CREATE EXTENSION amcheck; CREATE TABLE words (n int PRIMARY KEY, word text COLLATE "en_US.utf8");
		INSERT INTO words SELECT n, chr(65 + n % 26 + n % 2 * 32) || n FROM generate_series(1, 5000) n; CREATE INDEX by_word ON words (word); ANALYZE words`
	wordsLibrary = `SELECT collversion FROM pg_collation WHERE collname = 'en_US.utf8'`
	wordPlan     = "EXPLAIN SELECT n FROM words WHERE word = 'b1'"
	wordsFile    = "SELECT pg_relation_filenode('by_word')"
	numbersFile  = "SELECT pg_relation_filenode('words_pkey')"
)

func TestAnIndexOfDebian12IsNeverServedUncheckedUnderANewerCLibrary(t *testing.T) {
	testenv.LongOnly(t)
	inParallel(t)
	s := newSite(t)
	bookworm, err := testenv.DebianImage(t.Context(), "bookworm")
	require.NoError(t, err)
	s.startOld(s.derive("debian12", bookworm, "useradd --uid 999 --user-group postgres && apt-get update && apt-get install -y --no-install-recommends locales postgresql-15 && "+
		"localedef -i en_US -f UTF-8 en_US.UTF-8 && ln -s /usr/lib/postgresql/15/bin/* /usr/local/bin"), "REPLICATION")
	s.sql("old", sortedWords)
	require.Equal(t, "2.36", s.sql("old", wordsLibrary))
	require.Contains(t, s.sql("old", wordPlan), "by_word")
	words, numbers := s.sql("old", wordsFile), s.sql("old", numbersFile)

	// Whatever a client gets through a Service, it does not get from that index.
	s.Apply(kubetest.Cluster(shop, "version: 15", "instances: 2", "source: {standby: {host: old, secretName: old-login}}"))
	require.Contains(t, message(s.AwaitCondition(shop, v1.ConditionReady, "True", "Standby")), `public.by_word in database "postgres"`)
	for _, pod := range []string{"shop-0", "shop-1"} {
		require.NotContains(t, s.sql(pod, wordPlan), "by_word")
	}

	s.Patch(shop, "source: {standby: {promote: true}}")
	primary := s.awaitReady().Status.Primary
	require.NotEqual(t, words, s.sql(primary, wordsFile))
	require.Equal(t, numbers, s.sql(primary, numbersFile), "no other index is rebuilt")
	for _, pod := range []string{primary, other(primary)} {
		s.awaitAnswer(pod, "SELECT count(*) FROM pg_collation WHERE collversion <> pg_collation_actual_version(oid)", "0")
		s.awaitAnswer(pod, "SHOW enable_indexscan", "on")
		require.Contains(t, s.sql(pod, wordPlan), "by_word")
		s.sql(pod, "SELECT bt_index_check('by_word', true)")
	}
}

func TestAnImageWithAnotherCLibraryIsRefusedUntilAStopRebuildsTheIndexes(t *testing.T) {
	testenv.LongOnly(t)
	inParallel(t)
	s := newSite(t)
	// This is PostgreSQL 17 on the Debian of 18.
	s.load("18")
	newer := s.derive("17-forky", testenv.PostgresImage(18), "sed 's/forky/trixie/g' /etc/apt/sources.list.d/*debian.sources >/etc/apt/sources.list.d/trixie.sources && "+
		"apt-get update && apt-get install -y postgresql-17 && rm -r /usr/lib/postgresql/18 && ln -s 17 /usr/lib/postgresql/18")
	primary := s.start("instances: 2").Status.Primary
	s.sql(primary, sortedWords)
	words, library := s.sql(primary, wordsFile), s.sql(primary, wordsLibrary)

	s.Patch(shop, "image: "+newer)
	require.Contains(t, s.AwaitStalled(shop, v1.ReasonImageRefused), `public.by_word in database "postgres"`)

	// A replica that gets the image all the same does not serve, and so the rollout goes no further.
	s.Kubectl("annotate", "pgs", shop, v1.AcceptImageAnnotation+"="+newer)
	require.Contains(t, s.AwaitStalled(shop, v1.ReasonStaleIndexes), other(primary)+" does not serve")
	require.False(t, members.IsReady(kubetest.Get[corev1.Pod](s.Space, other(primary))))

	s.Patch(shop, "hibernated: true")
	s.AwaitCondition(shop, v1.ConditionReady, "True", v1.ReasonHibernated)
	s.Patch(shop, "hibernated: false")
	primary = s.awaitReady().Status.Primary
	require.NotEqual(t, words, s.sql(primary, wordsFile))
	require.NotEqual(t, library, s.sql(primary, wordsLibrary))
	s.sql(primary, "SELECT bt_index_parent_check('by_word', true)")
	require.Equal(t, "0", s.sql(primary, "SELECT count(*) FROM pg_collation WHERE collversion <> pg_collation_actual_version(oid)"))
}
