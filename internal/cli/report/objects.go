package report

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/cli/overview"
	"github.com/pgsteady/pgsteady/internal/cli/report/redact"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/operator/settings"
)

// list adds the objects that match.
func (r *Report) list(ctx context.Context, kind schema.GroupVersionKind, namespace string, labels client.MatchingLabels) {
	objects, err := kube.List(ctx, r.Client, kind, client.InNamespace(namespace), labels)
	if err != nil {
		r.miss(kind.Kind+" objects in "+namespace, err)
	}
	r.objects = append(r.objects, objects...)
}

func (r *Report) ofKind(kind schema.GroupVersionKind) []*unstructured.Unstructured {
	return slices.DeleteFunc(slices.Clone(r.objects), func(object *unstructured.Unstructured) bool { return object.GroupVersionKind() != kind })
}

func (r *Report) readCluster(ctx context.Context, resource *unstructured.Unstructured) {
	dependents, unread := overview.Dependents(ctx, r.Client, r.Cluster, len(kube.Field[[]any](resource, "spec", "tenants")) > 0)
	r.objects, r.Missing = slices.Concat(dependents, []*unstructured.Unstructured{resource}), append(r.Missing, unread...)
	further := []schema.GroupVersionKind{discoveryv1.SchemeGroupVersion.WithKind("EndpointSlice"), networkingv1.SchemeGroupVersion.WithKind("NetworkPolicy")}
	for _, kind := range slices.Concat(cluster.Children, further) {
		if kind.Group != v1.GroupVersion.Group {
			r.list(ctx, kind, r.Cluster.Namespace, client.MatchingLabels{cluster.Label: r.Cluster.Name})
		}
	}
	nodes := map[string]bool{}
	for _, pod := range r.ofKind(kube.PodKind) {
		nodes[kube.Field[string](pod, "spec", "nodeName")] = true
	}
	delete(nodes, "")
	for _, name := range slices.Sorted(maps.Keys(nodes)) {
		if node, err := kube.Get(ctx, r.Client, kube.NodeKind, client.ObjectKey{Name: name}); err != nil {
			r.miss("Node "+name, err)
		} else {
			unstructured.RemoveNestedField(node.Object, "status", "images") // They are other people's.
			r.objects = append(r.objects, node)
		}
	}
}

func (r *Report) readOperators(ctx context.Context) []settings.Operator {
	found, obstacles := settings.Find(ctx, r.Client, "")
	found = slices.DeleteFunc(found, func(operator settings.Operator) bool { return !operator.Serves(r.Cluster.Namespace) })
	if len(found) == 0 {
		r.miss("the operator's version, pods and log", errors.Join(append(obstacles, errors.New("none was found that serves this namespace"))...))
	}
	for _, operator := range found {
		for _, kind := range []schema.GroupVersionKind{kube.DeploymentKind, kube.PodKind} {
			r.list(ctx, kind, operator.Home, client.MatchingLabels{"app.kubernetes.io/name": "pgsteady"})
		}
		if len(operator.Rules) > 0 {
			r.miss("the operator's extra rules", errors.New("they could hold secrets"))
		}
	}
	return found
}

// readSecrets shows the redactor every Secret that an object names, and keeps only their names and keys.
func (r *Report) readSecrets(ctx context.Context) {
	named := map[client.ObjectKey]bool{}
	for _, object := range r.objects {
		for _, name := range secretsNamedIn(object.Object) {
			named[client.ObjectKey{Namespace: object.GetNamespace(), Name: name}] = true
		}
	}
	for _, secret := range r.ofKind(kube.SecretKind) {
		delete(named, client.ObjectKeyFromObject(secret))
	}
	for _, name := range slices.SortedFunc(maps.Keys(named), func(a, b client.ObjectKey) int { return strings.Compare(a.String(), b.String()) }) {
		if secret, err := kube.Get(ctx, r.Client, kube.SecretKind, name); err != nil {
			r.miss("the keys of Secret "+name.String(), err)
		} else {
			r.objects = append(r.objects, secret)
		}
	}
	for _, stored := range r.ofKind(kube.SecretKind) {
		if secret, err := kube.Decode[corev1.Secret](stored); err == nil {
			r.redactor.LearnSecret(secret)
		}
		keys := kube.Field[map[string]any](stored, "data")
		for key := range keys {
			keys[key] = redact.Mask
		}
	}
}

func secretsNamedIn(value any) (names []string) {
	switch value := value.(type) {
	case []any:
		for _, entry := range value {
			names = append(names, secretsNamedIn(entry)...)
		}
	case map[string]any:
		for field, inner := range value {
			if reference, isMap := inner.(map[string]any); isMap && slices.Contains([]string{"secretKeyRef", "secretRef", "secret"}, field) {
				field, inner = "secretName", cmp.Or(reference["name"], reference["secretName"])
			}
			if name, isText := inner.(string); isText && field == "secretName" {
				names = append(names, name)
			}
			names = append(names, secretsNamedIn(inner)...)
		}
	}
	return names
}
