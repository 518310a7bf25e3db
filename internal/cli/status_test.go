package cli

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/cli/overview"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

func TestStatusShowsMembersAndWhatNeedsAttention(t *testing.T) {
	t.Parallel()
	s := newStage(t, 2)
	reader := s.asReader()
	require.Regexp(t, `\APostgres `+s.Name+`/shop, version 17
Ready: all members are ready, and shop-0 is the primary

MEMBER   ROLE      STATE       LAG       RESTART PENDING   NODE
shop-0   primary   running     -         -                 -
shop-1   replica   streaming   1.5 KiB   -                 -

Last backup    none: there is no spec.backup
Certificates   authority expires in \d+y
               members expires in 36\dd

Nothing needs attention.
\z`, s.start("status", "shop", reader).succeeds())

	s.serve("shop-0", "primary", `{"state": "running", "role": "primary", "pending_restart_reason": {"shared_buffers": {}}}`)
	s.AwaitCondition("shop", v1.ConditionRestartPending, metav1.ConditionTrue, "ParameterChanged")
	s.operator.Stop()
	s.serve("shop-1", "replica", `{"state": "crashed"}`)
	s.Patch("shop", "deletionProtection: true")
	var got overview.Overview
	require.NoError(t, json.Unmarshal([]byte(s.start("status", "-o", "json").succeeds()), &got))
	require.Equal(t, []cluster.Member{
		{Name: "shop-0", Primary: true, Serves: true, PendingParameters: []string{"shared_buffers"}},
		{Name: "shop-1", CaughtUp: true, Trouble: "is in the state crashed"},
	}, got.Members)
	var reasons []string
	for _, note := range got.Attention {
		reasons = append(reasons, note.Reason)
	}
	require.Equal(t, []string{"NotObserved", "MembersNotReady", "ParameterChanged"}, reasons)

	s.Apply(kubetest.Cluster("till"))
	s.start("status").fails("name one of shop, till")
	require.Contains(t, s.start("status", "till").succeeds(), "the operator has not reported on it")
	s.start("status", "shop", "-o", "yaml").fails("choose one of text, json")
	s.start("status", "shop", s.as("get postgreses")).fails("too few rights", `cannot list resource "pods"`)
}
