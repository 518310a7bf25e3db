// Package rules embeds the CUE rules, and evaluates them: values in, Kubernetes objects out.
package rules

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	cueerrors "cuelang.org/go/cue/errors"
	cuejson "cuelang.org/go/encoding/json"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/lru"

	v1 "github.com/pgsteady/pgsteady/api/v1"
)

// ErrRefused marks a resource that the rules reject on purpose, as opposed to rules that failed.
var ErrRefused = errors.New("refused")

// Settings are the administrator's choices. An empty one leaves the default of the rules.
type Settings struct {
	// AgentImage is the operator's own image, which puts pgsteady into each member.
	AgentImage string `json:"agentImage,omitempty"`
	// OperatorNamespace is where the operator's pods run, for network policies.
	OperatorNamespace string `json:"operatorNamespace,omitempty"`
	// Images are the default PostgreSQL images, by major version.
	Images map[string]string `json:"images,omitempty"`
}

// Rules are compiled once, and render any number of resources in parallel.
type Rules struct {
	packages map[string]func() (cue.Value, error)
	settings Settings
	recent   *lru.Cache // The last rendering of each resource.
}

// Settings returns those that the rules were compiled with.
func (r *Rules) Settings() Settings { return r.settings }

const rememberedRenders = 8192

type rendering struct {
	input [sha256.Size]byte
	list  []byte
}

// Render returns the objects of a resource, in the order of applying. The resource is as the API
// server stores it, and facts has the shape of its kind's #Facts, or is nil for a new resource.
// CUE runs only when one of them differs from the last call for that resource.
func Render[Facts any](rules *Rules, resource *unstructured.Unstructured, facts *Facts) ([]*unstructured.Unstructured, error) {
	name, known := packageOf[resource.GetKind()]
	if !known {
		return nil, fmt.Errorf("there are no rules for the kind %s", resource.GetKind())
	}
	objects, _, err := run(rules, name, essence(resource), facts)
	return objects, err
}

// run returns the output of a package: its objects, and the text that they were read from.
func run[Facts any](rules *Rules, name string, resource *unstructured.Unstructured, facts *Facts) ([]*unstructured.Unstructured, []byte, error) {
	input := map[string]any{"resource": resource.Object, "settings": rules.settings}
	if facts != nil {
		observed, err := runtime.DefaultUnstructuredConverter.ToUnstructured(facts)
		if err != nil {
			return nil, nil, fmt.Errorf("encoding facts: %w", err)
		}
		input["facts"] = observed
	}
	text, err := rules.recall(name, resource, input)
	if err != nil {
		return nil, nil, err
	}
	var list struct {
		Items []map[string]any `json:"items"`
	}
	if err := kjson.Unmarshal(text, &list); err != nil {
		return nil, nil, fmt.Errorf("reading the rendered objects: %w", err)
	}
	objects := make([]*unstructured.Unstructured, len(list.Items))
	for i, fields := range list.Items {
		objects[i] = &unstructured.Unstructured{Object: fields}
	}
	return objects, text, nil
}

func (r *Rules) recall(name string, resource *unstructured.Unstructured, input map[string]any) ([]byte, error) {
	encoded, err := json.Marshal(input)
	if err != nil {
		return nil, fmt.Errorf("encoding the input of the rules: %w", err)
	}
	key := [...]string{name, resource.GetKind(), resource.GetNamespace(), resource.GetName()}
	digest := sha256.Sum256(encoded)
	remembered, _ := r.recent.Get(key)
	if last, ok := remembered.(rendering); ok && last.input == digest {
		return last.list, nil
	}
	if err := v1.CheckSize(resource.Object); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	list, err := r.evaluate(name, encoded)
	if err == nil {
		r.recent.Add(key, rendering{digest, list})
	}
	return list, err
}

// essence is all of a resource that rules see, so that a new label or status renders nothing new.
func essence(resource *unstructured.Unstructured) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": resource.GetAPIVersion(),
		"kind":       resource.GetKind(),
		"metadata":   map[string]any{"name": resource.GetName(), "namespace": resource.GetNamespace()},
		"spec":       resource.Object["spec"],
	}}
}

func (r *Rules) evaluate(name string, input []byte) ([]byte, error) {
	// As syntax, which is how the cue command fills it in. Given a Go value, CUE 0.17 loses the
	// fields of list items that a comprehension copies.
	// Its scanner takes a byte order mark only as an escape.
	syntax, err := cuejson.Extract("", bytes.ReplaceAll(input, []byte("\ufeff"), []byte(`\ufeff`)))
	if err != nil {
		return nil, fmt.Errorf("reading the input of the rules: %w", err)
	}
	compiled, err := r.packages[name]()
	if err != nil {
		return nil, err
	}
	value := compiled.FillPath(cue.Path{}, syntax)
	if err := refusal(value); err != nil {
		return nil, err
	}
	// A condition that CUE cannot decide is no error of the output, and would drop a field in silence.
	if slices.Contains(predecessors, name) {
		if err := value.Validate(cue.Concrete(true)); err != nil {
			return nil, explain(err)
		}
	}
	list, err := value.LookupPath(cue.ParsePath("output")).MarshalJSON()
	if path := cueerrors.Path(err); len(path) > 0 && path[0] == "output" {
		// There an object has only a number. Under objects it has a name.
		err = cmp.Or(value.LookupPath(cue.ParsePath("objects")).Validate(cue.Concrete(true)), err)
	}
	if err != nil {
		return nil, explain(behindCall(value, err))
	}
	return list, nil
}

// behindCall finds the field at fault when a function such as json.Marshal has dropped its path.
func behindCall(value cue.Value, err error) error {
	isOfCall := func(err error) bool { return strings.Contains(err.Error(), "error in call to ") }
	if isOfCall(err) {
		for _, cause := range cueerrors.Errors(value.Validate()) {
			if !isOfCall(cause) {
				return cause
			}
		}
	}
	return err
}

func refusal(value cue.Value) error {
	text, err := value.LookupPath(cue.ParsePath("refusals")).MarshalJSON()
	if err != nil {
		return explain(err)
	}
	var refusals map[string]string
	if err := json.Unmarshal(text, &refusals); err != nil || len(refusals) == 0 {
		return err
	}
	var reasons []string
	for _, path := range slices.Sorted(maps.Keys(refusals)) {
		reasons = append(reasons, path+": "+refusals[path])
	}
	return fmt.Errorf("%w: %s", ErrRefused, strings.Join(reasons, "; "))
}

// explain keeps the first of CUE's errors, with its path and files: the rest mostly follow from it.
func explain(err error) error {
	first := cueerrors.Errors(err)[0]
	var places []string
	for _, position := range cueerrors.Positions(first) {
		if file := position.Filename(); file != "" && len(places) < 3 {
			places = append(places, fmt.Sprintf("%s:%d", strings.TrimPrefix(file, moduleRoot+"/"), position.Line()))
		}
	}
	if len(places) == 0 {
		return fmt.Errorf("rules: %w", first)
	}
	return fmt.Errorf("rules: %w (%s)", first, strings.Join(places, ", "))
}
