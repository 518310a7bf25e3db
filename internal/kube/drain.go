package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// drainTaints are set, often in the place of a cordon, by programs that are about to evict a node's pods.
var drainTaints = []string{
	"ToBeDeletedByClusterAutoscaler",
	"karpenter.sh/disrupted",
	"karpenter.sh/disruption", // Before Karpenter 1.0.
	"cloud.google.com/impending-node-termination",
	"aws-node-termination-handler/spot-itn",
	"aws-node-termination-handler/asg-lifecycle-termination",
	"aws-node-termination-handler/scheduled-maintenance",
}

// IsDraining reports whether a node is cordoned, or has a taint that means the same.
func IsDraining(node *corev1.Node) bool {
	return node.Spec.Unschedulable || slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return taint.Effect != corev1.TaintEffectPreferNoSchedule && slices.Contains(drainTaints, taint.Key)
	})
}
