package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/planner"
	"github.com/pgsteady/pgsteady/internal/patroni"
)

const (
	// SwitchoverAnnotation on a resource holds a Switchover.
	SwitchoverAnnotation = "pgsteady.io/switchover"
	// RestartAnnotation in the StatefulSet's template asks for new pods whenever it changes.
	RestartAnnotation = restartedAt
)

// Switchover asks for the end of one term of one primary. It means nothing once that term has
// ended, in whatever way, so it is met at most once and the operator has nothing to remember.
type Switchover struct {
	From  string `json:"from"`
	Since string `json:"since"`
	// To is empty for any replica.
	To string `json:"to,omitempty"`
}

// NewSwitchover is a request to end the present term.
func (o *Observed) NewSwitchover(to string) Switchover {
	request := Switchover{From: o.lockHolder(), To: to}
	if request.From != "" {
		request.Since = patroni.LockTaken(o.patroniState("leader"))
	}
	return request
}

// AskedSwitchover is what the annotation holds. It is empty if there is none.
func (o *Observed) AskedSwitchover() (request Switchover) {
	if json.Unmarshal([]byte(o.Resource.Annotations[SwitchoverAnnotation]), &request) != nil {
		return Switchover{}
	}
	return request
}

// IsOpen is true while the term lasts that a request is to end.
func (o *Observed) IsOpen(request Switchover) bool {
	return request.Since != "" && request == o.NewSwitchover(request.To)
}

func (o *Observed) requestedSwitchover() *planner.Request {
	if request := o.AskedSwitchover(); o.IsOpen(request) {
		return &planner.Request{To: request.To}
	}
	return nil
}

// CanSwitchOver fails if the operator would not get to a switchover by waiting.
func (o *Observed) CanSwitchOver(to string) error {
	if err := o.canTakeSteps(); err != nil {
		return err
	}
	if o.NewSwitchover(to).Since == "" {
		return errors.New("no member is the primary")
	}
	input := o.plannerInput()
	input.Request = &planner.Request{To: to}
	if refusal := input.Refusal(); refusal != "" {
		return errors.New(refusal)
	}
	return o.stalledBy(ofMembers)
}

// CanRestart fails if the operator would not get to a restart by waiting.
func (o *Observed) CanRestart() error {
	if err := o.canTakeSteps(); err != nil {
		return err
	}
	_, stoppers := o.inEffect()
	return o.stalledBy(slices.Concat(ofMembers, stoppers))
}

// CanBackUp fails if the primary would not get to a backup by waiting.
func (o *Observed) CanBackUp() error {
	o, stoppers := o.inEffect()
	if o.Resource.Spec.Backup == nil {
		return errors.New("it has no spec.backup")
	}
	if err := o.isTended(); err != nil {
		return err
	}
	if o.pins().Standby != "" {
		return errors.New("it is a standby, which takes no backups")
	}
	if o.backupNews() == nil {
		// There are no last good settings to go on with.
		return o.stalledBy(append([]string{"InvalidBackup"}, stoppers...))
	}
	return o.stalledBy(stoppers)
}

// inEffect is the cluster with its last applied spec while an edit is refused, since the operator goes on with
// that. It also returns the reasons of Stalled that keep the operator from applying the spec in effect.
func (o *Observed) inEffect() (*Observed, []string) {
	var applied v1.PostgresSpec
	wanted := o.Resource.Spec
	wanted.Databases, wanted.Roles, wanted.Tenants = nil, nil, nil
	if o.stalledBy(ofObjects) == nil || json.Unmarshal([]byte(o.Resource.Status.Rollout.AppliedSpec), &applied) != nil ||
		equality.Semantic.DeepEqual(applied, wanted) {
		return o, ofObjects
	}
	kept := *o
	kept.Resource = o.Resource.DeepCopy()
	applied.Paused = wanted.Paused
	kept.Resource.Spec = applied
	return &kept, []string{"InternalError"}
}

// The reasons of Stalled that a member gives, and those that keep the operator from applying the
// objects. Under any other, it goes on taking steps.
var (
	ofMembers = []string{"DiskFull", "CannotRebuild"}
	ofObjects = []string{"InvalidSpec", "RenderFailed", "InvalidObject", "NameConflict", "RequestRefused", "InternalError"}
)

func (o *Observed) stalledBy(reasons []string) error {
	status := o.Resource.Status
	stalled := meta.FindStatusCondition(status.Conditions, v1.ConditionStalled)
	if meta.IsStatusConditionTrue(status.Conditions, v1.ConditionStalled) && status.ObservedGeneration == o.Resource.Generation &&
		slices.Contains(reasons, stalled.Reason) {
		return fmt.Errorf("it is stalled (%s): %s", stalled.Reason, stalled.Message)
	}
	return nil
}

func (o *Observed) isTended() error {
	switch {
	case o.Resource.DeletionTimestamp != nil:
		return errors.New("it is being deleted")
	case o.Resource.Spec.Paused:
		return errors.New("it is paused; unset spec.paused first")
	case o.isStopped():
		return errors.New("it is hibernated")
	}
	return nil
}

func (o *Observed) canTakeSteps() error {
	switch err := o.isTended(); {
	case err != nil:
		return err
	case o.pins().Upgrade.isUnderWay():
		return errors.New("it is being upgraded")
	case o.StatefulSet == nil:
		return errors.New("it has no members yet")
	}
	return nil
}

// AllServe is true if there is a primary, and every member serves and is through with its last order.
func (o *Observed) AllServe() bool {
	return o.Primary() != nil && len(o.troubles()) == 0 && !slices.ContainsFunc(o.pods(), hasOrder)
}

// IsUpToDate is true once no member waits for a restart.
func (o *Observed) IsUpToDate() bool {
	return o.isRevisionKnown() && !slices.ContainsFunc(o.pods(), o.needsRestart)
}
