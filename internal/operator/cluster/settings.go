package cluster

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// settingsAnnotation, on Patroni's config ConfigMap, holds the user's part of it; see rules/postgres/settings.cue.
const settingsAnnotation = "pgsteady.io/settings"

// settleTime is two of Patroni's loops and its look at a reload. By then each member says whether it needs a restart.
const settleTime = 6 * time.Second

// trial is how far the members are with the settings that were proposed to them.
type trial struct {
	// proposed is empty if there are none.
	proposed string
	accepted bool
	// problem is what a member has against them.
	problem string
	// retrying is a member whose trials fail for another reason.
	retrying string
}

// isOpen is false while a member is retrying, so that no rollout waits for it: a new pod may be the cure.
func (t trial) isOpen() bool { return t.proposed != "" && t.problem == "" && t.retrying == "" }

// notTried is the problem that an agent without Trial.Retrying reports in its place.
const notTried = "the settings could not be tried; the member's log says why"

func (o *Observed) retryingTrial() (engine.Verdict, bool) {
	member := o.trial().retrying
	return engine.Reconciling("Reloading", "%s could not try the settings, and tries again; its log says why", member), member != ""
}

// trial accepts settings once every member that serves has, and at least one: images can differ in a rollout.
func (o *Observed) trial() trial {
	orders := o.configMaps[protocol.ConfigMapName(o.Resource.Name)]
	if orders == nil || orders.Data[protocol.SettingsKey] == "" {
		return trial{}
	}
	t := trial{proposed: orders.Data[protocol.SettingsKey]}
	digest, silent := protocol.Digest(t.proposed), false
	for _, pod := range o.pods() {
		switch outcome := protocol.StatusIn(pod.Annotations).SettingsCheck; {
		case outcome.Retrying || outcome.Digest == digest && outcome.Problem == notTried:
			silent, t.retrying = silent || isReady(pod), pod.Name
		case outcome.Digest != digest:
			silent = silent || isReady(pod)
		case outcome.Problem != "":
			return trial{proposed: t.proposed, problem: outcome.Problem}
		default:
			t.accepted = true
		}
	}
	t.accepted = t.accepted && !silent
	if t.accepted && o.gate().State == protocol.StartAll {
		t.retrying = ""
	}
	return t
}

func (o *Observed) settingsInEffect() string {
	config := o.patroniState("config")
	if config == nil || o.decideStart().Gate.State != protocol.StartAll {
		return ""
	}
	return config.Annotations[settingsAnnotation]
}

// settling is how much longer the members may need to notice the last change of Patroni's configuration.
func (o *Observed) settling() time.Duration {
	if config := o.patroniState("config"); config != nil {
		for _, entry := range config.ManagedFields {
			if entry.Manager == engine.FieldManager && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Time != nil {
				// A time far ahead comes from a wrong clock, and is not waited for.
				if left := entry.Time.Add(settleTime).Sub(o.Now); left > 0 && left < 2*settleTime {
					return left
				}
			}
		}
	}
	return 0
}
