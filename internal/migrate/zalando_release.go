package migrate

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

const (
	// takerID is no operator's CONTROLLER_ID, so each ignores the resource, and its deletion too.
	takerID = "taken-over-by-pgsteady"
	// holdAnnotation, on the postgresql, holds a hold.
	holdAnnotation = "pgsteady.io/takeover"
	// holdFinalizer goes with it, since nobody would resume a cluster whose resource has gone.
	holdFinalizer    = "pgsteady.io/takeover"
	zalandoFinalizer = "postgres-operator.acid.zalan.do"
)

// hold is written with the controller annotation, and is all that it takes to undo that.
type hold struct {
	By         string  `json:"by"`
	Controller *string `json:"controller,omitempty"`
}

func holdOn(s spilo) hold {
	return protocol.DecodeOrZero[hold](s.resource.GetAnnotations()[holdAnnotation])
}

func (z zalandoCluster) holds(s spilo) bool { return holdOn(s).By == z.taker }

// amend lands only on the object as it was read. nil removes an annotation.
func (z zalandoCluster) amend(ctx context.Context, object *unstructured.Unstructured, annotations map[string]*string, finalizers []string) error {
	return z.patch(ctx, object, fmt.Sprintf(`{"metadata": {"resourceVersion": %q, "annotations": %s, "finalizers": %s}}`,
		object.GetResourceVersion(), protocol.Encode(&annotations), protocol.Encode(&finalizers)))
}

func (s spilo) finalizersWithout(names ...string) []string {
	return slices.DeleteFunc(s.resource.GetFinalizers(), func(name string) bool { return slices.Contains(names, name) })
}

func (z zalandoCluster) patch(ctx context.Context, object client.Object, patch string) error {
	if err := z.writer.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(patch))); err != nil {
		return fmt.Errorf("changing %s: %w", object.GetName(), err)
	}
	return nil
}

// pause outlasts the pods: a paused Patroni starts no server, and promotes none.
func (z zalandoCluster) pause(ctx context.Context, s spilo, wanted bool) error {
	config := s.patroni()
	if config == nil || s.isPaused() == wanted {
		return nil
	}
	if delete(config, "pause"); wanted {
		config["pause"] = json.RawMessage("true")
	}
	return z.amend(ctx, s.config, map[string]*string{"config": new(protocol.Encode(&config))}, s.config.GetFinalizers())
}

// letGo also serves once a tool such as Argo CD has put another controller back.
func (z zalandoCluster) letGo(ctx context.Context, s spilo) error {
	controller, hasOne := s.resource.GetAnnotations()[controllerAnnotation]
	if controller == takerID && z.holds(s) {
		return nil
	}
	held := hold{By: z.taker}
	if hasOne && controller != takerID {
		held.Controller = &controller
	}
	annotations := map[string]*string{controllerAnnotation: new(takerID), holdAnnotation: new(protocol.Encode(&held))}
	return z.amend(ctx, s.resource, annotations, append(s.finalizersWithout(holdFinalizer), holdFinalizer))
}

func (z zalandoCluster) Release(ctx context.Context) error {
	s, err := z.read(ctx)
	if err == nil {
		err = z.letGo(ctx, s)
	}
	if err != nil {
		return err
	}
	return z.pause(ctx, s, true)
}

func (z zalandoCluster) Resume(ctx context.Context) error {
	s, err := z.read(ctx)
	if err != nil && !isAbsent(err) {
		return err
	}
	if s.resource == nil || !z.holds(s) {
		return nil
	}
	if err == nil {
		if err := z.pause(ctx, s, false); err != nil {
			return err
		}
	}
	return z.amend(ctx, s.resource, map[string]*string{controllerAnnotation: holdOn(s).Controller, holdAnnotation: nil}, s.finalizersWithout(holdFinalizer))
}

func (z zalandoCluster) Retire(ctx context.Context) error {
	s, err := z.read(ctx)
	if err == nil {
		err = z.letGo(ctx, s)
	}
	if err != nil {
		return err
	}
	if *s.set.Spec.Replicas == 0 && s.set.Status.ObservedGeneration == s.set.Generation {
		// By now the claims have no owner. That operator would not remove its finalizer.
		return z.amend(ctx, s.resource, map[string]*string{}, s.finalizersWithout(holdFinalizer, zalandoFinalizer))
	}
	for _, suffix := range []string{"-pooler", "-pooler-repl"} {
		pooler := kube.Blank(kube.DeploymentKind)
		err := z.get(ctx, pooler, suffix)
		if err == nil && pooler.GetLabels()["connection-pooler"] == pooler.GetName() {
			err = z.patch(ctx, pooler, `{"spec": {"replicas": 0}}`)
		}
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	set := kube.Blank(kube.StatefulSetKind)
	set.SetNamespace(z.key.Namespace)
	set.SetName(z.key.Name)
	return z.patch(ctx, set, `{"spec": {"replicas": 0, "persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Retain", "whenScaled": "Retain"}}}`)
}
