package takeover

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/migrate"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/startup"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// situation begins as one in which every phase can end well.
type situation struct {
	Takeover

	leader protocol.InstanceStatus
}

func (s *situation) next() State {
	s.Members.Pods = map[int]*corev1.Pod{0: {ObjectMeta: metav1.ObjectMeta{
		Name: "shop-0", Labels: map[string]string{patroni.RoleLabel: patroni.Primary}, Annotations: map[string]string{protocol.StatusAnnotation: protocol.Encode(&s.leader)},
	}}}
	return s.Next()
}

func situationIn(phase v1.TakeoverPhase) *situation {
	now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	s := &situation{Takeover: Takeover{
		Resource: &v1.Postgres{Spec: v1.PostgresSpec{Version: intstr.FromInt32(15), Source: &v1.Source{Takeover: &v1.TakeoverSource{Zalando: "acid-shop", Cutover: true}}}},
		State:    State{Phase: phase, Since: now},
		Old:      migrate.Standing{Version: 15, Primary: "acid-shop-0"},
		Members:  members.Set{Cluster: "shop", Leader: "shop-0", Now: now}, IsFollowing: true, HasNames: true, LossToken: "loss-1",
	}}
	if phase != v1.TakeoverFollowing {
		s.State.Request, s.Old.IsHeld, s.Old.IsReleased = s.request(), true, true
	}
	s.leader.Standby = &protocol.StandbyStatus{Streaming: true}
	s.leader.Takeover = protocol.TakeoverStatus{ID: s.State.id(), IsPrepared: true, HasAll: true, IsTidy: true}
	return s
}

func TestEachPhaseEndsOnlyOnItsEvidence(t *testing.T) {
	const following, releasing, stopping, switching, switched = v1.TakeoverFollowing, v1.TakeoverReleasing, v1.TakeoverStopping, v1.TakeoverSwitching, v1.TakeoverSwitched
	withdraw := func(s *situation) { s.Resource.Spec.Source.Takeover.Cutover = false }
	accept := func(isGone, isSilent bool, token string) func(*situation) {
		return func(s *situation) {
			s.Old.IsGone, s.leader.Standby.Lost, s.Resource.Annotations = isGone, isSilent, map[string]string{startup.AcceptLossAnnotation: token}
			withdraw(s)
		}
	}
	for name, c := range map[string]struct {
		from, to v1.TakeoverPhase
		change   func(*situation)
		failure  string
	}{
		"a request begins it":                  {following, releasing, func(*situation) {}, ""},
		"not without one":                      {following, following, withdraw, ""},
		"not by one that has failed":           {following, following, func(s *situation) { s.State.Request = s.request() }, ""},
		"not while it lags":                    {following, following, func(s *situation) { s.leader.Standby.LagSeconds = 5 }, ""},
		"not before the last one is undone":    {following, following, func(s *situation) { s.Old.IsHeld = true }, ""},
		"not with another version":             {following, following, func(s *situation) { s.Old.Version = 16 }, ""},
		"the last copy can be promoted":        {following, switching, accept(true, true, "loss-1"), ""},
		"not unasked":                          {following, following, accept(true, true, ""), ""},
		"not while WAL arrives":                {following, following, accept(true, false, "loss-1"), ""},
		"not while the old one exists":         {following, following, accept(false, true, "loss-1"), ""},
		"released and prepared, it stops":      {releasing, stopping, func(*situation) {}, ""},
		"not while a member could fail over":   {releasing, releasing, func(s *situation) { s.Old.IsReleased = false }, ""},
		"not before the poolers are ready":     {releasing, releasing, func(s *situation) { s.Poolers = "none is ready" }, ""},
		"the release has its time":             {releasing, following, func(s *situation) { s.Old.IsReleased, s.Members.Now = false, s.Members.Now.Add(time.Hour) }, "failover off"},
		"a problem gives up":                   {releasing, following, func(s *situation) { s.leader.Takeover = protocol.TakeoverStatus{ID: s.State.id(), Problem: "slots"} }, "slots"},
		"with the last WAL, it switches":       {stopping, switching, func(*situation) {}, ""},
		"not without that":                     {stopping, stopping, func(s *situation) { s.leader.Takeover.HasAll = false }, ""},
		"not on the report of an earlier try":  {stopping, stopping, func(s *situation) { s.leader.Takeover.ID = "earlier" }, ""},
		"not if the old one may start again":   {stopping, following, func(s *situation) { s.Old.IsReleased = false }, "may start again"},
		"the stop has its time":                {stopping, following, func(s *situation) { s.leader.Takeover.HasAll, s.Members.Now = false, s.Members.Now.Add(time.Minute) }, "has not arrived"},
		"until then it can be withdrawn":       {stopping, following, withdraw, ""},
		"afterwards it cannot":                 {switching, switched, withdraw, ""},
		"it waits for the names":               {switching, switching, func(s *situation) { s.HasNames = false }, ""},
		"it is done once the old one has gone": {switched, v1.TakeoverDone, func(s *situation) { s.Old.IsGone = true }, ""},
		"and no sooner":                        {switched, switched, func(*situation) {}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := situationIn(c.from)
			c.change(s)
			next := s.next()
			require.Equal(t, c.to, next.Phase)
			require.Contains(t, next.Failure, c.failure)
			require.Equal(t, c.failure == "", next.Failure == "", next.Failure)
		})
	}
}
