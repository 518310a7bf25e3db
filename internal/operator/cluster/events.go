package cluster

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
)

// causesInEvents asks the API server, and only about members that do not start. A watch would bring the
// Events of all that runs in Kubernetes. No step depends on them, so a failure only makes the status say less.
func (r *Reconciler) causesInEvents(ctx context.Context, s State) map[string]members.Cause {
	if isDryRun := r.stepped != nil; isDryRun {
		return nil
	}
	causes := map[string]members.Cause{}
	var events corev1.EventList
	var listed members.Inquiry
	for _, inquiry := range s.Members.Inquiries(s.Volumes.Data, s.Volumes.WAL) {
		if !inquiry.IsDue {
			continue
		}
		if inquiry.Object != listed.Object {
			events, listed = corev1.EventList{}, inquiry
			err := r.live.List(ctx, &events, client.InNamespace(s.Resource.Namespace), client.MatchingFields{"involvedObject.uid": string(inquiry.Object)})
			if err != nil {
				log.FromContext(ctx).Info("Cannot read the Events of a member", "member", inquiry.Member, "error", err)
			}
		}
		causes[inquiry.Member] = s.Members.Answer(inquiry, events.Items)
	}
	return causes
}
