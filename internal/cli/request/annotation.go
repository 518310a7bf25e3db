package request

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// annotate puts a request on this very resource.
func (r Requester) annotate(ctx context.Context, resource client.Object, annotation, request string) error {
	asked := metav1.ObjectMeta{UID: resource.GetUID(), Annotations: map[string]string{annotation: request}}
	err := patch(ctx, r.Client, resource.DeepCopyObject().(client.Object), types.MergePatchType, map[string]metav1.ObjectMeta{"metadata": asked}, annotator)
	if err != nil && ctx.Err() != nil {
		_ = r.withdraw(ctx, resource, annotation, request) // It may have arrived all the same.
	}
	return err
}

// withdraw leaves a request that somebody else has made meanwhile.
func (r Requester) withdraw(ctx context.Context, resource client.Object, annotation, request string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	path := "/metadata/annotations/" + strings.ReplaceAll(annotation, "/", "~1")
	err := patch(ctx, r.Client, resource.DeepCopyObject().(client.Object), types.JSONPatchType, []map[string]string{
		{"op": "test", "path": path, "value": request},
		{"op": "remove", "path": path},
	}, annotator)
	if apierrors.IsInvalid(err) {
		return nil // The test failed.
	}
	return client.IgnoreNotFound(err)
}

func patch[Body any](ctx context.Context, writer client.Writer, object client.Object, kind types.PatchType, body Body, as client.FieldOwner) error {
	text, err := json.Marshal(body)
	if err != nil {
		return err
	}
	return writer.Patch(ctx, object, client.RawPatch(kind, text), as)
}
