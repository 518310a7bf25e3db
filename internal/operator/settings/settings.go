// Package settings is how a running operator tells pgsteady plan what it renders with: a ConfigMap
// in a namespace that only administrators write to. Rules see passwords, so a ConfigMap that a
// tenant could make must never count.
package settings

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applyv1 "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/rules"
)

// Name is that of the ConfigMap.
const Name = "pgsteady-operator"

const dataKey = "operator.json"

// Operator is all of an operator's configuration that decides what it does to a resource.
type Operator struct {
	Version  string         `json:"version"`
	Settings rules.Settings `json:"settings"`
	// Rules are the extra ones, by the path of their file.
	Rules map[string]string `json:"rules,omitempty"`
	// Namespaces are those that it serves, or none for all.
	Namespaces  []string `json:"namespaces,omitempty"`
	AssignedIDs bool     `json:"assignedIDs,omitempty"`
	// Translates are the other operators' kinds that it runs, as "Kind.group".
	Translates []string `json:"translates,omitempty"`

	// Home is the namespace in which this was found.
	Home string `json:"-"`
}

// Places are the namespaces to publish in, best first. An operator outside Kubernetes has none of its own.
func Places(own string) []string {
	if own != "" {
		return []string{own}
	}
	return []string{"pgsteady-system", metav1.NamespacePublic}
}

// Serves reports whether the operator sees to a namespace.
func (o Operator) Serves(namespace string) bool {
	return len(o.Namespaces) == 0 || slices.Contains(o.Namespaces, namespace)
}

// Publish writes to the first of the namespaces that exists, unless that says the same already.
func (o Operator) Publish(ctx context.Context, live client.Reader, writer client.Writer, namespaces []string) error {
	text, err := json.MarshalIndent(o, "", "  ")
	if err != nil {
		return err
	}
	for _, namespace := range namespaces {
		var stored corev1.ConfigMap
		err = live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: Name}, &stored)
		if client.IgnoreNotFound(err) == nil && stored.Data[dataKey] != string(text) {
			err = writer.Apply(ctx, applyv1.ConfigMap(Name, namespace).WithData(map[string]string{dataKey: string(text)}),
				client.FieldOwner(engine.FieldManager), client.ForceOwnership)
		}
		if !apierrors.IsNotFound(err) {
			break
		}
	}
	return err
}

// Find reads what operators have published in one namespace or, if that is empty, wherever one is
// installed. It also returns each obstacle that it met, as these may be why one is missing.
func Find(ctx context.Context, live client.Reader, namespace string) (found []Operator, obstacles []error) {
	places := Places(namespace)
	if namespace == "" {
		homes, err := installations(ctx, live)
		if err != nil {
			obstacles = append(obstacles, err)
		}
		places = slices.Concat(homes, slices.DeleteFunc(places, func(place string) bool { return slices.Contains(homes, place) }))
	}
	for _, place := range places {
		var stored corev1.ConfigMap
		err := live.Get(ctx, client.ObjectKey{Namespace: place, Name: Name}, &stored)
		if text := stored.Data[dataKey]; text != "" {
			operator := Operator{Home: place}
			if err = json.Unmarshal([]byte(text), &operator); err == nil {
				found = append(found, operator)
			}
		}
		if client.IgnoreNotFound(err) != nil {
			obstacles = append(obstacles, fmt.Errorf("reading ConfigMap %s/%s: %w", place, Name, err))
		}
	}
	return found, obstacles
}

// installations are the namespaces of the accounts that deploy/ or the chart gave the operator's rights.
func installations(ctx context.Context, live client.Reader) ([]string, error) {
	var bindings rbacv1.ClusterRoleBindingList
	err := live.List(ctx, &bindings, client.MatchingLabels{"app.kubernetes.io/name": "pgsteady"})
	homes := map[string]bool{}
	for _, binding := range bindings.Items {
		for _, subject := range binding.Subjects {
			if subject.Kind == rbacv1.ServiceAccountKind {
				homes[subject.Namespace] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(homes)), err
}
