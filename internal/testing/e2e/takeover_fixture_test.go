package e2e

import (
	"errors"
	"fmt"
	"strings"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/protocol"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

func (s site) follow() (report string) {
	s.T.Helper()
	report = s.applyTakeover()
	s.AwaitCondition(shop, v1.ConditionReady, "True", v1.ReasonStandby)
	return report
}

// applyTakeover applies what pgsteady takeover prints.
func (s site) applyTakeover() (report string) {
	s.T.Helper()
	var complaints strings.Builder
	examining := s.everyday("takeover", acid)
	examining.Stderr = &complaints
	manifest, err := examining.Output()
	require.NoError(s.T, err, complaints.String())
	s.Apply(string(manifest))
	return complaints.String()
}

func (s site) awaitTakeover(phase v1.TakeoverPhase) {
	s.T.Helper()
	kubetest.AwaitObject(s.Space, shop, "to be "+string(phase), func(p *v1.Postgres) bool { return p.Status.Takeover != nil && p.Status.Takeover.Phase == phase })
}

// oldNames has the address of each Service, and each login's Secret.
func (s site) oldNames() string {
	names := s.Kubectl("get", "services", acid, acid+"-repl", acid+"-pooler", "--output=jsonpath={.items[*].spec.clusterIP}")
	for _, user := range []string{"postgres", "app", "stock_owner_user", "stock_reader_user"} {
		names += " " + s.Kubectl("get", "secret", zalandoSecret(user), "--output=jsonpath={.metadata.uid} {.data.username} {.data.password}")
	}
	return names
}

// writeToOld has an application write through the Service and another through the pooler, and the superuser to the old members themselves.
func (s site) writeToOld() (direct, pooled *writer, requireAllKept func()) {
	host := acid + "." + s.Name + ".svc"
	direct = s.startWriterAt(s.zalandoURI("app", host, "orders"), 2*time.Second)
	pooled = s.startWriterAt(s.zalandoURI("stock_owner_user", acid+"-pooler."+s.Name+".svc", "stock"), 2*time.Second)
	stubborn := s.startWriterAt(s.zalandoURI("postgres", s.addressOf(acid+"-0")+","+s.addressOf(acid+"-1"), "postgres")+"&target_session_attrs=primary", time.Second)
	return direct, pooled, func() {
		direct.requireAllKept()
		pooled.requireAllKept()
		stubborn.stop()
		stubborn.config = connectionTo(s.T, s.zalandoURI("postgres", host, "postgres"))
		stubborn.requireStored(stubborn.acknowledged)
	}
}

func (s site) oldController() (string, error) {
	return s.Try("", "get", "postgresql", acid, `--output=jsonpath={.metadata.annotations.acid\.zalan\.do/controller}`)
}

func (s site) requireOldUntouched() {
	s.T.Helper()
	s.Await(acid+" to be its operator's", func() error { return expect("")(s.oldController()) })
	s.Await("its members to resume", func() error {
		statuses, err := s.Try("", "get", "pods", acid+"-0", acid+"-1", "--output=jsonpath={.items[*].metadata.annotations.status}")
		return errors.Join(err, expect("0 2")(fmt.Sprint(strings.Count(statuses, "pause"), strings.Count(statuses, `"running"`)), nil))
	})
}

func (s site) requireOldClaims() {
	s.T.Helper()
	require.Empty(s.T, s.Kubectl("get", "pvc", "pgdata-"+acid+"-0", "pgdata-"+acid+"-1", "--output=jsonpath={.items[*].metadata.deletionTimestamp}"))
}

// whileReleasing holds a cutover up by a member whose Patroni does not pause.
func (s site) whileReleasing(request string, meanwhile func()) {
	s.T.Helper()
	replica := s.Kubectl("get", "pods", "--selector=application=spilo,spilo-role=replica,cluster-name="+acid, "--output=jsonpath={.items[0].metadata.name}")
	s.signal(replica, "bin/patroni", syscall.SIGSTOP)
	s.Patch(shop, request)
	s.Await(acid+" to be let go", func() error { return expect("taken-over-by-pgsteady")(s.oldController()) })
	meanwhile()
	s.signal(replica, "bin/patroni", syscall.SIGCONT)
}

// crashOldMembers has both containers start again once the primary has shut down. Neither may then start a server.
func (s site) crashOldMembers() {
	s.T.Helper()
	kubetest.AwaitObject(s.Space, kubetest.Get[v1.Postgres](s.Space, shop).Status.Primary, "to have the last WAL", func(pod *corev1.Pod) bool {
		return strings.Contains(pod.Annotations[protocol.StatusAnnotation], "hasAll")
	})
	for _, pod := range []string{acid + "-0", acid + "-1"} {
		s.signal(pod, "bin/patroni", syscall.SIGKILL)
	}
	time.Sleep(35 * time.Second) // Longer than their leader's lock lasts.
	for _, pod := range []string{acid + "-0", acid + "-1"} {
		require.Equal(s.T, "no server", s.Kubectl("exec", pod, "--", "sh", "-c", "curl --silent --output /dev/null localhost:8008 && { pg_isready --quiet || echo no server; }"))
	}
}
