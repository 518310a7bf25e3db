// Package imagecheck keeps a new image out of the members' pod template until a Job has held it against the data.
// Only the rules know the name of the image that is wanted; see rules/postgres/imagecheck.cue.
package imagecheck

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/jobs"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/pins"
)

// Check is all that the decision depends on.
type Check struct {
	Resource *v1.Postgres
	// Pins are the stored ones, and Pending is as the last pass has left it.
	Pins    pins.Pins
	Pending v1.PendingImage
	Members members.Set
	Jobs    jobs.Jobs
	// RefusesSettings is true if the members cannot start with their settings, which may be meant for the new image.
	RefusesSettings bool
}

// Facts are #ImageCheck in rules/postgres/imagecheck.cue.
type Facts struct {
	Name   string   `json:"name"`
	Kept   string   `json:"kept"`
	Passed []string `json:"passed,omitempty"`
	IsDue  bool     `json:"isDue"`
}

// Facts is nil if the members take any image, because they cannot start with the one that they have.
func (c Check) Facts() *Facts {
	if c.Pending.Refusal == "" && c.cannotStart() {
		return nil
	}
	facts := &Facts{Name: c.Pins.Image, Kept: c.Pins.MemberImage(), IsDue: c.isDue()}
	passed := []string{c.Resource.Annotations[v1.AcceptImageAnnotation]}
	if job := c.job(); job.Succeeded {
		passed = append(passed, job.Image)
	}
	// The way back from a rollout that has not reached the primary needs no check.
	if primary := c.Members.Primary(); primary != nil {
		image := pins.DatabaseImage(&primary.Spec)
		if name, _, _ := strings.Cut(image, "@"); name != facts.Kept {
			passed = append(passed, name, image)
		}
	}
	facts.Passed = slices.DeleteFunc(passed, func(image string) bool { return image == "" || image == facts.Kept })
	return facts
}

func (c Check) cannotStart() bool {
	fails := func(pod *corev1.Pod) bool { return c.Members.ImageFailure(pod) != "" }
	return !c.Members.Any(members.IsReady) && (c.RefusesSettings || c.Members.PrimaryStatus().StaleIndexes.Problem != "" || c.Members.Any(fails))
}

func (c Check) isDue() bool { return c.Pending.Name != "" && members.IsReady(c.Members.Primary()) }

// job is that of the pending image.
func (c Check) job() jobs.State {
	if job := c.Jobs.Find("check", "image"); job.Image == c.Pending.Name {
		return job
	}
	return jobs.State{}
}

// IsUnderWay is true while an answer is to come. A pod that was replaced meanwhile would have to be replaced again.
func (c Check) IsUnderWay() bool { return c.isDue() && c.Pending.Refusal == "" }

// Next is what to remember, given the image that the rules hold back now, or "". A refusal stands while the check is repeated.
func (c Check) Next(held string) v1.PendingImage {
	if held != c.Pending.Name {
		return v1.PendingImage{Name: held}
	}
	switch job := c.job(); {
	case job.Failed:
		return v1.PendingImage{Name: held, Refusal: job.Problem}
	case !job.UnpulledSince.IsZero() && c.untilUnpullable() < 0:
		return v1.PendingImage{Name: held, Refusal: "it cannot be pulled"}
	}
	return c.Pending
}

func (c Check) untilUnpullable() time.Duration {
	return c.job().UnpulledSince.Add(members.FailingAfter).Sub(c.Members.Now)
}

// Verdict is empty unless an image is refused, or being checked.
func (c Check) Verdict() engine.Verdict {
	switch job := c.job(); {
	case c.Pending.Refusal != "":
		return engine.Stalled(v1.ReasonImageRefused, "the members keep %s, and do not get %s: %s", c.Pins.MemberImage(), c.Pending.Name, c.Pending.Refusal)
	case !c.isDue():
		return engine.Verdict{}
	case !job.UnpulledSince.IsZero():
		return c.checking(job).After(c.untilUnpullable() + time.Second)
	default:
		return c.checking(job)
	}
}

func (c Check) checking(job jobs.State) engine.Verdict {
	return engine.Reconciling(v1.ReasonCheckingImage, "%s is being held against what the databases use%s", c.Pending.Name, job.Waiting)
}
