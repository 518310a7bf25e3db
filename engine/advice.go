package engine

import (
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// adviceOn gives the way on when a field of a Service is immutable, which the API server says only in
// words. The engine never replaces a Service by itself, because clients depend on its addresses.
func adviceOn(desired *unstructured.Unstructured, err error) string {
	refusal, isRefusal := errors.AsType[*apierrors.StatusError](err)
	if !isRefusal || refusal.Status().Details == nil || desired.GroupVersionKind().GroupKind() != (schema.GroupKind{Kind: "Service"}) {
		return ""
	}
	isImmutable := func(cause metav1.StatusCause) bool {
		// A new first family is reported as a fault of the address that the Service has.
		return cause.Field == "spec.clusterIPs[0]" || strings.HasSuffix(cause.Message, "may not change once set")
	}
	if !slices.ContainsFunc(refusal.Status().Details.Causes, isImmutable) {
		return ""
	}
	return "; undo the change, or delete the Service to have it made again, with new addresses"
}
