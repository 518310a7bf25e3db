package migrate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/rules"
)

// Successor is the resource that is to take an Incumbent over, and what a person should know of it.
type Successor struct {
	Resource *v1.Postgres
	Differs  []string
}

// Successor converts a live postgresql. Without a name, it takes that one's less the team, or else with a suffix.
func (z *Zalando) Successor(ctx context.Context, compiled *rules.Rules, live client.Reader, old client.ObjectKey, name string) (Successor, error) {
	resource, err := kube.Get(ctx, live, ZalandoKind, old)
	if err != nil {
		return Successor{}, fmt.Errorf("reading the postgresql %s in the namespace %s: %w", old.Name, old.Namespace, err)
	}
	for _, field := range []string{"clone", "standby"} {
		unstructured.RemoveNestedField(resource.Object, "spec", field)
	}
	translation, err := Conversion{Rules: compiled, Predecessors: Predecessors{z}}.Convert(ctx, resource)
	if err != nil {
		return Successor{}, err
	}
	next, err := kube.Decode[v1.Postgres](kube.Find(translation.Objects, v1.PostgresKind, old.Name))
	if err != nil {
		return Successor{}, err
	}
	short, hasTeam := strings.CutPrefix(old.Name, strings.ToLower(kube.Field[string](resource, "spec", "teamId"))+"-")
	if next.Name = name; name == "" && hasTeam {
		next.Name = short
	} else if name == "" {
		next.Name = old.Name + "-pg"
	}
	next.Spec.Source = &v1.Source{Takeover: &v1.TakeoverSource{Zalando: v1.ObjectName(old.Name)}}
	// By this label that operator finds pods to delete, and its Patroni members.
	delete(cmp.Or(next.Spec.PodTemplate, &v1.PodTemplate{}).Metadata.Labels, "cluster-name")
	// The roles exist, and stay as they are.
	maps.DeleteFunc(translation.Warnings, func(path, _ string) bool {
		return strings.HasPrefix(path, "spec.users.") || strings.HasPrefix(path, "spec.preparedDatabases.")
	})
	differs := append(Lines(translation.Warnings), "the pods lack the label cluster-name; if a NetworkPolicy or a monitor selects that, amend it, or add the label once "+old.Name+" is removed")
	if pooler := next.Spec.Pooler; pooler != nil && pooler.PodTemplate != nil && pooler.Services.Primary != nil {
		delete(pooler.PodTemplate.Metadata.Labels, "cluster-name")
		pooler.Services.Aliases = slices.Insert(pooler.Services.Aliases, 0, v1.ServiceAlias{Name: old.Name + "-pooler", Role: "primary", Service: *pooler.Services.Primary})
		pooler.Services.Primary = nil
	}
	if controller, hasOne := resource.GetAnnotations()[controllerAnnotation]; hasOne && controller != takerID {
		differs = append(differs, "the cutover changes the annotation "+controllerAnnotation+"; stop Git from syncing "+old.Name+" first, or its operator gets it back")
	}
	return Successor{next, differs}, nil
}

// Aliases are all Services that a spec has under other names, to be changed in place.
func Aliases(spec *v1.PostgresSpec) (all []*v1.ServiceAlias) {
	lists := [][]v1.ServiceAlias{spec.Services.Aliases}
	if spec.Pooler != nil {
		lists = append(lists, spec.Pooler.Services.Aliases)
	}
	for _, list := range lists {
		for at := range list {
			all = append(all, &list[at])
		}
	}
	return all
}

// KeepExposure has an alias be reached as the live Service is. An operator's configuration can decide that, and no manifest shows it.
func KeepExposure(alias *v1.ServiceAlias, live *corev1.Service) {
	alias.Type, alias.PortName, alias.NodePort, alias.LoadBalancerSourceRanges = live.Spec.Type, live.Spec.Ports[0].Name, live.Spec.Ports[0].NodePort, live.Spec.LoadBalancerSourceRanges
	alias.ExternalTrafficPolicy, alias.Annotations = live.Spec.ExternalTrafficPolicy, maps.Clone(live.Annotations)
	delete(alias.Annotations, corev1.LastAppliedConfigAnnotation)
}
