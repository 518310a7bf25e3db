package check

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
)

// Update finds what keeps a PostgresUpdate from giving any cluster a turn.
func Update(resource *v1.PostgresUpdate) (mistakes kube.Mistakes) {
	all := -1
	for at, wave := range resource.Spec.Waves {
		field := fmt.Sprintf("spec.waves[%d].selector", at)
		switch selector, err := metav1.LabelSelectorAsSelector(&wave.Selector); {
		case err != nil:
			mistakes.Add(field, "%v", err)
		case all >= 0:
			mistakes.Add(field, "can get no cluster, because spec.waves[%d] selects all; put that wave last", all)
		case selector.Empty():
			all = at
		}
	}
	return mistakes
}
