package cluster

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/extending"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/pins"
	"github.com/pgsteady/pgsteady/internal/operator/sql/desired"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/postgres/extensions"
	"github.com/pgsteady/pgsteady/internal/postgres/parameters"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// ExtendedCluster names the cluster whose image or settings follow a PostgresDatabase. That of a tenant has none.
func ExtendedCluster(object client.Object) []string {
	database := object.(*unstructured.Unstructured)
	server := func(field string) string { return kube.Field[string](database, "spec", "server", field) }
	if server("kind") == v1.ServerKind.Kind || cmp.Or(server("namespace"), database.GetNamespace()) != database.GetNamespace() ||
		!slices.ContainsFunc(kube.Field[v1.DatabaseSettings](database, "spec").Extensions, func(e v1.Extension) bool { return extensions.IsExtended(string(e.Name)) }) {
		return nil
	}
	return []string{server("name")}
}

// extendedDatabases returns the oldest first.
func (r *Reconciler) extendedDatabases(ctx context.Context, resource *v1.Postgres) (declared []v1.InlineDatabase, err error) {
	databases, err := kube.List(ctx, r.cache, v1.DatabaseKind, client.InNamespace(resource.Namespace), client.MatchingFields{extends: resource.Name})
	slices.SortFunc(databases, func(a, b *unstructured.Unstructured) int {
		return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), strings.Compare(a.GetName(), b.GetName()))
	})
	for _, database := range databases {
		if database.GetDeletionTimestamp() == nil {
			settings := kube.Field[v1.DatabaseSettings](database, "spec")
			declared = append(declared, v1.InlineDatabase{Name: v1.SQLName(desired.Name(database)), DatabaseSettings: settings})
		}
	}
	return declared, err
}

// extend completes the facts, whose pins are those to store.
func (s State) extend(facts *Facts) {
	facts.Extensions, facts.Image = s.extending(facts.Pins).Next()
}

func (s State) extending(under pins.Pins) extending.Cluster {
	spec := &s.Resource.Spec
	c := extending.Cluster{
		Pin: under.Extensions, Image: under.Image, HasOwnImage: spec.Image != "",
		IsNew: s.Resource.Status.Version == 0, Applied: s.Extensions, IsFrozen: s.isReplacingData(),
		Listed: spec.Extensions, Databases: slices.Concat(spec.Databases, s.observed.Databases), Inherited: s.Standby.Extensions(),
		IsServing: s.Allowed.State == protocol.StartAll && s.Members.Any(members.IsReady), Running: s.runningParameters(),
	}
	for name, value := range spec.Parameters {
		if strings.EqualFold(name, extensions.CronDatabase) {
			c.CronDatabase = parameters.Text(value.Raw)
		}
	}
	if s.Pins.Initialized && !c.IsNew {
		c.Images = []string{s.Pins.MemberImage()} // That of the next pod, which matters while there is none.
	}
	for _, pod := range s.Members.Pods {
		c.Images = append(c.Images, pins.DatabaseImage(&pod.Spec))
		if s.needsOrigin() {
			maps.Copy(c.Inherited, protocol.StatusIn(pod.Annotations).RestoredExtensions)
		}
	}
	return c
}

// runningParameters is nil while a member has yet to restart for an extension's settings, or may not have said so.
func (s State) runningParameters() map[string]string {
	waits := func(pod *corev1.Pod) bool {
		return slices.ContainsFunc(patroni.StatusOf(pod).PendingParameters(), func(name string) bool {
			return name == "shared_preload_libraries" || name == "wal_level" || name == extensions.CronDatabase
		})
	}
	if s.Settings.Settling > 0 || s.Members.Any(waits) {
		return nil
	}
	return protocol.DecodeOrZero[protocol.Settings](s.Settings.InEffect).Parameters
}
