// Package takeover decides how a cluster takes the place of another operator's. It follows that as a standby, until a
// cutover stops it and promotes this one. The pins store the State, and what is done to the old cluster follows from the stored phase.
package takeover

import (
	"cmp"
	"fmt"
	"time"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/migrate"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/online"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/startup"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// While the old members are released they still serve, and in Stopping nobody does.
const releasePatience, stopPatience = 2 * time.Minute, 30 * time.Second

// State is stored from the creation of the cluster on.
type State struct {
	Phase v1.TakeoverPhase `json:"phase"`
	// Request is the last that began a cutover. One that has failed is not repeated, since each try can be an outage.
	Request string    `json:"request,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	Failure string    `json:"failure,omitempty"`
}

// Takeover is all that the next step depends on.
type Takeover struct {
	Resource *v1.Postgres
	State    State
	Old      migrate.Standing
	Members  members.Set
	// Poolers says why they are not ready, or is "".
	Poolers string
	// IsFollowing is true while the data is a standby's, and HasNames once none of the Services and Secrets is left to take.
	IsFollowing, HasNames bool
	// LossToken promotes the members if the old cluster has been deleted before a cutover.
	LossToken string
}

// Of is the source, or nil.
func Of(spec *v1.PostgresSpec) *v1.TakeoverSource { return cmp.Or(spec.Source, &v1.Source{}).Takeover }

// Host is the Service that leads to the old primary. The old cluster's own is to lead elsewhere.
func Host(cluster string) string { return cluster + "-source" }

// Obstacle says why the old cluster cannot be followed, or returns "".
func Obstacle(spec *v1.PostgresSpec, old migrate.Standing) string {
	if old.Obstacle == "" && old.Version != spec.Version.IntValue() {
		return fmt.Sprintf("%s has PostgreSQL %d; take it over with that version, and upgrade afterwards", Of(spec).Zalando, old.Version)
	}
	return old.Obstacle
}

func (t Takeover) obstacle() string { return Obstacle(&t.Resource.Spec, t.Old) }

func (t Takeover) name() string { return string(Of(&t.Resource.Spec).Zalando) }

// request is "" unless a cutover is asked for.
func (t Takeover) request() string {
	if asked := t.Resource.Annotations[online.RequestAnnotation]; asked != "" || !Of(&t.Resource.Spec).Cutover {
		return asked
	}
	return fmt.Sprint("generation ", t.Resource.Generation)
}

func (s State) id() string { return protocol.Digest(s.Request) }

func (t Takeover) report() protocol.TakeoverStatus {
	if report := t.Members.PrimaryStatus().Takeover; report.ID == t.State.id() {
		return report
	}
	return protocol.TakeoverStatus{}
}

func (t Takeover) standby() protocol.StandbyStatus {
	return *cmp.Or(t.Members.PrimaryStatus().Standby, &protocol.StandbyStatus{})
}

func (t Takeover) isLastCopy() bool { return t.IsFollowing && t.Old.IsGone && t.standby().Lost }

// awaited says what a cutover waits for before it touches the old cluster, or returns "".
func (t Takeover) awaited() string {
	switch standby := t.standby(); {
	case t.obstacle() != "" || t.Old.Busy != "":
		return cmp.Or(t.obstacle(), t.Old.Busy)
	case !t.IsFollowing || !t.Members.AllServe() || len(t.Members.PrimaryStatus().CaughtUp) < len(t.Members.Ordinals)-1:
		return "not all members are ready"
	case !standby.Streaming || standby.LagSeconds > 1 || t.Old.Primary == "":
		return t.Members.Leader + " has yet to catch up with " + t.name()
	}
	return t.Poolers
}

// Next returns the state to store in this pass.
func (t Takeover) Next() State {
	now, report := t.Members.Now.UTC().Truncate(time.Second), t.report()
	enter := func(phase v1.TakeoverPhase, failure string) State {
		return State{Phase: phase, Request: t.State.Request, Since: now, Failure: failure}
	}
	switch phase, lasted := t.State.Phase, now.Sub(t.State.Since); {
	case phase == "":
		return State{Phase: v1.TakeoverFollowing}
	case phase == v1.TakeoverFollowing && t.isLastCopy() && t.Resource.Annotations[startup.AcceptLossAnnotation] == t.LossToken:
		return enter(v1.TakeoverSwitching, "")
	case phase == v1.TakeoverFollowing && t.request() == "":
		return State{Phase: phase, Failure: t.State.Failure}
	case phase == v1.TakeoverFollowing && t.request() != t.State.Request && !t.Old.IsHeld && t.awaited() == "":
		return State{Phase: v1.TakeoverReleasing, Request: t.request(), Since: now}
	case phase == v1.TakeoverSwitching && t.HasNames:
		return enter(v1.TakeoverSwitched, "")
	case phase == v1.TakeoverSwitched && t.Old.IsGone && report.IsTidy:
		return State{Phase: v1.TakeoverDone}
	case phase != v1.TakeoverReleasing && phase != v1.TakeoverStopping:
	case t.request() == "":
		return enter(v1.TakeoverFollowing, "")
	// Had the old Patroni been resumed meanwhile, it could have started the server again.
	case phase == v1.TakeoverStopping && report.HasAll && t.Old.IsReleased:
		return enter(v1.TakeoverSwitching, "")
	case report.Problem != "" || t.obstacle() != "":
		return enter(v1.TakeoverFollowing, cmp.Or(report.Problem, t.obstacle()))
	case phase == v1.TakeoverStopping && (lasted > stopPatience || !t.Old.IsReleased):
		return enter(v1.TakeoverFollowing, "the last WAL of "+t.name()+" has not arrived, or a member of it may start again")
	case phase == v1.TakeoverReleasing && t.Old.IsReleased && report.IsPrepared && t.awaited() == "":
		return enter(v1.TakeoverStopping, "")
	case phase == v1.TakeoverReleasing && lasted > releasePatience:
		return enter(v1.TakeoverFollowing, cmp.Or(t.awaited(), "not every member of "+t.name()+" has turned its failover off"))
	}
	return t.State
}

// Order is nil while the members have no part.
func (t Takeover) Order(next State) *protocol.Takeover {
	switch next.Phase {
	case v1.TakeoverReleasing, v1.TakeoverStopping:
		return &protocol.Takeover{ID: next.id(), Stop: next.Phase == v1.TakeoverStopping, Replicas: len(t.Members.Ordinals) - 1}
	case v1.TakeoverSwitching, v1.TakeoverSwitched:
		return &protocol.Takeover{ID: next.id(), Tidy: t.Old.Tidy}
	default:
		return nil
	}
}

// Verdict is empty while the cluster just follows, and once it has taken over.
func (t Takeover) Verdict() engine.Verdict {
	busy := func(format string, args ...any) engine.Verdict {
		return engine.Reconciling(v1.ReasonTakingOver, format, args...)
	}
	switch phase := t.State.Phase; {
	case phase == v1.TakeoverReleasing:
		return busy("the operator of %s lets go, and its members turn their failover off; it still serves", t.name())
	case phase == v1.TakeoverStopping:
		return busy("%s shuts down, and sends its last WAL", t.name())
	case phase == v1.TakeoverSwitching:
		return busy("%s has stopped for good, and its Services and Secrets are taken", t.name())
	case phase == v1.TakeoverSwitched && t.Old.IsFree:
		return engine.Stalled(v1.ReasonTakeoverFailed, "%s has been given back to its operator, and is left alone; the data of the two differs from the cutover on", t.name())
	case phase.IsOneWay():
	case t.isLastCopy():
		return engine.Stalled(v1.ReasonSourceUnavailable, "%s has been deleted without a cutover. Make sure that none of its pods runs; then, to take writes without what has not arrived, run: %s",
			t.name(), startup.AcceptCommand(t.Resource, t.LossToken))
	case t.obstacle() != "":
		return engine.Stalled(v1.ReasonSourceUnavailable, "spec.source.takeover: %s", t.obstacle())
	case t.Old.IsHeld:
		return busy("the cutover has given up, and %s is resumed", t.name())
	case t.request() == "" || !t.IsFollowing:
	case t.request() == t.State.Request:
		return engine.Stalled(v1.ReasonTakeoverFailed, "the cutover gave up, and %s goes on: %s. Any edit of the spec, or pgsteady takeover --cutover, tries again", t.name(), t.State.Failure)
	default:
		return busy("the cutover waits: %s", cmp.Or(t.awaited(), "it begins next"))
	}
	return engine.Verdict{}
}

// Wait is how soon the old cluster is looked at again, since nothing watches it. It is zero once that has gone.
func (t Takeover) Wait() time.Duration {
	switch phase := t.State.Phase; {
	case phase == v1.TakeoverDone:
		return 0
	case phase == v1.TakeoverSwitched && (t.Old.IsRetired || t.Old.IsGone), phase == v1.TakeoverFollowing && t.request() == "" && !t.Old.IsHeld:
		return 10 * time.Second
	}
	return time.Second
}
