package plan

import (
	"reflect"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/pgsteady/pgsteady/api/v1"
)

// isRespelling reports whether two versions of a resource mean the same. idle says that the
// operator has rendered the second and found nothing to do.
func isRespelling(before, after *unstructured.Unstructured, idle bool) bool {
	old, wanted := view(before), view(after)
	if before.GroupVersionKind() == v1.PostgresKind && equality.Semantic.DeepEqual(meaningOf(before, idle), meaningOf(after, idle)) {
		old["spec"] = wanted["spec"]
	}
	return reflect.DeepEqual(old, wanted)
}

// meaningOf returns a cluster's spec in a form that can be compared. If the operator is idle, that
// leaves out the fields which only act through objects.
func meaningOf(resource *unstructured.Unstructured, idle bool) any {
	var typed v1.Postgres
	if runtime.DefaultUnstructuredConverter.FromUnstructured(resource.Object, &typed) != nil {
		return resource.Object["spec"]
	}
	spec := typed.Spec
	spec.Version = intstr.FromInt(spec.Version.IntValue())
	if idle {
		spec.Parameters, spec.Sidecars, spec.PodTemplate, spec.Pooler, spec.Databases, spec.Roles = nil, nil, nil, nil, nil, nil
		spec.Failover, spec.Services = v1.Failover{}, v1.Services{}
	}
	return spec
}
