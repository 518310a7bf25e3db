package dryrun

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
)

// Patch changes an object in memory, and asks the API server nothing.
func (s *Client) Patch(ctx context.Context, object client.Object, patch client.Patch, _ ...client.PatchOption) error {
	found, err := s.existing(ctx, object, client.ObjectKeyFromObject(object))
	if err != nil {
		return err
	}
	result, err := patched(found.current, object, patch)
	if err != nil {
		return err
	}
	found.reassigned = found.reassigned || !reflect.DeepEqual(result.GetManagedFields(), found.current.GetManagedFields())
	if result.GetDeletionTimestamp() != nil && len(result.GetFinalizers()) == 0 {
		s.write(found, nil)
	} else {
		s.write(found, result)
	}
	return copyInto(object, result.DeepCopy().Object)
}

// Create stores an object in memory, and asks the API server nothing.
func (s *Client) Create(_ context.Context, object client.Object, _ ...client.CreateOption) error {
	kind, err := s.GroupVersionKindFor(object)
	if err != nil {
		return err
	}
	// A plan may list pods, and get none. So one that has not been listed is taken to be absent.
	found := s.note(Key{kind, client.ObjectKeyFromObject(object)}, nil)
	if found.current != nil {
		return apierrors.NewAlreadyExists(resourceOf(kind), object.GetName())
	}
	object.SetUID(uuid.NewUUID())
	err = s.Put(object)
	found.writes = append(found.writes, found.current)
	return err
}

// Edit stores what change does to an object that has been read, as if somebody else had done it.
func (s *Client) Edit(ctx context.Context, object client.Object, change func()) error {
	found, err := s.existing(ctx, object, client.ObjectKeyFromObject(object))
	if err != nil {
		return err
	}
	patch := client.MergeFrom(object.DeepCopyObject().(client.Object))
	change()
	result, err := patched(found.current, object, patch)
	if err == nil {
		s.store(found, result)
	}
	return err
}

func patched(current *unstructured.Unstructured, object client.Object, patch client.Patch) (*unstructured.Unstructured, error) {
	changes, err := patch.Data(object)
	if err != nil {
		return nil, err
	}
	text, err := current.MarshalJSON()
	if err != nil {
		return nil, err
	}
	switch patch.Type() {
	case types.MergePatchType:
		text, err = jsonpatch.MergePatch(text, changes)
	case types.JSONPatchType:
		var operations jsonpatch.Patch
		if operations, err = jsonpatch.DecodePatch(changes); err == nil {
			text, err = operations.Apply(text)
		}
	default:
		return nil, fmt.Errorf("a patch of type %s has no preview", patch.Type())
	}
	if err != nil {
		return nil, apierrors.NewConflict(resourceOf(current.GroupVersionKind()), current.GetName(), err)
	}
	result := &unstructured.Unstructured{}
	return result, result.UnmarshalJSON(text)
}

// Status patches a status in memory.
func (s *Client) Status() client.SubResourceWriter { return statusWriter{s.Client.Status(), s} }

type statusWriter struct {
	client.SubResourceWriter

	client *Client
}

func (w statusWriter) Patch(ctx context.Context, object client.Object, patch client.Patch, _ ...client.SubResourcePatchOption) error {
	return w.client.Patch(ctx, object, patch)
}

// Delete removes an object in memory. Only pgsteady's finalizers hold it: the others' owners are expected to let go.
func (s *Client) Delete(ctx context.Context, object client.Object, _ ...client.DeleteOption) error {
	found, err := s.existing(ctx, object, client.ObjectKeyFromObject(object))
	if err != nil {
		return err
	}
	own := slices.DeleteFunc(found.current.GetFinalizers(), func(name string) bool { return !strings.HasPrefix(name, v1.GroupVersion.Group+"/") })
	if len(own) == 0 {
		s.write(found, nil)
		return nil
	}
	dying := found.current.DeepCopy()
	dying.SetFinalizers(own)
	if dying.GetDeletionTimestamp() == nil {
		dying.SetDeletionTimestamp(new(metav1.Now()))
	}
	s.write(found, dying)
	return nil
}
