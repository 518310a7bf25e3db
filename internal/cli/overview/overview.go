// Package overview puts a cluster on one screen. The members are as they report themselves, also
// while the operator is away. The rest is the operator's last word.
package overview

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
)

// expiryWarning is that of the alert in deploy/monitoring.
const expiryWarning = 7 * 24 * time.Hour

// Overview is what pgsteady status prints. Scripts rely on its JSON.
type Overview struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Version   int32  `json:"version,omitempty"`
	// Ready, Reason and Message are those of the condition Ready.
	Ready   bool   `json:"ready"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
	Health  Health `json:"health"`

	Primary string            `json:"primary,omitempty"`
	Members []cluster.Member  `json:"members"`
	Standby *v1.StandbyStatus `json:"standby,omitempty"`
	// Backups is nil without spec.backup.
	Backups      *v1.BackupStatus `json:"backups,omitempty"`
	Certificates []v1.Certificate `json:"certificates,omitempty"`
	Storage      v1.StorageStatus `json:"storage,omitzero"`
	Attention    []Note           `json:"attention"`
	Waiting      []Wait           `json:"waiting,omitempty"`
	// Behind is known only in a Fleet.
	Behind *Behind `json:"behind,omitempty"`

	// Usage is of the members that answered. Unread says what is missing from this overview, and why.
	Usage  []Usage  `json:"usage,omitempty"`
	Unread []string `json:"unread,omitempty"`

	now time.Time
	// archiving is why that fails, if it does.
	archiving string
}

// Note is one thing that needs attention.
type Note struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// Of sums up a cluster from its objects alone.
func Of(state cluster.State) Overview {
	resource, status := state.Resource, state.Resource.Status
	ready := cmp.Or(meta.FindStatusCondition(status.Conditions, v1.ConditionReady),
		&metav1.Condition{Reason: v1.ReasonUnknown, Message: "the operator has not reported on it"})
	o := Overview{
		Namespace: resource.Namespace, Name: resource.Name, Version: status.Version,
		Ready: ready.Status == metav1.ConditionTrue, Reason: ready.Reason, Message: ready.Message,
		Members: state.Describe(), Standby: status.Standby, Certificates: status.Certificates, Storage: status.Storage, now: state.Members.Now,
	}
	if primary := state.Members.Primary(); primary != nil {
		o.Primary = primary.Name
	}
	if resource.Spec.Backup != nil {
		o.Backups = cmp.Or(status.Backup, &v1.BackupStatus{})
	}
	if meta.IsStatusConditionFalse(status.Conditions, v1.ConditionArchiving) {
		o.archiving = meta.FindStatusCondition(status.Conditions, v1.ConditionArchiving).Message
	}
	o.Attention = append([]Note{}, slices.Concat(resourceNotes(resource), o.memberNotes(), conditionNotes(status.Conditions), o.certificateNotes(resource))...)
	o.Waiting, o.Health = operatorWaits(state), o.healthOf(state)
	return o
}

func resourceNotes(resource *v1.Postgres) (notes []Note) {
	if resource.DeletionTimestamp != nil {
		notes = append(notes, Note{v1.ReasonDeleting, "the resource is being deleted"})
	}
	if resource.Spec.Paused {
		notes = append(notes, Note{v1.ReasonPaused, "the operator changes nothing while spec.paused is set"})
	}
	if resource.Status.ObservedGeneration != resource.Generation {
		notes = append(notes, Note{"NotObserved", "the operator has yet to see this spec; if that lasts, check that it runs and serves this namespace"})
	}
	return notes
}

func (o Overview) memberNotes() (notes []Note) {
	for _, member := range o.Members {
		if !member.Serves {
			notes = append(notes, Note{v1.ReasonMembersNotReady, member.Name + " " + member.Trouble})
		}
	}
	return notes
}

// alarming is the status at which a condition needs attention.
var alarming = map[string]metav1.ConditionStatus{
	v1.ConditionStalled: metav1.ConditionTrue, v1.ConditionRestartPending: metav1.ConditionTrue, v1.ConditionStorageWarning: metav1.ConditionTrue,
	v1.ConditionArchiving: metav1.ConditionFalse, v1.ConditionBackedUp: metav1.ConditionFalse, v1.ConditionDurable: metav1.ConditionFalse,
	v1.ConditionVerified: metav1.ConditionFalse, v1.ConditionSourceWarning: metav1.ConditionTrue,
}

// chosen are the reasons that only repeat what the spec asks for.
var chosen = []string{v1.ReasonSingleMember, v1.ReasonAsynchronous}

func conditionNotes(conditions []metav1.Condition) (notes []Note) {
	for _, condition := range conditions {
		note := Note{condition.Reason, condition.Message}
		if condition.Status == alarming[condition.Type] && !slices.Contains(chosen, note.Reason) && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	return notes
}

// certificateNotes leave a short-lived certificate alone for as long as the operator renews it.
func (o Overview) certificateNotes(resource *v1.Postgres) (notes []Note) {
	for _, certificate := range o.Certificates {
		isRenewed := certificate.Name != "custom" && o.Ready && !resource.Spec.Paused
		if left := certificate.Expires.Sub(o.now); left <= 0 || left < expiryWarning && !isRenewed {
			notes = append(notes, Note{"CertificateExpiring", fmt.Sprintf("the %s certificate %s", certificate.Name, o.expiry(certificate))})
		}
	}
	return notes
}
