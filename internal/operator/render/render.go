// Package render runs the rules within a pass, and turns their errors into verdicts that show no credential.
package render

import (
	"cmp"
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/telemetry"
	"github.com/pgsteady/pgsteady/rules"
)

// Objects returns the objects of the pass's resource, or a verdict. CUE quotes the values that an error
// is about, so the error that is shown comes from redacted: the same facts without their credentials.
func Objects[Facts any](ctx context.Context, compiled *rules.Rules, pass *engine.Pass, facts, redacted *Facts) ([]*unstructured.Unstructured, error) {
	end := telemetry.StartRender(ctx, pass.Resource.GetKind())
	objects, err := rules.Render(compiled, pass.Resource, facts)
	end(err)
	if err == nil {
		return objects, nil
	}
	if redacted != nil {
		_, err = rules.Render(compiled, pass.Resource, redacted)
	}
	return nil, Verdict(cmp.Or(err, errors.New("the rules fail on the value of a password or key")))
}

// Verdict tells a spec that the rules refuse from rules that have failed.
func Verdict(err error) engine.Verdict {
	if errors.Is(err, rules.ErrRefused) {
		return engine.Stalled(v1.ReasonInvalidSpec, "%v", err)
	}
	return engine.Stalled(v1.ReasonRenderFailed, "%v", err)
}
