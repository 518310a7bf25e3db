package plan

import (
	"github.com/pgsteady/pgsteady/internal/cli/plan/simulation"
	"github.com/pgsteady/pgsteady/internal/cli/review"
)

// Report is a plan. As JSON it is a promise to pipelines, and only grows.
type Report struct {
	// Changes is true if anything would change, Restart if a member would restart or all would
	// stop, and DataLoss if a database or a volume would go.
	Changes  bool `json:"changes"`
	Restart  bool `json:"restart"`
	DataLoss bool `json:"dataLoss"`
	// Failed is true if a resource has an Error.
	Failed bool `json:"failed"`

	Resources []Resource `json:"resources"`
	// Operators are those whose settings were used.
	Operators []Operator `json:"operators,omitempty"`
	// Skipped are the documents that are not pgsteady's.
	Skipped []string `json:"skipped,omitempty"`
	// Unread names each file and folder that was left out, and says why.
	Unread   []string `json:"unread,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// Operator is a running operator.
type Operator struct {
	Namespace string `json:"namespace"`
	Version   string `json:"version"`
}

// Action is what happens to an object in the end.
type Action string

// The actions.
const (
	None   Action = "none"
	Create Action = "create"
	Change Action = "change"
	// Prune is of an object that its resource no longer has, and Delete of one that goes with its resource.
	Prune  Action = "prune"
	Delete Action = "delete"
	// Temporary is of an object that is changed or made on the way, and ends as it began.
	Temporary Action = "temporary"
)

// Object is what happens to one object.
type Object struct {
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Action Action `json:"action"`
	// Diff is there for a change. It holds no value of a Secret.
	Diff string `json:"diff,omitempty"`
}

// Resource is what happens to one resource, and because of it.
type Resource struct {
	Object

	Namespace string `json:"namespace,omitempty"`
	// Objects leave out a cluster's databases and roles, which are resources of their own.
	Objects  []Object          `json:"objects,omitempty"`
	Reloaded []string          `json:"reloaded,omitempty"`
	Steps    []simulation.Step `json:"steps,omitempty"`
	// Primary is there if the primary moves.
	Primary *Move `json:"primary,omitempty"`
	// Held says what waits for a window or a person.
	Held []string `json:"held,omitempty"`
	// Dropped are roles. Databases and volumes are in DataLoss, or else in Kept.
	Dropped []string `json:"dropped,omitempty"`
	// Revoked are roles that stay, and can no longer log in.
	Revoked  []string `json:"revoked,omitempty"`
	Kept     []string `json:"kept,omitempty"`
	DataLoss []string `json:"dataLoss,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Mistakes are why the API server would refuse it, or why it will stall. Stalls is the operator's reason in the latter case.
	Mistakes []review.Finding `json:"mistakes,omitempty"`
	Stalls   string           `json:"stalls,omitempty"`
	// Error has both as one text.
	Error string `json:"error,omitempty"`

	// startsUpdates is true for a PostgresUpdate that may restart clusters.
	startsUpdates bool
}

// Move is from the member that is the primary to the one that will be.
type Move struct {
	From string `json:"from"`
	To   string `json:"to"`
}

func (r *Resource) changes() bool { return r.Action != None || len(r.Objects)+len(r.Steps) > 0 }

func (r *Resource) isQuiet() bool {
	return !r.changes() && len(r.Held)+len(r.Warnings) == 0 && r.Error == ""
}
