package cluster

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/pins"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/rollout"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/source"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// report sets the status and the conditions, and returns the verdict with the pass's first failure.
func report(pass *engine.Pass, done result) (engine.Verdict, error) {
	if done.state == nil {
		return engine.Verdict{}, done.applyErr
	}
	state := *done.state
	verdict := state.Verdict()
	// What was observed precedes this pass's writes. Whoever waits for a new spec must not see the old Ready.
	if state.isAmidEdit() && verdict.Condition == v1.ConditionReady && pass.Changed(kube.StatefulSetKind, kube.DeploymentKind, kube.ConfigMapKind, kube.ClaimKind) {
		verdict = engine.Reconciling(v1.ReasonUpdating, "the new spec has been applied, and has yet to take effect")
	}
	if state.takesWrites() {
		verdict = withInline(verdict, state.observed.inline, pass.Changed(v1.DatabaseKind, v1.RoleKind))
	}
	reason, message, nextWindow := state.restartPending()
	if moving := state.move(state.Pins); moving.State != nil && !state.poolers().AnyPaused() {
		reason, message = "", "" // Every member gets a new pod.
	} else if held, wait := moving.Held(); held != "" {
		reason, message, nextWindow = v1.ReasonVolumesOutdated, held, wait
	}
	pass.SetCondition(v1.ConditionRestartPending, reason != "", cmp.Or(reason, v1.ReasonUpToDate), message)
	status := state.Status()
	reason, message = state.Volumes.Warning(state.layoutOf)
	if lost, wait := state.Members.LostSlots(status.Slots); lost != "" {
		reason, message, nextWindow = cmp.Or(reason, v1.ReasonSlotLost), strings.TrimPrefix(message+"; "+lost, "; "), engine.Sooner(nextWindow, wait)
	}
	pass.SetCondition(v1.ConditionStorageWarning, reason != "", cmp.Or(reason, v1.ReasonNone), message)
	pass.SetFinding(v1.ConditionDurable, state.durability())
	var archiving, backedUp engine.Finding
	if state.takesWrites() {
		archiving, backedUp = state.Backups.Findings()
	}
	pass.SetFinding(v1.ConditionArchiving, archiving)
	pass.SetFinding(v1.ConditionBackedUp, backedUp)
	var restorable, disabled engine.Finding
	if state.Pins.Standby == source.NoStandby {
		restorable = state.Backups.Restorable()
	}
	pass.SetFinding(v1.ConditionRestorable, restorable)
	pass.SetFinding(v1.ConditionVerified, state.Backups.Verified(status.Backup))
	if jobs := state.Members.PrimaryStatus().Disabled; jobs != "" && state.Resource.Spec.Source != nil {
		disabled = engine.Finding{IsTrue: true, Reason: v1.ReasonJobsDisabled, Message: "this copy started with these turned off, so that it takes nothing from its original: " + jobs}
	}
	pass.SetFinding(v1.ConditionSourceWarning, disabled)
	status.Version = cmp.Or(int32(done.version), status.Version)
	return verdict.After(nextWindow).After(state.nextLook()).After(state.update().Wait()), cmp.Or(engine.SetStatus(pass, status), done.stepErr, done.applyErr)
}

// isAmidEdit is true for a new spec, and for what follows from one only later: a checked image, and an extension's settings.
func (s State) isAmidEdit() bool {
	return s.Resource.Generation != s.Resource.Status.ObservedGeneration || len(s.Rollout.Status.Superseded) > 0 ||
		slices.ContainsFunc(s.Extensions, func(e v1.ExtensionStatus) bool { return e.Phase != v1.ExtensionReady })
}

func (r *Reconciler) reportPaused(ctx context.Context, pass *engine.Pass) (engine.Verdict, error) {
	observed, err := r.observe(ctx, pass)
	if err != nil {
		return engine.Verdict{}, err
	}
	state := StateOf(observed)
	state.Members.FromEvents = r.causesInEvents(ctx, state)
	r.tellWaves(ctx, pass, result{state: &state})
	verdict, err := report(pass, result{state: &state})
	verdict.Reason, verdict.Message = v1.ReasonPaused, "the operator changes nothing while spec.paused is set; "+verdict.Message
	return verdict, err
}

// Status is the status without its conditions.
func (s State) Status() *v1.PostgresStatus {
	status := &v1.PostgresStatus{
		Instances:      int32(len(s.Members.Pods)),
		Selector:       Label + "=" + s.Resource.Name + "," + protocol.ComponentLabel + "=" + protocol.MemberComponent,
		Rollout:        s.Rollout.Status,
		Extensions:     s.Extensions,
		ReadyInstances: new(int32(0)),
		Version:        s.Resource.Status.Version,
		Backup:         s.Backups.Status(),
		Upgrade:        s.online().Status(),
		Restore:        s.restore().Status(),
		Standby:        s.Standby.Status(),
		Takeover:       s.takeoverStatus(),
		Installation:   s.Pins.Installation,
		StorageSize:    s.storageSize(),
		Storage:        s.storageStatus(),
		Slots:          s.Members.Slots(s.Resource.Status.Slots),
		Initialized:    s.hasHadData(),
		HadTenants:     s.Resource.Status.HadTenants || len(s.Resource.Spec.Tenants) > 0,
		Rotation:       s.Secrets.Rotation().Status(),
	}
	if status.Backup != nil {
		status.Backup.Drill = s.drill().Outcome()
	}
	status.Certificates, _ = s.Secrets.Certificates()
	for _, pod := range s.Members.Pods {
		if members.IsReady(pod) {
			*status.ReadyInstances++
		}
	}
	if primary := s.Members.Primary(); primary != nil {
		status.Primary = primary.Name
	}
	return status
}

func (s State) hasHadData() bool {
	allowed := s.Startup.Allowed.State
	return s.Resource.Status.Initialized || pins.IsRestored(s.storedPins()) || allowed == protocol.StartAll || allowed == protocol.StartLead
}

func (s State) durability() engine.Finding {
	if !s.takesWrites() || !s.hasHadData() {
		return engine.Finding{}
	}
	return s.Members.Durability(&s.Resource.Spec, s.Settings.Parameters())
}

func (s State) restartPending() (reason, message string, wait time.Duration) {
	return s.Rollout.RestartPending(s.Resource.Namespace, s.poolers().StayPaused())
}

// nextLook is when a pass has something to do although no object has changed, or zero.
func (s State) nextLook() time.Duration {
	_, wait := s.Secrets.Certificates()
	wait = engine.Sooner(engine.Sooner(wait, s.Secrets.Rotation().Wait()), s.Volumes.Cooldown(s.Layout))
	for _, pod := range s.Members.Pods {
		if s.Rollout.Replacement(pod) == rollout.Due {
			wait = engine.Sooner(wait, s.Members.UntilFailing(pod))
		}
	}
	if len(s.Members.Inquiries(s.Volumes.Data, s.Volumes.WAL)) > 0 || s.Pins.Move != nil {
		wait = engine.Sooner(wait, members.EventsPeriod)
	}
	if s.isTakingOver() {
		wait = engine.Sooner(wait, s.takeover().Wait())
	}
	if wanted := s.Resource.Spec.Source; wanted != nil && wanted.Backup != nil && s.needsOrigin() {
		wait = engine.Sooner(wait, 5*time.Second) // The cluster that it names is not watched.
	}
	return engine.Sooner(engine.Sooner(wait, s.Settings.Settling), s.drill().Wait())
}

// withInline keeps a cluster from being Ready until its own databases and roles are ready too, so that
// whoever waits for it can then log in. changed says that this pass has just written one of them.
func withInline(verdict engine.Verdict, entries []*unstructured.Unstructured, changed bool) engine.Verdict {
	switch worst := engine.Worst(entries); {
	case verdict.Condition != v1.ConditionReady:
	case worst.Condition == v1.ConditionStalled && !changed:
		return worst
	case worst.Reason != "" || changed:
		return engine.Reconciling(v1.ReasonWaitingForSQL, "%s", cmp.Or(worst.Message, "waiting for its databases and roles"))
	}
	return verdict
}
