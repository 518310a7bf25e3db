package members

import (
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// StaleIndexes reports a member that does not serve, because another C library or ICU has sorted its indexes.
func (s Set) StaleIndexes() engine.Verdict {
	switch found := s.PrimaryStatus().StaleIndexes; {
	case found.Rebuilding:
		return engine.Reconciling(v1.ReasonRebuildingIndexes, "%s serves once it has rebuilt what another library has sorted: %s", s.Leader, found.Which)
	case found.Problem != "":
		return engine.Stalled(v1.ReasonStaleIndexes, "%s does not serve, since another library has sorted %s; the rebuild fails: %s; "+
			"correct that with pgsteady psql, or go back to the former image", s.Leader, found.Which, found.Problem)
	}
	for _, pod := range s.Sorted() {
		if which := staleIn(pod); which != "" && !IsReady(pod) && IsReady(s.Primary()) {
			return engine.Stalled(v1.ReasonStaleIndexes, "%s does not serve, since another library has sorted %s; "+
				"go back to the former image, or hibernate the cluster and wake it, which rebuilds them", pod.Name, which)
		}
	}
	return engine.Verdict{}
}

func staleIn(pod *corev1.Pod) string { return protocol.StatusIn(pod.Annotations).StaleIndexes.Which }

// WithoutIndexes ends the message of a standby, which serves all the same.
func (s Set) WithoutIndexes() string {
	if which := s.PrimaryStatus().StaleIndexes.Which; which != "" {
		return "; it reads without indexes, and its promotion will rebuild what another library has sorted: " + which
	}
	return ""
}
