package cluster

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/kube/pki"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/credentials"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/pins"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/source"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/upgrade"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

func TestPinsBindASuccessorOnlyIfTheyComeWithData(t *testing.T) {
	kept := pins.Pins{Version: 17, Image: "pinned", Initialized: true, Members: 3, Source: source.None}
	lost := func(o *Observed) { delete(o.configMaps, "shop-pins") }
	for name, test := range map[string]struct {
		edits []edit
		want  pins.Pins
	}{
		"the resource that made them":   {nil, kept},
		"the same, with no volume":      {[]edit{noClaims}, kept},
		"a successor with volumes":      {[]edit{successor}, kept},
		"a successor with none":         {[]edit{successor, noClaims}, pins.Pins{Version: 18}},
		"a successor of a failed start": {[]edit{successor, pin("initialized", "")}, pins.Pins{Version: 18}},
		"a new resource":                {[]edit{successor, lost}, pins.Pins{Version: 18}},
		"pins that were deleted":        {[]edit{lost}, pins.Pins{Version: 17, Initialized: true}},
		"pins that were garbled":        {[]edit{pin("version", "x")}, pins.Pins{Version: 17, Initialized: true}},
	} {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, test.want, StateOf(observed(append(test.edits, version("18"))...)).Pins)
		})
	}
}

func TestLostPinsComeFromTheirCopyOrElseFromTheTemplateAndStatus(t *testing.T) {
	const copied = `{"version": "15", "image": "old", "initialized": "true", "members": "2", "upgrade": "{\"version\": 17, \"member\": \"shop-1\"}"}`
	o := observed(templateImage("running"), func(o *Observed) {
		delete(o.configMaps, "shop-pins")
		o.Resource.Status.Installation, o.StatefulSet.Annotations = "first", map[string]string{pins.CopyAnnotation: copied}
	})
	require.Equal(t, pins.Pins{Version: 15, Image: "old", Initialized: true, Members: 2, Source: source.None, Upgrade: &upgrade.State{Version: 17, Member: "shop-1"}}, StateOf(o).Pins)
	o.StatefulSet.Annotations[pins.CopyAnnotation] = "garbled"
	require.Equal(t, pins.Pins{Version: 17, Image: "running", Initialized: true, Installation: "first"}, StateOf(o).Pins)
}

func TestAScaleDownNeverLeavesOutTheMemberThatMayBeAhead(t *testing.T) {
	for name, test := range map[string]struct {
		edits []edit
		want  int
	}{
		"a member that stays leads":                {[]edit{instances(1)}, 1},
		"a member that would go leads":             {[]edit{instances(1), leader(2)}, 3},
		"none leads":                               {[]edit{instances(1), noLeader}, 3},
		"the leader is not ready":                  {[]edit{instances(1), podStatus(0, corev1.PodStatus{})}, 3},
		"the last claim never had a volume":        {[]edit{instances(1), noLeader, claim(2, "1Gi", "")}, 2},
		"the other volumes were retired":           {[]edit{instances(1), noLeader, pin("members", "1")}, 1},
		"a member that stays is down":              {[]edit{instances(2), downFor(1, time.Hour)}, 3},
		"a member that goes is down":               {[]edit{instances(2), downFor(2, time.Hour)}, 2},
		"a retired volume could be elected":        {[]edit{noLeader, pin("members", "1")}, 1},
		"a retired volume has a primary to follow": {[]edit{pin("members", "1")}, 3},
		"a scale-up":                               {[]edit{instances(5), noLeader}, 5},
	} {
		t.Run(name, func(t *testing.T) { require.Len(t, StateOf(observed(test.edits...)).Members.Ordinals, test.want) })
	}
}

func TestTheStartupCheckRunsWheneverAllMembersStartAtOnce(t *testing.T) {
	noPods := func(o *Observed) { clear(o.Pods) }
	for name, test := range map[string]struct {
		edit edit
		want protocol.Startup
	}{
		"only the pods are gone":  {noPods, protocol.Startup{State: protocol.StartAll}},
		"the StatefulSet is gone": {func(o *Observed) { noPods(o); o.StatefulSet = nil }, protocol.Startup{State: protocol.StartNone}},
		"it is a predecessor's":   {func(o *Observed) { noPods(o); o.Resource.UID = "successor" }, protocol.Startup{State: protocol.StartNone}},
		"every volume was read":   {waitingToStart(holding(1), holding(3), holding(2)), protocol.Startup{State: protocol.StartLead, Member: "shop-1"}},
	} {
		t.Run(name, func(t *testing.T) {
			facts, err := StateOf(observed(test.edit)).Facts()
			require.NoError(t, err)
			require.Equal(t, test.want, facts.Startup)
		})
	}
}

func TestOnlyTheCredentialsThatAreMissingAreGenerated(t *testing.T) {
	generate := func(o *Observed) credentials.Credentials {
		credentials, err := StateOf(o).Secrets.Ensure()
		require.NoError(t, err)
		return credentials
	}
	first := generate(observed())
	require.NotEqual(t, first.Password, generate(observed()).Password)
	stored := func(pair pki.KeyPair) *corev1.Secret {
		return &corev1.Secret{Data: map[string][]byte{corev1.TLSCertKey: []byte(pair.Certificate), corev1.TLSPrivateKeyKey: []byte(pair.Key)}}
	}
	for missing, want := range map[string][3]bool{
		"nothing":         {true, true, true},
		"shop-superuser":  {false, true, true},
		"shop-members":    {true, true, false},
		"shop-members-ca": {true, false, false},
	} {
		o := observed()
		o.secrets = map[string]*corev1.Secret{
			"shop-superuser":  {Data: map[string][]byte{"password": []byte(first.Password)}},
			"shop-members-ca": stored(first.Authority), "shop-members": stored(first.Member),
		}
		delete(o.secrets, missing)
		got := generate(o)
		require.Equal(t, want, [3]bool{got.Password == first.Password, got.Authority == first.Authority, got.Member == first.Member}, missing)
	}
}

func TestOnlyAMembersOwnNameHasAnOrdinal(t *testing.T) {
	objects := map[string]*string{}
	for _, name := range []string{"shop-0", "shop-31", "shop-32", "shop-20260101", "shop-01", "shop--1", "shop-+2", "shop-1-0", "shop-", "3"} {
		objects[name] = &name
	}
	require.Equal(t, map[int]*string{0: new("shop-0"), 31: new("shop-31")}, byOrdinal(objects, "shop-", pins.Pins{}.OrdinalLimit()))
}
