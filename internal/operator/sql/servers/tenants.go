package servers

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube"
)

// tenancy is the part that clusters and outside servers have in common.
type tenancy struct {
	Spec struct {
		Tenants []v1.Tenant `json:"tenants"`
	} `json:"spec"`
}

// notATenant is the refusal of a namespace that spec.tenants leaves out beyond doubt.
type notATenant struct{ engine.Verdict }

func (n notATenant) Unwrap() error { return n.Verdict }

// Exclusion is true if a namespace is known to be no tenant. It is false while that cannot be told, as for a selector with a fault.
func (d *Directory) Exclusion(ctx context.Context, server Reference, namespace string) (engine.Verdict, bool) {
	_, err := d.admit(ctx, server, namespace)
	refusal, isExcluded := errors.AsType[notATenant](err)
	return refusal.Verdict, isExcluded
}

// Admits is true if a namespace is known to be a tenant.
func (d *Directory) Admits(ctx context.Context, server Reference, namespace string) bool {
	_, err := d.admit(ctx, server, namespace)
	return err == nil
}

// Restricts is true if a namespace is known to be a tenant with no privileges.
func (d *Directory) Restricts(ctx context.Context, server Reference, namespace string) bool {
	privileged, err := d.admit(ctx, server, namespace)
	return err == nil && !privileged
}

func (d *Directory) admit(ctx context.Context, server Reference, name string) (privileged bool, err error) {
	if server.Kind == v1.PostgresKind.Kind && len(d.Namespaces) > 0 && !slices.Contains(d.Namespaces, server.Namespace) {
		return false, engine.Stalled(v1.ReasonNamespaceNotServed, "%s is in a namespace that this operator does not serve", server)
	}
	if name == server.Namespace {
		return true, nil
	}
	resource, err := readServer[tenancy](ctx, d.Cache, server)
	if err != nil {
		return false, err
	}
	// This needs no labels, and so also holds for a namespace that has been deleted.
	if !slices.ContainsFunc(resource.Spec.Tenants, func(tenant v1.Tenant) bool { return mayAdmit(tenant, name) }) {
		return false, exclusion(server, name)
	}
	namespace, err := d.namespace(ctx, name)
	if err != nil {
		return false, err
	}
	var admitted bool
	var faults []error
	for _, tenant := range resource.Spec.Tenants {
		selector, err := metav1.LabelSelectorAsSelector(&tenant.NamespaceSelector)
		if faults = append(faults, err); err == nil && selector.Matches(labels.Set(namespace.Labels)) {
			admitted, privileged = true, privileged || tenant.Privileged
		}
	}
	switch fault := errors.Join(faults...); {
	case admitted:
		return privileged, nil
	case fault != nil:
		return false, engine.Stalled(v1.ReasonNotATenant, "namespace %s is no tenant of %s, whose spec.tenants has a fault: %v", name, server, fault)
	}
	return false, exclusion(server, name)
}

func exclusion(server Reference, namespace string) error {
	return notATenant{engine.Stalled(v1.ReasonNotATenant, "namespace %s is no tenant of %s; its owner can admit it in spec.tenants", namespace, server)}
}

// mayAdmit is false if a tenant's selector rules a namespace out by its name.
func mayAdmit(tenant v1.Tenant, namespace string) bool {
	selector, err := metav1.LabelSelectorAsSelector(&tenant.NamespaceSelector)
	if err != nil {
		return true
	}
	requirements, _ := selector.Requirements()
	return !slices.ContainsFunc(requirements, func(r labels.Requirement) bool {
		return r.Key() == corev1.LabelMetadataName && !r.Matches(labels.Set{corev1.LabelMetadataName: namespace})
	})
}

func (d *Directory) namespace(ctx context.Context, name string) (*corev1.Namespace, error) {
	namespace, err := read[corev1.Namespace](ctx, d.Cache, kube.NamespaceKind, client.ObjectKey{Name: name})
	if apierrors.IsNotFound(err) {
		return nil, engine.Reconciling(v1.ReasonWaitingForNamespace, "the operator has not seen namespace %s yet", name)
	}
	return namespace, err
}
