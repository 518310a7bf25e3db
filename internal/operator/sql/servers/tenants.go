package servers

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube"
)

func (d *Directory) admit(ctx context.Context, server Reference, tenants []v1.Tenant, name string) (privileged bool, err error) {
	if name == server.Namespace {
		return true, nil
	}
	namespace, err := d.namespace(ctx, name)
	if err != nil {
		return false, err
	}
	var admitted bool
	var faults []error
	for _, tenant := range tenants {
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
	return false, engine.Stalled(v1.ReasonNotATenant, "namespace %s is no tenant of %s; its owner can admit it in spec.tenants", name, server)
}

func (d *Directory) namespace(ctx context.Context, name string) (*corev1.Namespace, error) {
	namespace, err := read[corev1.Namespace](ctx, d.Cache, kube.NamespaceKind, client.ObjectKey{Name: name})
	if apierrors.IsNotFound(err) {
		return nil, engine.Reconciling(v1.ReasonWaitingForNamespace, "the operator has not seen namespace %s yet", name)
	}
	return namespace, err
}
