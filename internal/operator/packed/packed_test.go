package packed

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
)

func pod(t *testing.T, version, manager, node string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	require.NoError(t, object.UnmarshalJSON(fmt.Appendf(nil, `{"apiVersion": "v1", "kind": "Pod", "spec": {"nodeName": %q, "priority": 0}, "metadata": {
		"name": "a", "namespace": "b", "labels": {"c": "d"}, "annotations": {"e": "f"}, "resourceVersion": %q, "managedFields": [{"manager": %q}]}}`,
		node, version, manager)))
	return object
}

func pack(t *testing.T, object *unstructured.Unstructured, shown ...[]string) *unstructured.Unstructured {
	packed, err := Pack(object.DeepCopy(), shown...)
	require.NoError(t, err)
	return packed
}

func randomValue(random *rand.Rand, depth int) any {
	leaves := []any{nil, true, "", "é\x00\ufeff", int64(0), int64(math.MinInt64), int64(math.MaxInt64), 1.0, -0.1, 1e300, []any{}, map[string]any{}}
	if depth == 0 || random.IntN(3) == 0 {
		return leaves[random.IntN(len(leaves))]
	}
	fields, items := map[string]any{}, []any{}
	for range random.IntN(6) {
		fields[fmt.Sprint(random.IntN(100))], items = randomValue(random, depth-1), append(items, randomValue(random, depth-1))
	}
	return []any{fields, items}[random.IntN(2)]
}

func TestAnyObjectComesBackAsItWas(t *testing.T) {
	var deep, long any
	require.NoError(t, json.Unmarshal([]byte(strings.Repeat("[", 9000)+strings.Repeat("]", 9000)), &deep))
	require.NoError(t, json.Unmarshal([]byte("["+strings.Repeat("1,", 200_000)+"1]"), &long))
	values, random := []any{deep, long}, rand.New(rand.NewPCG(1, 1))
	for range 200 {
		values = append(values, randomValue(random, 3))
	}
	for i, value := range values {
		object := pod(t, "1", "kubelet", "n1")
		if object.Object["status"] = map[string]any{"inventory": value, "other": value}; i%2 == 0 {
			object.SetManagedFields(nil)
		}
		folded := object.DeepCopy()
		require.NoError(t, Fold(folded))
		for _, cached := range []*unstructured.Unstructured{folded, pack(t, object), pack(t, pack(t, object))} {
			before, read := cached.DeepCopy(), *cached
			require.NoError(t, unpack(&read))
			require.Equal(t, object, &read)
			require.Equal(t, before, cached, "readers share what is cached")
		}
	}
}

func TestHandlersSeeWhatIsShownAndWhetherTheContentChanged(t *testing.T) {
	packed := pack(t, pod(t, "1", "kubelet", "n1"), []string{"spec", "nodeName"}, []string{"metadata", "annotations", "absent"})
	require.Equal(t, []any{"Pod", "b", "a", "1", map[string]string{"c": "d"}, map[string]string(nil), map[string]any{"nodeName": "n1"}},
		[]any{packed.GetKind(), packed.GetNamespace(), packed.GetName(), packed.GetResourceVersion(), packed.GetLabels(), packed.GetAnnotations(), packed.Object["spec"]})
	require.Equal(t, packed.Object[contentKey], pack(t, pod(t, "2", "patroni", "n1")).Object[contentKey])
	require.NotEqual(t, packed.Object[contentKey], pack(t, pod(t, "1", "kubelet", "n2")).Object[contentKey])
}
