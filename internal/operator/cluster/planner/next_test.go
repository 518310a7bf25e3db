package planner

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var traits = map[string]func(*Member){
	"primary":  func(m *Member) { m.Primary, m.CaughtUp = true, false },
	"lagging":  func(m *Member) { m.CaughtUp = false },
	"away":     func(m *Member) { m.Phase, m.CaughtUp = Away, false },
	"waiting":  func(m *Member) { m.Phase, m.CaughtUp = Waiting, false },
	"checking": func(m *Member) { m.AtStartupCheck = true },
	"cloning":  func(m *Member) { m.Phase, m.CaughtUp = Cloning, false },
	"down":     func(m *Member) { m.Phase, m.CaughtUp = Down, false },
	"failing":  func(m *Member) { m.Phase, m.CaughtUp = Failing, false },
	"ordered":  func(m *Member) { m.Ordered = true },
	"stuck":    func(m *Member) { m.Stuck = true },
	"cordoned": func(m *Member) { m.Cordoned = true },
	"surplus":  func(m *Member) { m.Surplus = true },
	"held":     func(m *Member) { m.Current = false },
	"old":      func(m *Member) { m.Current, m.NewPod = false, true },
	"restart":  func(m *Member) { m.Restart = true },
	"raised":   func(m *Member) { m.Restart, m.Raised = true, true },
	"lowered":  func(m *Member) { m.Lowered = true },
}

// clusterOf reads members such as "primary old | lagging | ", named a, b and c. One with no traits is a healthy replica.
func clusterOf(members string) Cluster {
	var c Cluster
	for words := range strings.SplitSeq(members, "|") {
		member := Member{Name: nameOf(len(c.Members)), Phase: Healthy, CaughtUp: true, Current: true}
		for word := range strings.FieldsSeq(words) {
			traits[word](&member)
		}
		c.Members = append(c.Members, member)
	}
	return c
}

func nameOf(ordinal int) string { return strconv.FormatInt(int64(10+ordinal), 36) }

func summary(step Step) string {
	if _, obstacle, waits := strings.Cut(step.Why, "; waiting, because "); waits {
		return string(step.Action) + ": " + obstacle
	}
	return strings.TrimSpace(string(step.Action) + " " + step.Subject + " " + step.Candidate)
}

func TestTheNextStep(t *testing.T) {
	for name, test := range map[string]struct{ members, want string }{
		"at rest":          {"primary | | ", ""},
		"a held restart":   {"primary held | held | waiting held", ""},
		"a member is down": {"primary | failing | ", ""},

		"a rollout starts with the last replica": {"primary old | old | old", "ReplacePod c"},
		"or with one that lags":                  {"primary old | old lagging | old", "ReplacePod b"},
		"it waits for the new pod":               {"primary old | old | waiting", "Wait: c does not serve"},
		"and until that has caught up":           {"primary old | old | lagging", "Wait: c has yet to catch up"},
		"it ends with a switchover":              {"primary old | lagging | ", "Switchover a c"},
		"but never to a replica that lags":       {"primary old | lagging", "Wait: no replica that could take over has caught up"},
		"it waits for an order":                  {"primary old ordered | | ", "Wait: a is not through with the last step"},
		"it waits for a primary":                 {"old | old", "Wait: no member is the primary"},
		"an only member is replaced":             {"primary old", "ReplacePod a"},

		"a pod that never started goes at once":             {"primary old down | old | waiting old", "ReplacePod c"},
		"the former primary need not come back first":       {"old down | primary | ", "ReplacePod a"},
		"a failover is not disturbed":                       {"primary old down | old down", "Wait: a does not serve"},
		"a clone is not started again":                      {"primary | old cloning", "Wait: b does not serve"},
		"a failing member gets the new template":            {"primary old failing", "ReplacePod a"},
		"one that waits for the start-up check has started": {"primary old failing | waiting checking", "ReplacePod a"},
		"unless that has never started":                     {"primary old | old failing | waiting", "Wait: b does not serve"},

		"a parameter restarts replicas first":         {"primary restart | restart", "Restart b"},
		"and then moves the primary":                  {"primary restart | ", "Switchover a b"},
		"an only member restarts in place":            {"primary restart", "Restart a"},
		"a lowered limit starts with the primary":     {"primary lowered | lowered", "Restart a"},
		"also beside another parameter":               {"primary lowered restart | lowered restart", "Restart a"},
		"but not beside a raised limit":               {"primary lowered raised | lowered raised", "Restart b"},
		"a replica must first read the lowered limit": {"primary | lowered lagging", "Wait: b has yet to catch up"},

		"a surplus primary hands over to one that stays": {"lagging | | surplus | surplus primary", "Switchover d b"},
		"a surplus replica is not waited for":            {"primary old | old | surplus failing", "ReplacePod b"},
		"nor restarted":                                  {"primary | surplus old restart", ""},

		"a cordon moves the primary":              {"primary cordoned | cordoned | ", "Switchover a c"},
		"before a rollout, and to a new pod":      {"primary cordoned old | old | ", "Switchover a c"},
		"not if every node is cordoned":           {"primary cordoned | cordoned", ""},
		"a rollout avoids a cordoned node":        {"primary old | cordoned | lagging", "Wait: no replica that could take over has caught up"},
		"unless there is no replica on any other": {"primary old cordoned | cordoned", "Switchover a b"},

		"a stuck replica is rebuilt": {"primary | stuck down | stuck failing", "Rebuild b"},
		"one at a time":              {"primary | cloning | stuck failing", ""},
		"only from a primary":        {"primary down | stuck failing", ""},
		"never the lock's holder":    {"primary stuck failing | ", ""},
	} {
		t.Run(name, func(t *testing.T) { require.Equal(t, test.want, summary(Next(clusterOf(test.members)))) })
	}
}

func TestARequestedSwitchover(t *testing.T) {
	const unfit = "Wait: no replica that could take over has caught up"
	for name, test := range map[string]struct{ members, to, want, refusal string }{
		"to any replica":                   {"primary | lagging | ", "", "Switchover a c", ""},
		"to a named one":                   {"primary | | ", "c", "Switchover a c", ""},
		"and to no other":                  {"primary | | lagging", "c", unfit, ""},
		"not while a member is down":       {"primary | down | ", "c", "Wait: b does not serve", ""},
		"not twice":                        {"primary ordered | ", "", "Wait: a is not through with the last step", ""},
		"after the replicas' rollout":      {"primary old | old | ", "c", "ReplacePod b", ""},
		"and as that rollout's switchover": {"primary old | | ", "c", "Switchover a c", ""},
		"after a lowered limit":            {"primary lowered | lowered", "b", "Restart a", ""},
		"it holds up no drain":             {"primary cordoned | | lagging", "c", "Switchover a b", ""},
		"a held restart stays held":        {"primary held | held", "", "Switchover a b", ""},
		"every node is cordoned":           {"primary cordoned | cordoned", "", "Switchover a b", ""},

		"no replica":            {"primary", "", "", "there is no replica that could take over"},
		"none that stays":       {"primary | surplus", "", "", "there is no replica that could take over"},
		"no such member":        {"primary | ", "z", "", "z is not a member"},
		"to the primary":        {"primary | ", "a", "", "a is the primary already"},
		"to a surplus member":   {"primary | | surplus", "c", "", "a scale-down is to remove c"},
		"to a cordoned node":    {"primary | cordoned | ", "b", "", "the new primary would be on a cordoned node, and have to move again"},
		"only to cordoned ones": {"primary | cordoned", "", "", "the new primary would be on a cordoned node, and have to move again"},
	} {
		t.Run(name, func(t *testing.T) {
			c := clusterOf(test.members)
			c.Request = &Request{To: test.to}
			require.Equal(t, test.want, summary(Next(c)))
			require.Equal(t, test.refusal, c.Refusal())
		})
	}
}

func TestOnlyACordonDoesNotWaitForAChangeToSettle(t *testing.T) {
	for members, want := range map[string]string{
		"primary old | old":   "Wait: a change has yet to reach all members",
		"primary cordoned | ": "Switchover a b",
	} {
		c := clusterOf(members)
		c.Settling = true
		require.Equal(t, want, summary(Next(c)))
	}
}

func TestARetiredClaimGoesOnlyWhileAllMembersServe(t *testing.T) {
	for members, want := range map[string]string{"primary | ": "DeleteClaim claim", "primary | down": "Wait: b does not serve"} {
		c := clusterOf(members)
		c.Retired = []string{"claim"}
		require.Equal(t, want, summary(Next(c)))
	}
}
