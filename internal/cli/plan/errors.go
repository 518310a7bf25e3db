package plan

import (
	"context"
	"errors"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	v1 "github.com/pgsteady/pgsteady/api/v1"
)

// generalError is no fault of the resource at hand.
type generalError struct{ error }

func (e generalError) Unwrap() error { return e.error }

// isGeneral is true for missing rights, a missing CRD, a lost connection and rules that do not compile.
func isGeneral(err error) bool {
	_, general := errors.AsType[generalError](err)
	_, unreachable := errors.AsType[*url.Error](err)
	unknown, isUnknown := errors.AsType[*meta.NoKindMatchError](err)
	return general || unreachable || isUnknown && unknown.GroupKind.Group == v1.GroupVersion.Group ||
		lacksRight(err) || apierrors.IsUnauthorized(err) || errors.Is(err, context.Canceled)
}

// lacksRight tells the authorizer's refusal from that of a policy or a quota. Only the text does: all are Forbidden.
func lacksRight(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), " cannot ") && strings.Contains(err.Error(), " in API group ")
}
