package engine

import (
	"encoding/json"
	"errors"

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
