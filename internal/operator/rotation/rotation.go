// Package rotation decides when a password is replaced. Two logins take turns, so that the former
// credentials work until a grace period ends. The state is an annotation on the Secret, and so changes
// in the same write as the password.
package rotation

import (
	"cmp"
	"regexp"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

const (
	// RequestAnnotation, on a Postgres or a PostgresRole, holds a Request.
	RequestAnnotation = "pgsteady.io/rotate"
	// StateAnnotation, on a Secret, holds a State.
	StateAnnotation = "pgsteady.io/rotation"
)

// Request asks for one rotation.
type Request struct {
	ID string `json:"id"`
	// Grace replaces that of the spec.
	Grace v1.Period `json:"grace,omitempty"`
}

// State is zero for a password that was never rotated.
type State struct {
	// Alternate is true while the Secret has the second login.
	Alternate bool      `json:"alternate,omitempty"`
	Last      time.Time `json:"last,omitzero"`
	// PreviousUntil is when the other login stops working.
	PreviousUntil time.Time `json:"previousUntil,omitzero"`
	// Request is the ID of the last one that was met.
	Request string `json:"request,omitempty"`
}

// Text is the value of the StateAnnotation, or "" for none.
func (s State) Text() string {
	if s == (State{}) {
		return ""
	}
	return protocol.Encode(&s)
}

// Rotation is one password at one moment.
type Rotation struct {
	State

	spec    v1.Rotation
	asked   Request
	created time.Time
	now     time.Time
}

// Of takes the metadata of the resource, and that of its Secret. A Secret that has yet to be made has none, and meets any request.
func Of(spec *v1.Rotation, resource, secret metav1.Object, now time.Time) Rotation {
	r := Rotation{spec: *cmp.Or(spec, &v1.Rotation{}), asked: protocol.DecodeOrZero[Request](resource.GetAnnotations()[RequestAnnotation]), now: now}
	r.State, r.created = protocol.DecodeOrZero[State](secret.GetAnnotations()[StateAnnotation]), secret.GetCreationTimestamp().Time
	if r.created.IsZero() {
		r.Request, r.created = r.asked.ID, now
	}
	return r
}

// InGrace is true while the other login is to go on working.
func (r Rotation) InGrace() bool { return r.now.Before(r.PreviousUntil) }

func (r Rotation) isAsked() bool { return r.asked.ID != "" && r.asked.ID != r.Request }

// Grace is that of the next rotation.
func (r Rotation) Grace() time.Duration {
	if r.isAsked() && r.asked.Grace != "" {
		return Duration(r.asked.Grace)
	}
	return Duration(cmp.Or(r.spec.Grace, "24h"))
}

// due is zero if no rotation is to come. One with a grace needs the other login, and waits for it.
func (r Rotation) due() (due time.Time) {
	switch {
	case r.isAsked():
		due = cmp.Or(r.Last, r.created)
		if r.Grace() == 0 {
			return due
		}
	case r.spec.Every != "":
		due = cmp.Or(r.Last, r.created).Add(Duration(r.spec.Every))
	default:
		return due
	}
	if due.Before(r.PreviousUntil) {
		return r.PreviousUntil
	}
	return due
}

// IsDue is true if the password is to be replaced now.
func (r Rotation) IsDue() bool { return !r.due().IsZero() && !r.now.Before(r.due()) }

// Rotated is the rotation once the new password is published. Without a grace, the login stays.
func (r Rotation) Rotated() Rotation {
	next := State{Alternate: r.Alternate, Last: r.now.UTC().Truncate(time.Second), Request: cmp.Or(r.asked.ID, r.Request)}
	if grace := r.Grace(); grace > 0 {
		next.Alternate, next.PreviousUntil = !r.Alternate, next.Last.Add(time.Second+grace)
	}
	r.State = next
	return r
}

// Wait is how long until there is something to do, or zero.
func (r Rotation) Wait() time.Duration {
	if r.InGrace() {
		return r.PreviousUntil.Sub(r.now)
	}
	return max(0, r.due().Sub(r.now))
}

// Status is nil if there was no rotation, and none is to come.
func (r Rotation) Status() *v1.RotationStatus {
	at := func(when time.Time) *metav1.Time {
		if when.IsZero() {
			return nil
		}
		return &metav1.Time{Time: when}
	}
	status := v1.RotationStatus{Last: at(r.Last), Next: at(r.due()), Request: r.Request}
	if r.InGrace() {
		status.PreviousUntil = at(r.PreviousUntil)
	}
	if status == (v1.RotationStatus{}) {
		return nil
	}
	return &status
}

var (
	periodPart = regexp.MustCompile(`([0-9]+)([dhms])`)
	units      = map[string]time.Duration{"d": 24 * time.Hour, "h": time.Hour, "m": time.Minute, "s": time.Second}
)

// Duration is the length of a period that the CRD admits.
func Duration(period v1.Period) (total time.Duration) {
	for _, part := range periodPart.FindAllStringSubmatch(string(period), -1) {
		number, _ := strconv.Atoi(part[1])
		total += time.Duration(number) * units[part[2]]
	}
	return total
}
