package cluster

import (
	"cmp"
	"errors"
	"strings"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube/pki"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/startup"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// A standby cannot have pgsteady's roles. So its members replicate with the source's login, also from
// each other, until it has been promoted and has made them.
const (
	following = "Following"
	promoting = "Promoting"
)

// StandbyLogin is that login, less its password.
type StandbyLogin struct {
	Username string `json:"username"`
	SSLMode  string `json:"sslmode"`
	CA       string `json:"ca"`
}

func (o *Observed) standbySource() *v1.StandbySource {
	return cmp.Or(o.Resource.Spec.Source, &v1.Source{}).Standby
}

func (o *Observed) wantsToFollow() bool {
	return o.standbySource() != nil && !o.standbySource().Promote
}

// nextStandby is the next value of Pins.Standby. A cluster that has taken writes never follows.
func (o *Observed) nextStandby(pins Pins) string {
	source, backup, primary := o.standbySource(), o.Resource.Spec.Backup, o.Primary()
	switch {
	case o.decideStart().Gate.State == protocol.StartInitialize || !pins.Initialized && o.gate().State == protocol.StartNone:
		// A copy that began before promote was set lacks the source's last writes. A restore has no source to follow.
		mustCatchUp := pins.Standby == following && source != nil && (backup == nil || !backup.RestoreIfPresent)
		return either(o.wantsToFollow() || mustCatchUp, following, either(o.standbyLoginFor(source != nil) != nil, promoting, ""))
	case pins.Standby == following && source != nil && source.Promote && (mayPromote(o.standbyNews()) || o.Resource.Annotations[AcceptLossAnnotation] == o.promotionToken()):
		return promoting
	case pins.Standby == promoting && isReady(primary) && patroni.StatusOf(primary).Role == patroni.Primary:
		return ""
	}
	return pins.Standby
}

// mayPromote is true if the source is gone, or has nothing that the standby lacks.
func mayPromote(news protocol.StandbyStatus) bool {
	if news.Source == "" { // That agent cannot ask the source.
		return news.Lost || news.Streaming && news.LagSeconds == 0
	}
	return news.Source == protocol.SourceSilent && news.Lost || news.Source == protocol.SourceReached && news.Streaming
}

// promotionToken serves once, since a resource is promoted only once.
func (o *Observed) promotionToken() string {
	return startup.LossToken(string(o.Resource.UID), promoting)
}

func (o *Observed) wantedStandby() (*protocol.StandbySource, error) {
	source := o.standbySource()
	if source == nil {
		return nil, errors.New("it is not given")
	}
	login, err := o.Referenced.login(source.RemoteServer)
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

// standbyLogin outlasts the promotion for as long as the spec has it: members learn of that one by one.
func (o *Observed) standbyLogin() *protocol.StandbySource {
	return o.standbyLoginFor(o.standbySource() != nil || o.pins().Standby != "")
}

// standbyLoginFor falls back on the last good one.
func (o *Observed) standbyLoginFor(needed bool) *protocol.StandbySource {
	if !needed {
		return nil
	}
	login, _ := o.wantedStandby()
	return cmp.Or(login, briefed[protocol.StandbySource](o, protocol.StandbyFile))
}

func (o *Observed) standbyFact() *StandbyLogin {
	if login := o.standbyLogin(); login != nil {
		return &StandbyLogin{Username: login.Username, SSLMode: login.SSLMode, CA: strings.Join(pki.Split(login.CA), "")}
	}
	return nil
}

// standbyNews is empty while no leader reports.
func (o *Observed) standbyNews() (news protocol.StandbyStatus) {
	if primary := o.Primary(); primary != nil {
		return *cmp.Or(protocol.StatusIn(primary.Annotations).Standby, &news)
	}
	return news
}

func (o *Observed) standbyStatus() *v1.StandbyStatus {
	if o.pins().Standby == "" {
		return nil
	}
	news := o.standbyNews()
	return &v1.StandbyStatus{Streaming: news.Streaming, LagSeconds: news.LagSeconds}
}

func (o *Observed) standingBy() (engine.Verdict, bool) {
	_, err := o.wantedStandby()
	switch news := o.standbyStatus(); {
	case news == nil || o.Primary() == nil:
	case o.standbySource() != nil && o.standbySource().Promote && o.pins().Standby == following:
		return engine.Reconciling("Promoting", "%s takes writes once it has replayed all that %s has, or that has not answered for 30 s%s. "+
			"To give up what it lacks, run: %s", o.Primary().Name, o.standbySource().Host,
			either(news.Streaming, "", "; no WAL arrives, and its log says why"), o.acceptCommand(o.promotionToken())), true
	case !o.wantsToFollow():
		return engine.Reconciling("Promoting", "%s takes writes once it has replayed all that it has got", o.Primary().Name), true
	case err != nil:
		return engine.Stalled("SourceUnavailable", "spec.source.standby: %v; the last good login stays in use", err), true
	case !news.Streaming:
		return engine.Reconciling("NotStreaming", "no WAL arrives from %s; the log of %s says why", o.standbySource().Host, o.Primary().Name), true
	}
	return engine.Verdict{}, false
}
