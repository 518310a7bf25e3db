package cli

import (
	"net/url"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/testenv"
)

// No pod runs here, so each session ends at the API server. Its audit log has what was asked.
func TestPsqlChoosesAMemberAndPassesTextAsText(t *testing.T) {
	t.Parallel()
	s := newStage(t, 3)
	s.serve("shop-2", "replica", `{"state": "running", "role": "replica", "replication_state": "streaming", "xlog_location": 2000}`)
	const unplaced = " does not have a host assigned"
	s.start("psql", "shop", "--replica").fails("shop-2" + unplaced)
	s.start("psql", "shop", "--member=shop-1").fails("shop-1" + unplaced)
	s.start("psql", "shop", "-d", "host=a b", s.asReader("create pods/exec"), "--", "-c", "SELECT '$(x) & y'").fails("shop-0" + unplaced)
	s.Await("the audit log", func() error {
		requests, err := s.API.Requests()
		require.NoError(t, err)
		at := slices.IndexFunc(requests, func(r testenv.Request) bool {
			return r.Namespace == s.Name && r.Name == "shop-0" && r.Subresource == "exec"
		})
		if at < 0 {
			return os.ErrNotExist
		}
		address, err := url.Parse(requests[at].URI)
		require.NoError(t, err)
		args := address.Query()["command"]
		require.Equal(t, []string{"psql", "-c", "SELECT '$(x) & y'"}, args[len(args)-3:])
		require.Contains(t, args, "PGDATABASE=host=a b")
		return nil
	})

	s.start("psql", "shop", s.asReader()).fails("too few rights", "pods/exec")
	s.start("psql", "shop", "--member=till-0").fails("till-0 is not a member")
	s.start("psql", "shop", "orders").fails("give the name of one cluster")
	s.setReady("shop-1", "False")
	s.setReady("shop-2", "False")
	s.start("psql", "shop", "--replica").fails("no replica serves")
	s.Merge(&corev1.ConfigMap{}, "shop-patroni-leader", "metadata: {annotations: {leader: null}}")
	s.start("psql", "shop").fails("no member is the primary")
}
