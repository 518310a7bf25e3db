package update

import (
	"strconv"
	"strings"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Assignment is what a PostgresUpdate tells a cluster. It is empty if none selects it.
type Assignment struct {
	// By is the name of the PostgresUpdate.
	By      string
	HasTurn bool
	Target  Target
	Timeout v1.Period
}

// Target is what a PostgresUpdate brings its clusters to.
type Target struct {
	// Images are by major version.
	Images map[string]string
	// Operator names the operator's build and settings, which held restarts come from.
	Operator string
	// Retry is the value of v1.RetryAnnotation.
	Retry string
}

// LackedBy returns the image that a cluster should have and has not, or "".
func (t Target) LackedBy(cluster Standing) string {
	image := t.Images[strconv.Itoa(cluster.Version)]
	// Pins that were recovered from the StatefulSet have the digest in the name.
	if name, _, _ := strings.Cut(cluster.Image, "@"); image == name || image == cluster.Image {
		return ""
	}
	return image
}

// Attempt names what a cluster would try in its turn. For an image, that outlasts a new operator
// and an edit of another version's image, so that neither brings a broken image back.
func (t Target) Attempt(cluster Standing) (attempt string, isBehind bool) {
	if image := t.LackedBy(cluster); image != "" {
		return t.attemptAt(image), true
	}
	return t.restarts(), cluster.IsPending
}

// Includes reports whether a cluster could still be given an attempt.
func (t Target) Includes(attempt string) bool {
	for _, image := range t.Images {
		if attempt == t.attemptAt(image) {
			return true
		}
	}
	return attempt == t.restarts()
}

func (t Target) attemptAt(image string) string { return protocol.Digest(image + " " + t.Retry) }

func (t Target) restarts() string { return protocol.Digest(protocol.Encode(&t)) }
