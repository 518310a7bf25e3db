// Package review finds, with no cluster, all that is wrong with the resources of an input, and where it stands.
package review

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/kube/manifest"
	"github.com/pgsteady/pgsteady/internal/operator/check"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/operator/sql/desired"
	"github.com/pgsteady/pgsteady/internal/operator/sql/servers"
	"github.com/pgsteady/pgsteady/rules"
)

// Review takes each resource for a new one.
type Review struct {
	rules     *rules.Rules
	namespace string
	clusters  map[client.ObjectKey]check.Server
	// declared are the extensions of each cluster's own databases.
	declared map[client.ObjectKey][]v1.Extension
}

// New takes the whole input, whose clusters say what their databases and roles can have. namespace is that of resources that name none.
func New(compiled *rules.Rules, namespace string, input []manifest.Document) Review {
	r := Review{compiled, namespace, map[client.ObjectKey]check.Server{}, map[client.ObjectKey][]v1.Extension{}}
	for _, document := range input {
		if object := document.Object; object.GroupVersionKind() == v1.PostgresKind {
			name := client.ObjectKey{Namespace: cmp.Or(object.GetNamespace(), namespace), Name: object.GetName()}
			r.clusters[name] = check.ServerOf(object, compiled.Settings().Images)
		}
	}
	for _, document := range input {
		if object := document.Object; object.GroupVersionKind() == v1.DatabaseKind {
			for _, host := range cluster.ExtendedCluster(object) {
				name := client.ObjectKey{Namespace: cmp.Or(object.GetNamespace(), namespace), Name: host}
				r.declared[name] = append(r.declared[name], kube.Field[v1.DatabaseSettings](object, "spec").Extensions...)
			}
		}
	}
	return r
}

// IsOurs is true for a resource of pgsteady, also with a slip in its apiVersion.
func IsOurs(object *unstructured.Unstructured) bool {
	return object.GroupVersionKind().Group == v1.GroupVersion.Group || len(manifest.Misnamed(object)) > 0
}

// Render returns the objects of a resource, which are of no use if there is a mistake.
func (r Review) Render(ctx context.Context, given *unstructured.Unstructured) ([]*unstructured.Unstructured, kube.Mistakes) {
	objects, invalid, doomed := r.Sort(ctx, given)
	return objects, append(invalid, doomed...)
}

// Sort is Render for a caller that tells what is no valid resource from what would only stall.
func (r Review) Sort(ctx context.Context, given *unstructured.Unstructured) (objects []*unstructured.Unstructured, invalid, doomed kube.Mistakes) {
	resource := given.DeepCopy()
	objects, invalid = r.objects(ctx, resource)
	if v1.CheckSize(resource.Object) == nil {
		doomed = Merge(invalid, check.Resource(resource, r.serverOf(resource)))[len(invalid):]
	}
	return objects, slices.Clip(invalid), doomed
}

// objects corrects the resource as far as it can.
func (r Review) objects(ctx context.Context, resource *unstructured.Unstructured) ([]*unstructured.Unstructured, kube.Mistakes) {
	mistakes, fits := manifest.Correct(ctx, resource, r.namespace)
	if kind := resource.GroupVersionKind(); !fits || kind == v1.ServerKind || kind == v1.BackupKind || kind == v1.UpdateKind {
		return nil, mistakes
	}
	objects, err := rules.Render[struct{}](r.rules, resource, nil)
	// The rules may fail on what the API server refuses.
	if len(mistakes) == 0 || errors.Is(err, rules.ErrRefused) {
		mistakes = Merge(mistakes, manifest.MistakesOf(cmp.Or(err, engine.Check(objects))))
	}
	mistakes = Merge(mistakes, manifest.MistakesOf(desired.Check(resource)))
	for _, object := range objects {
		if IsOurs(object) {
			_, ofEntry := r.objects(ctx, object.DeepCopy())
			mistakes = Merge(mistakes, InCluster(object, ofEntry))
		}
	}
	return objects, mistakes
}

func (r Review) serverOf(resource *unstructured.Unstructured) check.Server {
	if resource.GroupVersionKind() == v1.PostgresKind {
		return check.ServerOf(resource, r.rules.Settings().Images).With(r.declared[client.ObjectKeyFromObject(resource)]...)
	}
	return r.clusters[servers.ReferenceIn(resource).ObjectKey]
}

// Merge adds the mistakes that say something new. Of two about one field, the later mostly follows from the earlier.
func Merge(known, more kube.Mistakes) kube.Mistakes {
	fields, messages := map[string]bool{}, map[string]bool{}
	for _, m := range known {
		fields[m.Field], messages[m.Message] = true, true
	}
	return append(known, slices.DeleteFunc(slices.Clone(more), func(m kube.Mistake) bool {
		return m.Field != "" && fields[m.Field] || isVague(m.Field) && messages[m.Message]
	})...)
}
