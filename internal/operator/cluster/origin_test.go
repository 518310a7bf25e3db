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
	"github.com/pgsteady/pgsteady/internal/operator/cluster/credentials"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/source"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/startup"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

func secretOf(pairs ...string) *corev1.Secret {
	secret := &corev1.Secret{Data: map[string][]byte{}}
	for pair := range slices.Chunk(pairs, 2) {
		secret.Data[pair[0]] = []byte(pair[1])
	}
	return secret
}

func withKeys(key string) (*v1.Backup, credentials.UserSecrets) {
	return &v1.Backup{Repository: v1.Repository{S3: v1.S3{Bucket: "backups", Region: "r", SecretName: "keys"}}},
		credentials.UserSecrets{"keys": secretOf("AWS_ACCESS_KEY_ID", "id", "AWS_SECRET_ACCESS_KEY", key+"\n")}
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
		o.Source = source.Cluster{Resource: &v1.Postgres{ObjectMeta: metav1.ObjectMeta{Namespace: "prod", Name: "old"}}, AskerLabels: labels.Set{"team": "shop"}}
		o.Source.Resource.Spec.Backup, o.Source.Secrets = withKeys("theirs")
		o.Source.Resource.Spec.Backup.AllowRestore = test.allowed
		o.Source.Authority.Key = "theirs too"
		told := StateOf(o).agentConfig().Origin
		require.NotContains(t, told, "theirs", name)
		require.Equal(t, test.given, strings.Contains(told, `"relayToken"`), name)
		require.Equal(t, test.given, strings.Contains(told, `"path":"/prod/old"`), name)
	}
}

func TestNoDatabaseIsMadeWhileItsRepositoryIsUnknown(t *testing.T) {
	o := observed(successor, pin("initialized", ""), waitingToStart(empty, empty, empty))
	o.Resource.Spec.Backup, _ = withKeys("")
	require.Empty(t, StateOf(o).agentConfig().Origin)
	require.NotEmpty(t, StateOf(o).agentConfig().Stamp)
	require.Equal(t, "InvalidBackup", StateOf(o).Verdict().Reason)
}

func TestOnlyANewClusterFollowsAndOnlyPromoteEndsThat(t *testing.T) {
	standby := func(promote bool) edit {
		return func(o *Observed) {
			o.Resource.Spec.Source = &v1.Source{Standby: &v1.StandbySource{RemoteServer: v1.RemoteServer{Host: "old", SecretName: "login"}, Promote: promote}}
			o.UserSecrets = credentials.UserSecrets{"login": secretOf("username", "u", "password", "p")}
		}
	}
	lag := func(streaming bool, seconds int64) edit {
		return reports(0, protocol.InstanceStatus{Standby: &protocol.StandbyStatus{Streaming: streaming, LagSeconds: seconds}})
	}
	asked := func(standby protocol.StandbyStatus) edit {
		return reports(0, protocol.InstanceStatus{Standby: &standby})
	}
	accepted := func(token string) edit {
		return func(o *Observed) { o.Resource.Annotations = map[string]string{startup.AcceptLossAnnotation: token} }
	}
	ahead, copying := asked(protocol.StandbyStatus{Source: protocol.SourceAhead}), []edit{successor, pin("initialized", ""), waitingToStart(empty, empty, empty), standby(true)}
	follows := pin("standby", string(source.Following))
	notYet := func(o *Observed) { o.Pods[0].Annotations["status"] = `{"state": "running", "role": "standby_leader"}` }
	for name, test := range map[string]struct {
		edits []edit
		want  source.Phase
	}{
		"a new cluster":                     {[]edit{successor, noClaims, waitingToStart(), standby(false)}, source.Following},
		"one that takes writes":             {[]edit{standby(false)}, ""},
		"the same, on kept volumes":         {[]edit{successor, waitingToStart(holding(1), holding(1), holding(1)), standby(false)}, ""},
		"the same, without its pins":        {[]edit{func(o *Observed) { delete(o.configMaps, "shop-pins") }, standby(false)}, ""},
		"the field is removed":              {[]edit{follows}, source.Following},
		"it has more to replay":             {[]edit{follows, standby(true), lag(true, 4)}, source.Following},
		"it has caught up":                  {[]edit{follows, standby(true), lag(true, 0)}, source.Promoting},
		"the source is gone":                {[]edit{follows, standby(true), reports(0, protocol.InstanceStatus{Standby: &protocol.StandbyStatus{Lost: true}})}, source.Promoting},
		"it has yet to connect":             {[]edit{follows, standby(true), lag(false, 64)}, source.Following},
		"the source has been reached":       {[]edit{follows, standby(true), asked(protocol.StandbyStatus{Streaming: true, Source: protocol.SourceReached})}, source.Promoting},
		"the report is older than promote":  {[]edit{follows, standby(true), asked(protocol.StandbyStatus{Streaming: true, Source: protocol.SourceUnasked})}, source.Following},
		"the stream has stalled":            {[]edit{follows, standby(true), asked(protocol.StandbyStatus{Streaming: true, Source: protocol.SourceAhead})}, source.Following},
		"a live source sends nothing":       {[]edit{follows, standby(true), ahead}, source.Following},
		"the source has just fallen silent": {[]edit{follows, standby(true), asked(protocol.StandbyStatus{Source: protocol.SourceSilent})}, source.Following},
		"the source has long been silent":   {[]edit{follows, standby(true), asked(protocol.StandbyStatus{Lost: true, Source: protocol.SourceSilent})}, source.Promoting},
		"the loss is accepted":              {[]edit{follows, standby(true), ahead, accepted(StateOf(observed()).Standby.PromotionToken())}, source.Promoting},
		"the same, without promote":         {[]edit{follows, standby(false), ahead, accepted(StateOf(observed()).Standby.PromotionToken())}, source.Following},
		"another loss was accepted":         {[]edit{follows, standby(true), ahead, accepted("loss-1a2b3c4d")}, source.Following},
		"promote is set from the start":     {copying, source.Promoting},
		"promote is set during the copy":    {append(slices.Clone(copying), follows, func(o *Observed) { o.Resource.Status.Version = 17 }), source.Following},
		"no leader reports":                 {[]edit{follows, standby(true), noLeader}, source.Following},
		"Patroni has yet to promote":        {[]edit{pin("standby", string(source.Promoting)), standby(true), notYet}, source.Promoting},
		"it serves":                         {[]edit{pin("standby", string(source.Promoting)), standby(true)}, ""},
	} {
		require.Equal(t, test.want, StateOf(observed(test.edits...)).nextPins().Standby, name)
	}
	waiting := observed(follows, standby(true), ahead)
	require.Contains(t, StateOf(waiting).Verdict().Message, startup.AcceptLossAnnotation+"="+StateOf(waiting).Standby.PromotionToken())
}
