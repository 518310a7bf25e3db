package cluster

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

func secretOf(pairs ...string) *corev1.Secret {
	secret := &corev1.Secret{Data: map[string][]byte{}}
	for pair := range slices.Chunk(pairs, 2) {
		secret.Data[pair[0]] = []byte(pair[1])
	}
	return secret
}

func withKeys(key string) (*v1.Backup, Referenced) {
	return &v1.Backup{Repository: v1.Repository{S3: v1.S3{Bucket: "backups", Region: "r", SecretName: "keys"}}},
		Referenced{"keys": secretOf("AWS_ACCESS_KEY_ID", "id", "AWS_SECRET_ACCESS_KEY", key+"\n")}
}

func TestAnotherNamespacesRepositoryIsGivenOutOnlyWithConsentAndUntilTheDataIsThere(t *testing.T) {
	team := func(name string) []v1.Namespaces {
		return []v1.Namespaces{{NamespaceSelector: metav1.LabelSelector{MatchLabels: map[string]string{"team": name}}}}
	}
	for name, test := range map[string]struct {
		allowed     []v1.Namespaces
		initialized string
		given       bool
	}{
		"no consent": {nil, "", false}, "another team's": {team("bank"), "", false}, "ours": {team("shop"), "", true}, "restored": {team("shop"), "true", false},
	} {
		o := observed(pin("initialized", test.initialized))
		o.Resource.Spec.Source = &v1.Source{Backup: &v1.BackupSource{Cluster: "old", Namespace: "prod"}}
		o.Source = SourceCluster{Resource: &v1.Postgres{ObjectMeta: metav1.ObjectMeta{Namespace: "prod", Name: "old"}}, AskerLabels: labels.Set{"team": "shop"}}
		o.Source.Resource.Spec.Backup, o.Source.Referenced = withKeys("theirs")
		o.Source.Resource.Spec.Backup.AllowRestore = test.allowed
		told := o.briefing().Origin
		require.Equal(t, test.given, strings.Contains(told, `"secretKey":"theirs"`), name)
		require.Equal(t, test.given, strings.Contains(told, `"path":"/prod/old"`), name)
	}
}

func TestNoDatabaseIsMadeWhileItsRepositoryIsUnknown(t *testing.T) {
	o := observed(successor, pin("initialized", ""), atGate(empty, empty, empty))
	o.Resource.Spec.Backup, _ = withKeys("")
	require.Empty(t, o.briefing().Origin)
	require.NotEmpty(t, o.briefing().Stamp)
	require.Equal(t, "InvalidBackup", o.Verdict().Reason)
}

func TestOnlyANewClusterFollowsAndOnlyPromoteEndsThat(t *testing.T) {
	source := func(promote bool) edit {
		return func(o *Observed) {
			o.Resource.Spec.Source = &v1.Source{Standby: &v1.StandbySource{RemoteServer: v1.RemoteServer{Host: "old", SecretName: "login"}, Promote: promote}}
			o.Referenced = Referenced{"login": secretOf("username", "u", "password", "p")}
		}
	}
	lag := func(streaming bool, seconds int64) edit {
		return news(0, protocol.InstanceStatus{Standby: &protocol.StandbyStatus{Streaming: streaming, LagSeconds: seconds}})
	}
	asked := func(standby protocol.StandbyStatus) edit { return news(0, protocol.InstanceStatus{Standby: &standby}) }
	accepted := func(token string) edit {
		return func(o *Observed) { o.Resource.Annotations = map[string]string{AcceptLossAnnotation: token} }
	}
	ahead, copying := asked(protocol.StandbyStatus{Source: protocol.SourceAhead}), []edit{successor, pin("initialized", ""), atGate(empty, empty, empty), source(true)}
	follows := pin("standby", following)
	notYet := func(o *Observed) { o.Pods[0].Annotations["status"] = `{"state": "running", "role": "standby_leader"}` }
	for name, test := range map[string]struct {
		edits []edit
		want  string
	}{
		"a new cluster":                     {[]edit{successor, noClaims, atGate(), source(false)}, following},
		"one that takes writes":             {[]edit{source(false)}, ""},
		"the same, on kept volumes":         {[]edit{successor, atGate(holding(1), holding(1), holding(1)), source(false)}, ""},
		"the same, without its pins":        {[]edit{func(o *Observed) { delete(o.configMaps, "shop-pins") }, source(false)}, ""},
		"the field is removed":              {[]edit{follows}, following},
		"it has more to replay":             {[]edit{follows, source(true), lag(true, 4)}, following},
		"it has caught up":                  {[]edit{follows, source(true), lag(true, 0)}, promoting},
		"the source is gone":                {[]edit{follows, source(true), news(0, protocol.InstanceStatus{Standby: &protocol.StandbyStatus{Lost: true}})}, promoting},
		"it has yet to connect":             {[]edit{follows, source(true), lag(false, 64)}, following},
		"the source has been reached":       {[]edit{follows, source(true), asked(protocol.StandbyStatus{Streaming: true, Source: protocol.SourceReached})}, promoting},
		"the report is older than promote":  {[]edit{follows, source(true), asked(protocol.StandbyStatus{Streaming: true, Source: protocol.SourceUnasked})}, following},
		"the stream has stalled":            {[]edit{follows, source(true), asked(protocol.StandbyStatus{Streaming: true, Source: protocol.SourceAhead})}, following},
		"a live source sends nothing":       {[]edit{follows, source(true), ahead}, following},
		"the source has just fallen silent": {[]edit{follows, source(true), asked(protocol.StandbyStatus{Source: protocol.SourceSilent})}, following},
		"the source has long been silent":   {[]edit{follows, source(true), asked(protocol.StandbyStatus{Lost: true, Source: protocol.SourceSilent})}, promoting},
		"the loss is accepted":              {[]edit{follows, source(true), ahead, accepted(observed().promotionToken())}, promoting},
		"the same, without promote":         {[]edit{follows, source(false), ahead, accepted(observed().promotionToken())}, following},
		"another loss was accepted":         {[]edit{follows, source(true), ahead, accepted("loss-1a2b3c4d")}, following},
		"promote is set from the start":     {copying, promoting},
		"promote is set during the copy":    {append(slices.Clone(copying), follows, func(o *Observed) { o.Resource.Status.Version = 17 }), following},
		"no leader reports":                 {[]edit{follows, source(true), noLeader}, following},
		"Patroni has yet to promote":        {[]edit{pin("standby", promoting), source(true), notYet}, promoting},
		"it serves":                         {[]edit{pin("standby", promoting), source(true)}, ""},
	} {
		require.Equal(t, test.want, observed(test.edits...).nextPins().Standby, name)
	}
	waiting := observed(follows, source(true), ahead)
	require.Contains(t, waiting.Verdict().Message, AcceptLossAnnotation+"="+waiting.promotionToken())
}
