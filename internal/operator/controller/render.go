package controller

import (
	"cmp"
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/telemetry"
	"github.com/pgsteady/pgsteady/rules"
)

// render returns the objects of the pass's resource, or a verdict. CUE quotes the values that an error
// is about, so the error that is shown comes from redacted: the same facts without their credentials.
func render[Facts any](ctx context.Context, compiled *rules.Rules, pass *engine.Pass, facts, redacted *Facts) ([]*unstructured.Unstructured, error) {
	end := telemetry.StartRender(ctx, pass.Resource.GetKind())
	objects, err := rules.Render(compiled, pass.Resource, facts)
	end(err)
	if err == nil {
		return objects, nil
	}
	if redacted != nil {
		_, err = rules.Render(compiled, pass.Resource, redacted)
	}
	return nil, renderVerdict(cmp.Or(err, errors.New("the rules fail on the value of a password or key")))
}
