package engine

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
)

// Verdict says how a resource stands. It also serves as the error of a step that cannot go on.
// A check that finds nothing returns the zero Verdict, so that cmp.Or picks the first that applies.
type Verdict struct {
	// Condition is the one that is true: Ready, Reconciling or Stalled.
	Condition string
	Reason    string
	// Message tells a person what is going on, or what to do.
	Message string
	// Recheck asks for another pass, where no watch would bring one.
	Recheck time.Duration
}

// Ready is the verdict on a resource that works as specified.
func Ready(reason, format string, args ...any) Verdict {
	return Verdict{Condition: v1.ConditionReady, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Reconciling is the verdict on a resource that gets ready without help.
func Reconciling(reason, format string, args ...any) Verdict {
	return Verdict{Condition: v1.ConditionReconciling, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Stalled is the verdict on a resource that needs a person.
func Stalled(reason, format string, args ...any) Verdict {
	return Verdict{Condition: v1.ConditionStalled, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// After returns the verdict with a request for another pass, unless it asks for a sooner one.
func (v Verdict) After(delay time.Duration) Verdict {
	v.Recheck = Sooner(v.Recheck, delay)
	return v
}

func (v Verdict) Error() string { return v.Message }

// nameConflict asks for another look, since the objects of others are not watched.
func nameConflict(other *unstructured.Unstructured) Verdict {
	return Stalled(v1.ReasonNameConflict, "%s exists and does not belong to this resource; remove it, or choose another name",
		identify(other)).After(10 * time.Second)
}

func isNameConflict(err error) bool {
	verdict, ok := errors.AsType[Verdict](err)
	return ok && verdict.Reason == v1.ReasonNameConflict
}

var errPanic = errors.New("the operator ran into a fault of its own; its log has the details")

// Refusal returns the verdict for an error that only a person can end, and false for any other.
func Refusal(err error) (Verdict, bool) {
	if err == nil || isDeferral(err) {
		return Verdict{}, false
	}
	verdict, _ := judge(err)
	return verdict, verdict.Condition == v1.ConditionStalled
}

// judge turns the error of a pass into a verdict, and returns it too if it is to be logged and retried.
func judge(err error) (Verdict, error) {
	if verdict, ok := errors.AsType[Verdict](err); ok {
		return verdict, nil
	}
	switch {
	case errors.Is(err, errPanic):
		return Stalled(v1.ReasonInternalError, "%v", err), err
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return Reconciling(v1.ReasonDeleting, "the namespace is being deleted"), nil
	case apierrors.IsInvalid(err), apierrors.IsForbidden(err), apierrors.IsBadRequest(err), meta.IsNoMatchError(err):
		return Stalled(v1.ReasonRequestRefused, "%v", err), err
	}
	return Reconciling(v1.ReasonRetrying, "%v", err), err
}

// Sooner returns the shorter of two waits. It ignores a wait that is over, and is zero if both are.
func Sooner(a, b time.Duration) time.Duration {
	if a <= 0 || 0 < b && b < a {
		return max(b, 0)
	}
	return a
}

// Worst is the verdict of the resource that is furthest from ready, or the zero Verdict if all are ready.
func Worst(resources []*unstructured.Unstructured) (worst Verdict) {
	for _, resource := range resources {
		status, subject := kube.Field[v1.Progress](resource, "status"), identify(resource)
		switch ready := meta.FindStatusCondition(status.Conditions, v1.ConditionReady); {
		case ready == nil || status.ObservedGeneration != resource.GetGeneration():
			worst = cmp.Or(worst, Reconciling(v1.ReasonUpdating, "waiting for %s", subject))
		case meta.IsStatusConditionTrue(status.Conditions, v1.ConditionStalled):
			return Stalled(ready.Reason, "%s: %s", subject, ready.Message)
		case ready.Status != metav1.ConditionTrue:
			worst = cmp.Or(worst, Reconciling(ready.Reason, "%s: %s", subject, ready.Message))
		}
	}
	return worst
}
