package waves

import (
	"cmp"
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
)

// selection is a PostgresUpdate with the selector of each wave.
type selection struct {
	stored    *unstructured.Unstructured
	spec      v1.PostgresUpdateSpec
	selectors []labels.Selector
}

func selectionOf(stored *unstructured.Unstructured) selection {
	s := selection{stored: stored, spec: kube.Field[v1.PostgresUpdateSpec](stored, "spec")}
	for _, wave := range s.spec.Waves {
		selector, err := metav1.LabelSelectorAsSelector(&wave.Selector)
		if err != nil {
			selector = labels.Nothing() // The PostgresUpdate's own pass names the mistake.
		}
		s.selectors = append(s.selectors, selector)
	}
	return s
}

// waveOf is -1 for a cluster in no wave.
func (s selection) waveOf(cluster client.Object) int {
	own := labels.Set(cluster.GetLabels())
	return slices.IndexFunc(s.selectors, func(selector labels.Selector) bool { return selector.Matches(own) })
}

// selections are all PostgresUpdates, oldest first. A cluster follows the first that selects it, so no two can fight.
type selections []selection

func readSelections(ctx context.Context, cache client.Reader) (all selections, err error) {
	updates, err := kube.List(ctx, cache, v1.UpdateKind)
	slices.SortFunc(updates, func(a, b *unstructured.Unstructured) int {
		return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), strings.Compare(a.GetName(), b.GetName()))
	})
	for _, stored := range updates {
		all = append(all, selectionOf(stored))
	}
	return all, err
}

// followedBy is nil for a cluster that none selects.
func (all selections) followedBy(cluster client.Object) *selection {
	if at := slices.IndexFunc(all, func(s selection) bool { return s.waveOf(cluster) >= 0 }); at >= 0 {
		return &all[at]
	}
	return nil
}
