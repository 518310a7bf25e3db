// Package pgconfig follows a change of spec.parameters or spec.hba. The operator proposes the new settings,
// each member checks them on a scratch server, and only then does Patroni get them; see rules/postgres/settings.cue.
package pgconfig

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// InEffectAnnotation, on Patroni's config ConfigMap, holds the user's settings as Patroni has them.
const InEffectAnnotation = "pgsteady.io/settings"

// SettleTime is two of Patroni's loops and its look at a reload. By then each member says whether it needs a restart.
const SettleTime = 6 * time.Second

// NotChecked is the problem that the agent of the last release reports instead of SettingsCheck.Retrying.
const NotChecked = "the settings could not be tried; the member's log says why"

// Settings is how far a cluster is with its settings.
type Settings struct {
	// InEffect is the text that Patroni has. Proposed is empty unless another waits.
	InEffect, Proposed string
	// Accepted is true once every member that serves has accepted the proposal, and at least one has.
	// All are asked because their images can differ in a rollout.
	Accepted bool
	// Problem is why a member rejects the proposal.
	Problem string
	// Retrying is a member whose check fails for another reason.
	Retrying string
	// Settling is how much longer the members may need to notice the last change of Patroni's configuration.
	Settling time.Duration
}

// Of takes the proposed text and Patroni's config ConfigMap. started is true if all members may run Patroni.
func Of(proposed string, config *corev1.ConfigMap, set members.Set, started bool) Settings {
	s := check(proposed, set.Sorted())
	if s.Accepted && started {
		s.Retrying = ""
	}
	s.InEffect, s.Settling = config.Annotations[InEffectAnnotation], settling(config, set.Now)
	return s
}

func check(proposed string, pods []*corev1.Pod) Settings {
	s := Settings{Proposed: proposed}
	if proposed == "" {
		return s
	}
	digest, silent := protocol.Digest(proposed), false
	for _, pod := range pods {
		switch outcome := protocol.StatusIn(pod.Annotations).SettingsCheck; {
		case outcome.Retrying || outcome.Digest == digest && outcome.Problem == NotChecked:
			silent, s.Retrying = silent || members.IsReady(pod), pod.Name
		case outcome.Digest != digest:
			silent = silent || members.IsReady(pod)
		case outcome.Problem != "":
			return Settings{Proposed: proposed, Problem: outcome.Problem}
		default:
			s.Accepted = true
		}
	}
	s.Accepted = s.Accepted && !silent
	return s
}

func settling(config *corev1.ConfigMap, now time.Time) time.Duration {
	for _, entry := range config.ManagedFields {
		if entry.Manager == engine.FieldManager && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Time != nil {
			// A time far ahead comes from a wrong clock, and is not waited for.
			if left := entry.Time.Add(SettleTime).Sub(now); left > 0 && left < 2*SettleTime {
				return left
			}
		}
	}
	return 0
}

// isChecking is false while a member is retrying, so that no rollout waits for it: a new pod may be the cure.
func (s Settings) isChecking() bool { return s.Proposed != "" && s.Problem == "" && s.Retrying == "" }

// Reloading reports settings that have been written and have yet to take effect.
func (s Settings) Reloading() engine.Verdict {
	switch {
	case s.isChecking():
		return engine.Reconciling(v1.ReasonReloading, "the members are trying the new settings")
	case s.Settling > 0:
		return engine.Reconciling(v1.ReasonReloading, "the members are reading the new settings")
	}
	return engine.Verdict{}
}

// IsChanging is true until it shows which members need a restart for the last change.
func (s Settings) IsChanging() bool { return s.isChecking() || s.Settling > 0 }

// RetryingCheck reports a member that could not check the proposal.
func (s Settings) RetryingCheck() engine.Verdict {
	if s.Retrying == "" {
		return engine.Verdict{}
	}
	return engine.Reconciling(v1.ReasonReloading, "%s could not try the settings, and tries again; its log says why", s.Retrying)
}
