package waves

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/pins"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/update"
	"github.com/pgsteady/pgsteady/internal/operator/rotation"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

const (
	// turnLasts is how long a turn keeps its place although the cluster can no longer begin. It may have just done so.
	turnLasts = time.Minute
	// mostListed and mostFailures keep the status within what the API server stores.
	mostListed, mostFailures = 4000, 16
)

// Cluster is one that a wave selects.
type Cluster struct {
	v1.ClusterName
	update.Standing

	// Wave is an index of spec.waves.
	Wave int
	// IsOfOther is true if an older PostgresUpdate selects it too.
	IsOfOther bool
}

// Fleet is all that the next step of a PostgresUpdate depends on.
//
// A cluster's owner can forge its labels and its pins. So the clocks of the waves come from the status
// alone, and a failure stays there even if the cluster forgets it.
type Fleet struct {
	Now    time.Time
	Update *v1.PostgresUpdate
	Target update.Target
	// Clusters are in the order in which they get their turns.
	Clusters []Cluster
}

// Outcome is what a pass is to report. The clusters read their turns from the status.
type Outcome struct {
	Status  v1.PostgresUpdateStatus
	Verdict engine.Verdict
	// IsComplete is true if no cluster is behind, other than those that are left alone.
	IsComplete bool
}

// Round names all that the waves start again for.
func Round(spec *v1.PostgresUpdateSpec, target update.Target) string {
	round := protocol.Encode(&target)
	for _, wave := range spec.Waves {
		round += protocol.Encode(&wave.Selector)
	}
	return protocol.Digest(round)
}

// place is a cluster with what follows from its standing.
type place struct {
	Cluster

	// cause is "" for one that is up to date.
	cause v1.BehindCause
	// turn is set if it has one.
	turn v1.Turn
}

func (p *place) isAwaited() bool {
	return slices.Contains([]v1.BehindCause{v1.BehindUpdating, v1.BehindFailed, v1.BehindQueued, v1.BehindWindow, v1.BehindRecovering}, p.cause)
}

// step is one call of Next.
type step struct {
	Fleet

	status v1.PostgresUpdateStatus
	// verdict is of the first wave that has something to say, and wait the time until a clock changes anything.
	verdict engine.Verdict
	wait    time.Duration
}

// Next gives out turns, and advances the waves.
func Next(f Fleet) Outcome {
	spec, stored := &f.Update.Spec, f.Update.Status
	s := step{Fleet: f, status: v1.PostgresUpdateStatus{Round: Round(spec, f.Target), Waves: make([]v1.WaveStatus, len(spec.Waves)), Failures: f.failures()}}
	if stored.Round != s.status.Round {
		stored = v1.PostgresUpdateStatus{}
	}
	copy(s.status.Waves, stored.Waves)
	isHalted := len(s.status.Failures) > 0
	if isHalted || spec.Paused {
		stored.Turns = nil
	}
	waves := make([][]*place, len(spec.Waves))
	for _, cluster := range f.Clusters {
		waves[cluster.Wave] = append(waves[cluster.Wave], s.place(cluster, stored.Turns))
	}
	// A cluster that fell behind after its wave has passed still goes before those of later waves.
	mayBegin := !spec.Paused
	for at := 0; at < len(waves) && !isHalted; at++ {
		if mayBegin {
			mayBegin = s.giveTurns(waves[at], int(spec.Waves[at].MaxConcurrent)) == 0
		}
		if !s.advance(at, waves[at]) {
			break
		}
	}
	return s.outcome(slices.Concat(waves...))
}

// failures are those whose attempt is still wanted.
func (f Fleet) failures() []v1.UpdateFailure {
	failures := slices.Clone(f.Update.Status.Failures)
	for _, c := range f.Clusters {
		failure := v1.UpdateFailure{ClusterName: c.ClusterName, Attempt: c.Attempt, Message: c.Failure}
		isKnown := slices.ContainsFunc(failures, func(known v1.UpdateFailure) bool {
			return known.ClusterName == c.ClusterName && known.Attempt == c.Attempt
		})
		if c.Phase == pins.UpdateFailed && !c.IsOfOther && !isKnown {
			failure.Message = strings.ToValidUTF8(c.Failure[:min(len(c.Failure), 1024)], "")
			failures = append(failures, failure)
		}
	}
	failures = slices.DeleteFunc(failures, func(failure v1.UpdateFailure) bool { return !f.Target.Includes(failure.Attempt) })
	return failures[:min(len(failures), mostFailures)]
}

func (s *step) place(c Cluster, turns []v1.Turn) *place {
	p := &place{Cluster: c, cause: s.cause(c)}
	at := slices.IndexFunc(turns, func(turn v1.Turn) bool { return turn.UID == c.UID })
	if at < 0 || !p.isAwaited() || p.cause == v1.BehindUpdating {
		return p
	}
	left := turns[at].Since.Add(turnLasts).Sub(s.Now)
	if p.cause == v1.BehindQueued || left > 0 {
		p.cause, p.turn, s.wait = v1.BehindUpdating, turns[at], engine.Sooner(s.wait, left)
	}
	return p
}

func (s *step) cause(c Cluster) v1.BehindCause {
	attempt, isBehind := s.Target.Attempt(c.Standing)
	switch {
	case c.Phase == pins.Updating && !c.IsOfOther && c.Exemption != v1.BehindPaused:
		return v1.BehindUpdating
	case !isBehind:
		return ""
	case c.IsOfOther:
		return v1.BehindOtherUpdate
	case c.Phase == pins.UpdateFailed && c.Attempt == attempt:
		return v1.BehindFailed
	case c.Exemption != "":
		return c.Exemption
	case !c.IsReady:
		// A failover must not let a wave pass untried, and a broken cluster must not keep the fleet from a fix.
		left := cmp.Or(c.UnreadySince, s.Now).Add(rotation.Duration(s.Update.Spec.Timeout)).Sub(s.Now)
		if s.wait = engine.Sooner(s.wait, left); left <= 0 {
			return v1.BehindNotReady
		}
		return v1.BehindRecovering
	case c.UntilWindow(s.Now) > 0:
		s.wait = engine.Sooner(s.wait, c.UntilWindow(s.Now))
		return v1.BehindWindow
	}
	return v1.BehindQueued
}

// giveTurns returns how many of a wave's clusters are updating then.
func (s *step) giveTurns(wave []*place, most int) int {
	updating := len(where(wave, func(p *place) bool { return p.cause == v1.BehindUpdating }))
	for _, p := range wave {
		if p.cause == v1.BehindQueued && updating < most {
			p.cause, p.turn = v1.BehindUpdating, v1.Turn{ClusterName: p.ClusterName, UID: p.UID, Since: s.second()}
			s.wait = engine.Sooner(s.wait, turnLasts)
			updating++
		}
	}
	return updating
}

// second is the time as the status stores it, rounded up so that no soak is cut short.
func (s *step) second() metav1.Time {
	return metav1.NewTime(s.Now.Add(time.Second - 1).Truncate(time.Second))
}

// advance runs a wave's clock, and reports whether the next may begin. A wave with no cluster soaks too,
// or the owner of the only one could skip that for all.
func (s *step) advance(at int, wave []*place) bool {
	status, soak := &s.status.Waves[at], rotation.Duration(s.Update.Spec.Waves[at].Soak)
	if status.Passed {
		return true
	}
	unwell := where(wave, func(p *place) bool {
		return p.Phase == pins.Updated && !p.IsOfOther && s.Target.Includes(p.Attempt) && !p.IsReady
	})
	awaited := where(wave, func(p *place) bool { return p.isAwaited() || p.IsFailing && slices.Contains(unwell, p) })
	if len(awaited) > 0 {
		status.Finished = nil
		s.verdict = engine.Ready(v1.ReasonWaiting, "wave %d waits for %s", at+1, names(awaited))
		return false
	}
	status.Finished = cmp.Or(status.Finished, new(s.second()))
	switch end := status.Finished.Add(soak); {
	case soak > 0 && end.After(s.Now):
		s.verdict = engine.Ready(v1.ReasonSoaking, "wave %d soaks until %s", at+1, end.UTC().Format(time.RFC3339))
		s.wait = engine.Sooner(s.wait, end.Sub(s.Now))
	case len(unwell) > 0:
		s.verdict = engine.Ready(v1.ReasonWaiting, "wave %d has updated %s, and waits until that is ready", at+1, names(unwell))
	default:
		status.Passed = true
	}
	return status.Passed
}

func (s *step) outcome(all []*place) Outcome {
	s.status.Clusters = int32(len(all))
	for _, p := range all {
		if p.cause == "" {
			s.status.UpToDate++
		} else if len(s.status.Behind) < mostListed {
			s.status.Behind = append(s.status.Behind, v1.Behind{ClusterName: p.ClusterName, Wave: int32(p.Wave + 1), Cause: p.cause, Lacks: s.Target.LackedBy(p.Standing)})
		}
		if p.turn.UID != "" {
			s.status.Turns = append(s.status.Turns, p.turn)
		}
	}
	awaited := where(all, (*place).isAwaited)
	updating := where(all, func(p *place) bool { return p.cause == v1.BehindUpdating })
	switch {
	case len(s.status.Failures) > 0:
		failure := s.status.Failures[0]
		s.verdict = engine.Stalled(v1.ReasonHalted, "%s has failed, and keeps its former image: %s; edit spec.images, or try again with: "+
			"kubectl annotate --overwrite postgresupdate %s %s=$(date +%%s)", failure.ClusterName, failure.Message, s.Update.Name, v1.RetryAnnotation)
	case s.Update.Spec.Paused:
		s.verdict = engine.Ready(v1.ReasonPaused, "no further cluster begins while spec.paused is set")
	case len(updating) > 0:
		s.verdict = engine.Ready(v1.ReasonUpdating, "wave %d updates %s", updating[0].Wave+1, names(updating))
	case len(awaited) == 0:
		s.verdict = engine.Ready(v1.ReasonUpToDate, "clusters that are up to date: %d; left alone: %d", s.status.UpToDate, s.status.Clusters-s.status.UpToDate)
	default:
		s.verdict = cmp.Or(s.verdict, engine.Ready(v1.ReasonWaiting, "waiting for %s", names(awaited)))
	}
	return Outcome{Status: s.status, Verdict: s.verdict.After(s.wait), IsComplete: len(awaited)+len(s.status.Failures) == 0}
}

func where(places []*place, matches func(*place) bool) []*place {
	return slices.DeleteFunc(slices.Clone(places), func(p *place) bool { return !matches(p) })
}

func names(places []*place) string {
	const most = 3
	var named []string
	for _, p := range places[:min(len(places), most)] {
		named = append(named, p.String())
	}
	if len(places) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(named, ", "), len(places)-most)
	}
	return strings.Join(named, ", ")
}
