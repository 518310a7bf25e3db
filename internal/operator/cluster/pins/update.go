package pins

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
)

// UpdatePhase is how far a cluster got in its turn of a PostgresUpdate.
type UpdatePhase string

// The phases. After the last two, the former image is pinned again.
const (
	Updating UpdatePhase = "Updating"
	Updated  UpdatePhase = "Updated"
	// UpdateFailed halts the other clusters.
	UpdateFailed UpdatePhase = "Failed"
	// UpdateWithdrawn is a cluster that came to be left alone on the way.
	UpdateWithdrawn UpdatePhase = "Withdrawn"
)

// Update is a cluster's last turn.
type Update struct {
	Phase UpdatePhase `json:"phase"`
	// By is the name of the PostgresUpdate, and Attempt its name for what is tried.
	By      string `json:"by"`
	Attempt string `json:"attempt"`
	// Image is the one to pin, or "" if only held restarts are released.
	Image string `json:"image,omitempty"`
	// Timeout counts from Since, or from the newest pod.
	Timeout v1.Period `json:"timeout"`
	Since   time.Time `json:"since"`
	Before  Before    `json:"before,omitzero"`
	// Abandoned are the revisions that have the image which was given up.
	Abandoned []string `json:"abandoned,omitempty"`
	Failure   string   `json:"failure,omitempty"`
}

// Before is the cluster as its turn found it.
type Before struct {
	Generation int64     `json:"generation"`
	Image      string    `json:"image"`
	Resolved   *Resolved `json:"resolved,omitempty"`
	// Revisions are those of the StatefulSet and of its pods.
	Revisions []string `json:"revisions"`
}

// AppliedImage is the pinned name from which a StatefulSet, which may be nil, has its template.
func AppliedImage(set *appsv1.StatefulSet) string { return copiedIn(set).Image }
