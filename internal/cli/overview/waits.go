package overview

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/planner"
)

// Wait is something that cannot go on, and what blocks it.
type Wait struct {
	What    string `json:"what"`
	Because string `json:"because"`
}

func (w Wait) String() string { return w.What + ", because " + w.Because }

// segment is the usual size of a WAL file. Holding less than one frees nothing.
const segment = 16 << 20

var goals = map[string]string{
	v1.ReasonRollingOut: "the new pod of ", v1.ReasonRestarting: "the restart of ", v1.ReasonSwitchingOver: "the switchover from ",
	v1.ReasonRebuilding: "the rebuild of ", v1.ReasonScalingDown: "the removal of ",
}

// operatorWaits asks the operator's own planner.
func operatorWaits(state cluster.State) (waits []Wait) {
	if step := state.Step(); step.Action != "" {
		what := cmp.Or(goals[step.Goal], "the next step for ") + step.Subject
		switch _, obstacle, _ := strings.Cut(step.Why, "; waiting, because "); {
		case state.Resource.Spec.Paused:
			waits = append(waits, Wait{what, "spec.paused is set"})
		case step.Action == planner.Wait:
			waits = append(waits, Wait{what, cmp.Or(obstacle, step.Why)})
		}
	}
	if durable := meta.FindStatusCondition(state.Resource.Status.Conditions, v1.ConditionDurable); durable != nil && durable.Reason == v1.ReasonCommitsWait {
		waits = append(waits, Wait{"every commit", durable.Message})
	}
	return waits
}

// serverWaits leaves out the little WAL that slots and the archiver hold in passing.
func (o Overview) serverWaits(member string, server Server) (waits []Wait) {
	removal := func(bytes int64) string { return fmt.Sprintf("the removal of %s of WAL on %s", Size(bytes), member) }
	for _, slot := range server.Slots {
		switch {
		case !slot.Active && slot.HeldBytes >= segment:
			waits = append(waits, Wait{removal(slot.HeldBytes), "nobody reads the slot " + slot.Name})
		case slot.HeldBytes >= 8*segment:
			waits = append(waits, Wait{removal(slot.HeldBytes), "the reader of the slot " + slot.Name + " is behind"})
		}
	}
	switch held := server.UnarchivedBytes; {
	case held > 0 && o.archiving != "":
		waits = append(waits, Wait{removal(held), "archiving fails: " + o.archiving})
	case held >= 4*segment:
		waits = append(waits, Wait{removal(held), "it has yet to be archived"})
	}
	if server.Replay != nil && server.Replay.Blocked {
		waits = append(waits, Wait{"the replay on " + member, "a transaction there needs what it would change"})
	}
	for _, holder := range server.LockHolders {
		who := fmt.Sprintf("session %d (%s in %s, %s)", holder.PID, holder.User, holder.Database, holder.State)
		if holder.PID == 0 {
			who = "a prepared transaction"
		}
		waits = append(waits, Wait{fmt.Sprintf("%d of the sessions on %s", holder.Waiting, member), who + " holds a lock"})
	}
	return waits
}

// AddDependents notes the databases, roles and backups of a cluster that are not ready.
func (o *Overview) AddDependents(ctx context.Context, reader client.Reader, resource *v1.Postgres) {
	found, unread := Dependents(ctx, reader, client.ObjectKeyFromObject(resource), len(resource.Spec.Tenants) > 0)
	o.Unread = append(o.Unread, unread...)
	for _, dependent := range found {
		name := dependent.GetName()
		if dependent.GetNamespace() != o.Namespace {
			name = dependent.GetNamespace() + "/" + name
		}
		if conditions := kube.Field[v1.Progress](dependent, "status").Conditions; !meta.IsStatusConditionTrue(conditions, v1.ConditionReady) {
			because := "the operator has not reported on it"
			if ready := meta.FindStatusCondition(conditions, v1.ConditionReady); ready != nil {
				because = "of " + ready.Reason + ": " + ready.Message
			}
			o.Waiting = append(o.Waiting, Wait{dependent.GetKind() + " " + name, because})
		}
	}
}

// Dependents lists the resources that name a cluster, and says which it could not list. With tenants, it looks in all namespaces if it may.
func Dependents(ctx context.Context, reader client.Reader, name client.ObjectKey, hasTenants bool) (found []*unstructured.Unstructured, unread []string) {
	for _, kind := range []schema.GroupVersionKind{v1.DatabaseKind, v1.RoleKind, v1.BackupKind} {
		objects, err := kube.List(ctx, reader, kind, client.InNamespace(name.Namespace))
		switch {
		case meta.IsNoMatchError(err): // Kept data outlasts the CRDs.
		case err != nil:
			unread = append(unread, kind.Kind+" resources: "+brief(err))
		case hasTenants && kind != v1.BackupKind:
			if everywhere, err := kube.List(ctx, reader, kind); err != nil {
				unread = append(unread, kind.Kind+" resources in other namespaces: "+brief(err))
			} else {
				objects = everywhere
			}
		}
		found = append(found, slices.DeleteFunc(objects, func(object *unstructured.Unstructured) bool { return clusterOf(object) != name })...)
	}
	return found, unread
}

func clusterOf(dependent *unstructured.Unstructured) client.ObjectKey {
	server := kube.Field[v1.ServerReference](dependent, "spec", "server")
	if server.Kind == v1.ServerKind.Kind {
		return client.ObjectKey{}
	}
	return client.ObjectKey{
		Namespace: cmp.Or(string(server.Namespace), dependent.GetNamespace()), Name: cmp.Or(string(server.Name), kube.Field[string](dependent, "spec", "cluster")),
	}
}

// brief shortens the API server's long sentence about a missing right to list.
func brief(err error) string {
	if apierrors.IsForbidden(err) {
		return "you may not list them"
	}
	return err.Error()
}
