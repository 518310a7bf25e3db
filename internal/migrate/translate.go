// Package migrate turns the resources of other operators into pgsteady's. The mapping itself is in
// the rules. Here are each predecessor's flags, its facts, and its status.
package migrate

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube/manifest"
	"github.com/pgsteady/pgsteady/rules"
)

// Predecessor is another operator.
type Predecessor interface {
	// Name is that of its rules, and its word in --serve.
	Name() string
	Kinds() []schema.GroupVersionKind
	// AddFlags offers the settings that were operator-wide.
	AddFlags(flags *pflag.FlagSet)
	// Chooses is false for a resource whose annotations give it to another controller.
	Chooses(resource *unstructured.Unstructured) bool
	// Prepare opens each pass over a resource that is served, also during its deletion.
	Prepare(ctx context.Context, pass *engine.Pass, writer client.Client, children []*unstructured.Unstructured) error
	// Translate takes a resource that has its defaults, and is valid.
	Translate(ctx context.Context, compiled *rules.Rules, resource *unstructured.Unstructured, around Surroundings) (rules.Translation, error)
	// Report sets the status that the predecessor's tools read. The verdict covers all that the resource was translated into.
	Report(pass *engine.Pass, children []*unstructured.Unstructured, verdict engine.Verdict) error
}

// Referrer is a Predecessor whose translations depend on other resources.
type Referrer interface {
	// Referent is the kind of those others.
	Referent() schema.GroupVersionKind
	Refers(resource, referent *unstructured.Unstructured) bool
}

// Finalizing is a Predecessor that leaves a finalizer on its resources, for what their deletion must drop.
type Finalizing interface {
	Finalizer() string
	// Keeps is true if the deletion of a resource is to drop nothing.
	Keeps(resource *unstructured.Unstructured) bool
}

// Surroundings are what a translation can know beyond its resource.
type Surroundings struct {
	// Served is true in the operator, and false in a conversion.
	Served bool
	// Find returns another resource of the predecessor's in the same namespace, or nil.
	Find func(ctx context.Context, kind schema.GroupVersionKind, name string) (*unstructured.Unstructured, error)
	// All returns the predecessor's resources of a kind in every namespace. They must not be changed.
	All func(ctx context.Context, kind schema.GroupVersionKind) ([]*unstructured.Unstructured, error)
	// Children are the resources that the last translation made, if it is served.
	Children []*unstructured.Unstructured
}

// Predecessors are several operators.
type Predecessors []Predecessor

// All returns every predecessor, with its default settings.
func All() Predecessors { return Predecessors{NewZalando(), &Movetokube{}} }

// AddFlags offers the settings of each.
func (all Predecessors) AddFlags(flags *pflag.FlagSet) {
	for _, predecessor := range all {
		predecessor.AddFlags(flags)
	}
}

// Named returns those with the given names.
func (all Predecessors) Named(names []string) (Predecessors, error) {
	var named Predecessors
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		at := slices.IndexFunc(all, func(predecessor Predecessor) bool { return predecessor.Name() == name })
		if at < 0 {
			return nil, fmt.Errorf("%q is neither zalando nor movetokube", name)
		}
		named = append(named, all[at])
	}
	return named, nil
}

// Of returns the one whose API group this is, or nil.
func (all Predecessors) Of(group string) Predecessor {
	for _, predecessor := range all {
		if predecessor.Kinds()[0].Group == group {
			return predecessor
		}
	}
	return nil
}

// Resource validates and translates a resource, which stays as it is. An invalid one gives rules.ErrRefused.
func Resource(ctx context.Context, compiled *rules.Rules, from Predecessor, resource *unstructured.Unstructured, around Surroundings) (rules.Translation, error) {
	resource = resource.DeepCopy()
	unknown, err := manifest.AdmitForeign(ctx, resource, "default")
	if err != nil {
		return rules.Translation{}, fmt.Errorf("%w: %w", rules.ErrRefused, err)
	}
	translation, err := from.Translate(ctx, compiled, resource, around)
	if err != nil {
		return rules.Translation{}, err
	}
	for _, path := range unknown {
		translation.Warnings[path] = "is no field of this kind, and is left out; check its spelling and indentation"
	}
	return translation, nil
}

// Lines returns warnings as "path: text", sorted.
func Lines(warnings map[string]string) []string {
	var lines []string
	for _, path := range slices.Sorted(maps.Keys(warnings)) {
		lines = append(lines, path+": "+warnings[path])
	}
	return lines
}
