package source

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube/pki"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/backups"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/startup"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Phase is how far a standby cluster is from taking writes. The pins store it.
type Phase string

// The phases. A standby cannot have pgsteady's roles, so its members replicate with the source's login,
// also from each other, until it has been promoted and has created them.
const (
	// NoStandby is a cluster that takes writes. It never follows again.
	NoStandby Phase = ""
	Following Phase = "Following"
	Promoting Phase = "Promoting"
)

// StandbyLogin is the source's login, without its password.
type StandbyLogin struct {
	Username string `json:"username"`
	SSLMode  string `json:"sslmode"`
	CA       string `json:"ca"`
}

// Standby is a cluster that may follow a server elsewhere.
type Standby struct {
	Source

	Phase Phase
	// Leader may be nil.
	Leader *corev1.Pod
	// LastLogin is the one that the members were last given, or nil.
	LastLogin *protocol.StandbySource
}

func (s Source) standbySpec() *v1.StandbySource {
	if s.Incumbent != nil {
		return &s.Incumbent.StandbySource
	}
	return cmp.Or(s.Resource.Spec.Source, &v1.Source{}).Standby
}

// Followed names what a standby follows.
func (s Source) Followed() string {
	if s.Incumbent != nil {
		return string(s.Resource.Spec.Source.Takeover.Zalando)
	}
	return cmp.Or(cmp.Or(s.standbySpec(), &v1.StandbySource{}).Host, "the repository")
}

func (s Source) wantsToFollow() bool { return s.standbySpec() != nil && !s.standbySpec().Promote }

func (s Standby) waitsForPromotion() bool {
	return s.Phase == Following && s.standbySpec() != nil && s.standbySpec().Promote
}

// FirstPhase is the phase of a cluster that has no data yet.
func (s Standby) FirstPhase() Phase {
	spec, backup := s.standbySpec(), s.Resource.Spec.Backup
	// A copy that began before promote was set lacks the source's last writes. A restore has no source to follow.
	mustCatchUp := s.Phase == Following && spec != nil && (backup == nil || !backup.RestoreIfPresent)
	switch {
	case s.wantsToFollow() || mustCatchUp:
		return Following
	case spec != nil && spec.Repository != nil:
		// Its copy is only a backup, and has all the archive yet to replay.
		return map[bool]Phase{false: Following, true: NoStandby}[backup != nil && backup.RestoreIfPresent]
	case spec != nil && s.Login() != nil:
		return Promoting
	}
	return NoStandby
}

// NextPhase is the phase of a cluster that has data.
func (s Standby) NextPhase() Phase {
	switch {
	case s.waitsForPromotion() && (mayPromote(s.reported()) || s.Resource.Annotations[startup.AcceptLossAnnotation] == s.PromotionToken()):
		return Promoting
	case s.Phase == Promoting && members.IsReady(s.Leader) && patroni.StatusOf(s.Leader).Role == patroni.Primary:
		return NoStandby
	}
	return s.Phase
}

// mayPromote is true if the source is gone, or has nothing that the standby lacks.
func mayPromote(status protocol.StandbyStatus) bool {
	if status.Source == "" { // The agent of the last release cannot ask the source.
		return status.Lost || status.Streaming && status.LagSeconds == 0
	}
	return status.Source == protocol.SourceSilent && status.Lost || status.Source == protocol.SourceReached && status.Streaming
}

// PromotionToken accepts the loss of what the standby lacks. It serves once, since a resource is promoted only once.
func (s Standby) PromotionToken() string {
	return startup.LossToken(string(s.Resource.UID), string(Promoting))
}

func (s Source) wantedStandby() (*protocol.StandbySource, error) {
	source := s.standbySpec()
	if source == nil {
		return nil, errors.New("it is not given")
	}
	if source.Repository != nil {
		repository, err := backups.Repository(*source.Repository, s.Resource, s.Secrets)
		if err != nil {
			return nil, fmt.Errorf("repository: %w", err)
		}
		return &protocol.StandbySource{Repository: repository}, nil
	}
	login, err := s.login(source.RemoteServer)
	if err != nil {
		return nil, err
	}
	// It goes into pg_hba.conf and pg_ident.conf.
	if strings.Contains(login.Username, `"`) || strings.HasPrefix(login.Username, "/") || strings.HasPrefix(login.Username, "pgsteady") {
		return nil, errors.New(`its username must not hold ", nor begin with / or pgsteady`)
	}
	login.Slot = source.Slot
	return login, nil
}

// Login is the one in the spec, or else the last good one. It outlasts the promotion for as long as the
// spec has it, because the members learn of the promotion one by one.
func (s Standby) Login() *protocol.StandbySource {
	if s.standbySpec() == nil && s.Phase == NoStandby {
		return nil
	}
	login, _ := s.wantedStandby()
	return cmp.Or(login, s.LastLogin)
}

// LoginFact is the Login as the rules need it, or nil.
func (s Standby) LoginFact() *StandbyLogin {
	if login := s.Login(); login != nil && !login.IsRepository() {
		return &StandbyLogin{Username: login.Username, SSLMode: login.SSLMode, CA: strings.Join(pki.Split(login.CA), "")}
	}
	return nil
}

// reported is empty while no leader reports.
func (s Standby) reported() protocol.StandbyStatus {
	return *cmp.Or(protocol.StatusIn(cmp.Or(s.Leader, &corev1.Pod{}).Annotations).Standby, &protocol.StandbyStatus{})
}

// Status is nil for a cluster that takes writes.
func (s Standby) Status() *v1.StandbyStatus {
	if s.Phase == NoStandby {
		return nil
	}
	return &v1.StandbyStatus{Streaming: s.reported().Streaming, LagSeconds: s.reported().LagSeconds}
}

// Verdict reports a standby that is being promoted, or does not follow its source.
func (s Standby) Verdict() engine.Verdict {
	_, err := s.wantedStandby()
	switch streaming := s.reported().Streaming; {
	case s.Phase == NoStandby || s.Leader == nil:
	case s.waitsForPromotion():
		var silence string
		if !streaming {
			silence = "; no WAL arrives, and its log says why"
		}
		if s.standbySpec().Repository == nil {
			silence = ", or that has not answered for 30 s" + silence
		}
		return engine.Reconciling(v1.ReasonPromoting, "%s takes writes once it has replayed all that %s has%s. "+
			"To give up what it lacks, run: %s", s.Leader.Name, s.Followed(), silence, startup.AcceptCommand(s.Resource, s.PromotionToken()))
	case !s.wantsToFollow():
		return engine.Reconciling(v1.ReasonPromoting, "%s takes writes once it has replayed all that it has got", s.Leader.Name)
	case err != nil:
		return engine.Stalled(v1.ReasonSourceUnavailable, "spec.source.standby: %v; the last good login stays in use", err)
	case !streaming:
		return engine.Reconciling(v1.ReasonNotStreaming, "no WAL arrives from %s; the log of %s says why", s.Followed(), s.Leader.Name)
	}
	return engine.Verdict{}
}
