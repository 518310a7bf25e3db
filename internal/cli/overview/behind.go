package overview

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
)

const reasonBehind = "Behind"

// Behind is what a PostgresUpdate says of a cluster that lacks its image, or a restart.
type Behind struct {
	Update string         `json:"update"`
	Wave   int32          `json:"wave"`
	Cause  v1.BehindCause `json:"cause"`
	Lacks  string         `json:"lacks,omitempty"`
}

// readBehind finds nobody where that kind is not installed, or may not be read.
func readBehind(ctx context.Context, reader client.Reader) (map[client.ObjectKey]*Behind, error) {
	updates, err := kube.List(ctx, reader, v1.UpdateKind)
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		err = nil
	}
	behind := map[client.ObjectKey]*Behind{}
	for _, update := range updates {
		for _, cluster := range kube.Field[v1.PostgresUpdateStatus](update, "status").Behind {
			if cluster.Cause != v1.BehindOtherUpdate {
				behind[client.ObjectKey(cluster.ClusterName)] = &Behind{Update: update.GetName(), Wave: cluster.Wave, Cause: cluster.Cause, Lacks: cluster.Lacks}
			}
		}
	}
	return behind, err
}

// with takes nil for a cluster that is not behind.
func (o Overview) with(behind *Behind) Overview {
	if behind == nil {
		return o
	}
	message := fmt.Sprintf("it lacks %s, in wave %d of PostgresUpdate %s (%s)", cmp.Or(behind.Lacks, "a restart"), behind.Wave, behind.Update, behind.Cause)
	o.Behind, o.Attention = behind, append(o.Attention, Note{reasonBehind, message})
	if o.Health == Healthy {
		o.Health = Warning
	}
	return o
}

func (f Fleet) countBehind() string {
	if behind := slices.DeleteFunc(slices.Clone(f), func(o Overview) bool { return o.Behind == nil }); len(behind) > 0 {
		return fmt.Sprintf("; %d behind", len(behind))
	}
	return ""
}
