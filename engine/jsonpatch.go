package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

func test(path, value string) operation    { return operation{"test", path, value} }
func set(path string, value any) operation { return operation{"add", path, value} }
func remove(path string) operation         { return operation{Op: "remove", Path: path} }

// RemoveFields takes fields, given as JSON pointers, out of the resource as this pass saw it. A resource
// that has changed meanwhile stays as it is, without an error: that change brings another pass.
func (p *Pass) RemoveFields(ctx context.Context, pointers ...string) error {
	steps := []operation{test("/metadata/resourceVersion", p.Resource.GetResourceVersion())}
	for _, pointer := range pointers {
		steps = append(steps, remove(pointer))
	}
	err := p.engine.client.Patch(ctx, p.Resource, jsonPatch(steps...))
	if err == nil {
		p.confirmed = true
	} else if !errors.Is(staleIfTestFailed(err), errStale) {
		return fmt.Errorf("removing %s from %s: %w", pointers, identify(p.Resource), err)
	}
	return nil
}

type operations []operation

func jsonPatch(steps ...operation) client.Patch { return operations(steps) }

func (operations) Type() types.PatchType                { return types.JSONPatchType }
func (o operations) Data(client.Object) ([]byte, error) { return json.Marshal(o) }

// staleIfTestFailed tells a failed test from a failed validation: both are Invalid, but only a
// validation names causes.
func staleIfTestFailed(err error) error {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsInvalid(err) {
		if details := status.ErrStatus.Details; details == nil || len(details.Causes) == 0 {
			return errStale
		}
	}
	return staleIfOvertaken(err)
}
