package cluster

import (
	"cmp"
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/migrate"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/pins"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/source"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/takeover"
	"github.com/pgsteady/pgsteady/internal/protocol"
	"github.com/pgsteady/pgsteady/rules"
)

// TakeoverFacts are #Takeover in rules/postgres/takeover.cue.
type TakeoverFacts struct {
	// State and Order are the texts of a takeover.State and a protocol.Takeover.
	State           string            `json:"state"`
	Order           string            `json:"order,omitempty"`
	Phase           v1.TakeoverPhase  `json:"phase"`
	Selector        map[string]string `json:"selector,omitzero"`
	PrimarySelector map[string]string `json:"primarySelector,omitzero"`
}

// Incumbent is the cluster that is to be taken over, as far as a pass has read it.
type Incumbent struct {
	migrate.Standing

	// Untaken are its Services and Secrets that the spec names, and that are not yet this cluster's.
	Untaken []*unstructured.Unstructured
}

func (r *Reconciler) incumbent(resource client.Object, wanted v1.TakeoverSource) migrate.Incumbent {
	return migrate.IncumbentOf(client.ObjectKeyFromObject(resource), wanted, r.live, r.client)
}

// observeIncumbent also adds its two logins to the user's Secrets.
func (r *Reconciler) observeIncumbent(ctx context.Context, o *Observed) (err error) {
	wanted := takeover.Of(&o.Resource.Spec)
	if wanted == nil {
		return nil
	}
	phase, old := StateOf(o).Pins.Takeover.Phase, r.incumbent(o.Resource, *wanted)
	if phase == v1.TakeoverDone {
		return nil
	}
	if o.Incumbent.Standing, err = old.Observe(ctx); err != nil {
		return err
	}
	if phase.IsOneWay() && o.Incumbent.Version != 0 {
		if o.Incumbent.Untaken, err = old.Names(ctx); err != nil {
			return err
		}
		o.Incumbent.Untaken = slices.DeleteFunc(o.Incumbent.Untaken, func(object *unstructured.Unstructured) bool {
			return isTaken(object) || !isNamedIn(&o.Resource.Spec, object)
		})
	}
	for _, name := range []string{o.Incumbent.ReplicationSecret, o.Incumbent.SuperuserSecret} {
		if name != "" && !phase.IsOneWay() {
			if o.UserSecrets[name], err = r.Secrets.Get(ctx, client.ObjectKey{Namespace: o.Resource.Namespace, Name: name}); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	return nil
}

// isTaken is false again if a late pass of the old operator has put its owner back.
func isTaken(object *unstructured.Unstructured) bool {
	isForeign := func(owner metav1.OwnerReference) bool { return owner.APIVersion != v1.GroupVersion.String() }
	return object.GetAnnotations()[engine.RecordAnnotation] != "" && !slices.ContainsFunc(object.GetOwnerReferences(), isForeign)
}

func isNamedIn(spec *v1.PostgresSpec, object *unstructured.Unstructured) bool {
	if object.GroupVersionKind() != kube.SecretKind {
		return slices.ContainsFunc(migrate.Aliases(spec), func(alias *v1.ServiceAlias) bool { return alias.Name == object.GetName() })
	}
	return string(cmp.Or(spec.SuperuserAlias, &v1.SecretAlias{}).Name) == object.GetName() ||
		slices.ContainsFunc(spec.Roles, func(role v1.InlineRole) bool {
			return role.Secret != nil && string(role.Secret.Name) == object.GetName()
		})
}

// isTakingOver is false for a cluster that got its data otherwise, as from its own backups after a disaster.
func (s State) isTakingOver() bool {
	spec := &s.Resource.Spec
	if takeover.Of(spec) == nil || s.Pins.Takeover.Phase != "" {
		return takeover.Of(spec) != nil
	}
	return !s.Pins.Initialized && (!s.observed.Incumbent.IsGone || spec.Backup == nil || !spec.Backup.RestoreIfPresent)
}

func (s State) takeover() takeover.Takeover {
	old := s.observed.Incumbent
	return takeover.Takeover{
		Resource: s.Resource, State: s.Pins.Takeover, Old: old.Standing, Members: s.Members, Poolers: s.poolersVerdict().Message, LossToken: s.Standby.PromotionToken(),
		IsFollowing: s.Pins.Standby == source.Following && s.Pins.Initialized, HasNames: old.IsGone || old.Version != 0 && len(old.Untaken) == 0,
	}
}

// asStandby is what a takeover follows, or nil.
func (s State) asStandby() *source.Incumbent {
	phase := s.Pins.Takeover.Phase
	if !s.isTakingOver() || phase == v1.TakeoverDone {
		return nil
	}
	server := v1.RemoteServer{Host: takeover.Host(s.Resource.Name), Port: 5432, SecretName: v1.ObjectName(s.observed.Incumbent.ReplicationSecret)}
	return &source.Incumbent{StandbySource: v1.StandbySource{RemoteServer: server, Promote: phase.IsOneWay()}, Obstacle: takeover.Obstacle(&s.Resource.Spec, s.observed.Incumbent.Standing)}
}

// withTakeover amends the pins to store. The point of no return and the promotion are one write.
func (s State) withTakeover(next pins.Pins) pins.Pins {
	if !s.isTakingOver() {
		return next
	}
	if next.Takeover = s.takeover().Next(); next.Takeover.Phase.IsOneWay() && next.Standby == source.Following {
		next.Standby = source.Promoting
	}
	return next
}

func (s State) takeoverFacts(next takeover.State) *TakeoverFacts {
	if next.Phase == "" {
		return nil
	}
	old := s.observed.Incumbent
	return &TakeoverFacts{State: protocol.Encode(&next), Order: protocol.Encode(s.takeover().Order(next)), Phase: next.Phase, Selector: old.Selector, PrimarySelector: old.PrimarySelector}
}

func (s State) takeoverStatus() *v1.TakeoverStatus {
	if !s.isTakingOver() {
		return nil
	}
	return &v1.TakeoverStatus{Phase: cmp.Or(s.Pins.Takeover.Phase, v1.TakeoverFollowing), Failure: s.Pins.Takeover.Failure}
}

func (s State) takeoverVerdict() engine.Verdict {
	if !s.isTakingOver() {
		return engine.Verdict{}
	}
	return s.takeover().Verdict()
}

// handOver brings the old cluster to where the stored phase wants it.
func (r *Reconciler) handOver(ctx context.Context, pass *engine.Pass, state State) (err error) {
	if !state.isTakingOver() || r.stepped != nil { // A plan leaves the old cluster alone.
		return nil
	}
	old, now := r.incumbent(state.Resource, *takeover.Of(&state.Resource.Spec)), state.observed.Incumbent
	switch phase := state.Pins.Takeover.Phase; {
	case phase == v1.TakeoverReleasing && pass.HasFinalizer() && !now.IsReleased:
		err = old.Release(ctx)
	case phase == v1.TakeoverSwitched && now.IsFree: // Somebody has taken the way back.
	case len(now.Untaken) > 0:
		err = r.takeNames(ctx, pass, state)
	case phase == v1.TakeoverSwitched && now.Version != 0 && !now.IsRetired:
		err = old.Retire(ctx)
	case phase == v1.TakeoverFollowing && now.IsHeld:
		err = r.resumeIncumbent(ctx, pass, v1.TakeoverFollowing)
	}
	if apierrors.IsConflict(err) {
		return nil // The next pass is near.
	}
	return err
}

// takeNames marks the Services and Secrets, and so lets the engine apply its own over them. A Service keeps its address.
func (r *Reconciler) takeNames(ctx context.Context, pass *engine.Pass, state State) error {
	facts, err := state.Facts()
	if err != nil {
		return err
	}
	facts.Takeover.Phase = v1.TakeoverSwitched
	objects, err := rules.Render(r.Rules, pass.Resource, facts)
	if err != nil {
		return err
	}
	for _, untaken := range state.observed.Incumbent.Untaken {
		heir := pass.Resource
		for _, object := range objects {
			if untaken.GroupVersionKind() == kube.SecretKind && kube.Field[string](object, "spec", "secret", "name") == untaken.GetName() {
				heir = object
			}
		}
		err = errors.Join(err, pass.Assign(ctx, untaken, heir))
	}
	return err
}

// resumeIncumbent asks the API server for the phase, since a cache that is behind must not bring a second writer.
func (r *Reconciler) resumeIncumbent(ctx context.Context, pass *engine.Pass, during ...v1.TakeoverPhase) error {
	wanted := kube.Field[v1.TakeoverSource](pass.Resource, "spec", "source", "takeover")
	if wanted.Zalando == "" {
		return nil
	}
	stored, err := kube.Get(ctx, r.live, kube.ConfigMapKind, client.ObjectKey{Namespace: pass.Resource.GetNamespace(), Name: pins.Name(pass.Resource.GetName())})
	if err != nil || !slices.Contains(during, pins.In(kube.Field[map[string]string](stored, "data")).Takeover.Phase) {
		return client.IgnoreNotFound(err)
	}
	return r.incumbent(pass.Resource, wanted).Resume(ctx)
}

// mayHoldIncumbent is true while the deletion of a resource has to resume the old cluster first.
func mayHoldIncumbent(resource *unstructured.Unstructured) bool {
	phase := kube.Field[v1.TakeoverStatus](resource, "status", "takeover").Phase
	return phase != "" && !phase.IsOneWay()
}
