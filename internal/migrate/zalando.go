package migrate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/kube/manifest"
	"github.com/pgsteady/pgsteady/rules"
)

// ZalandoKind is a cluster of Zalando's operator.
var ZalandoKind = schema.GroupVersionKind{Group: "acid.zalan.do", Version: "v1", Kind: "postgresql"}

const (
	controllerAnnotation = "acid.zalan.do/controller"
	// specAnnotation holds a merge patch of the Postgres' spec, for what Zalando's schema cannot say.
	specAnnotation = "pgsteady.io/spec"
)

// Zalando is zalando/postgres-operator.
type Zalando struct {
	// ControllerID is its CONTROLLER_ID, and SecretName its secret_name_template.
	ControllerID, SecretName string
}

// NewZalando has that operator's defaults.
func NewZalando() *Zalando {
	return &Zalando{SecretName: "{username}.{cluster}.credentials.{tprkind}.{tprgroup}"}
}

// Name implements Predecessor.
func (*Zalando) Name() string { return "zalando" }

// Kinds implements Predecessor.
func (*Zalando) Kinds() []schema.GroupVersionKind { return []schema.GroupVersionKind{ZalandoKind} }

// AddFlags implements Predecessor.
func (z *Zalando) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&z.ControllerID, "zalando-controller-id", z.ControllerID, "serve the resources whose annotation "+controllerAnnotation+" is this `id`")
	flags.StringVar(&z.SecretName, "zalando-secret-name", z.SecretName, "the `pattern` of the names of Secrets, as in secret_name_template")
}

// Chooses implements Predecessor.
func (z *Zalando) Chooses(resource *unstructured.Unstructured) bool {
	return resource.GetAnnotations()[controllerAnnotation] == z.ControllerID
}

// zalandoFacts are #Facts in rules/zalando/input.cue.
type zalandoFacts struct {
	SecretName string            `json:"secretName"`
	Served     bool              `json:"served"`
	Instances  int32             `json:"instances,omitempty"`
	Following  *v1.StandbySource `json:"following,omitempty"`
}

// Translate implements Predecessor.
func (z *Zalando) Translate(_ context.Context, compiled *rules.Rules, resource *unstructured.Unstructured, around Surroundings) (rules.Translation, error) {
	last, err := clusterAmong(around.Children)
	if err != nil {
		return rules.Translation{}, err
	}
	var patch map[string]json.RawMessage
	text, err := manifest.ToJSON([]byte(resource.GetAnnotations()[specAnnotation]))
	if err := cmp.Or(err, json.Unmarshal(text, &patch)); err != nil {
		return rules.Translation{}, fmt.Errorf("%w: the annotation %s must hold fields of a Postgres' spec: %w", rules.ErrRefused, specAnnotation, err)
	}
	facts := zalandoFacts{SecretName: z.SecretName, Served: around.Served, Instances: last.Spec.Instances}
	// A standby that the annotation declares has not been removed, and so must not be promoted.
	if last.Status.Standby != nil && last.Spec.Source != nil && patch["source"] == nil {
		facts.Following = last.Spec.Source.Standby
	}
	translation, err := rules.Translate(compiled, z.Name(), resource, &facts)
	for _, object := range translation.Objects {
		if object.GroupVersionKind() == v1.PostgresKind && len(patch) > 0 {
			err = patchSpec(object, patch)
		}
	}
	return translation, err
}

func patchSpec(object *unstructured.Unstructured, fields map[string]json.RawMessage) error {
	change, err := json.Marshal(map[string]map[string]json.RawMessage{"spec": fields})
	if err != nil {
		return err
	}
	text, err := object.MarshalJSON()
	if err == nil {
		text, err = jsonpatch.MergePatch(text, change)
	}
	if err != nil {
		return fmt.Errorf("applying the annotation %s: %w", specAnnotation, err)
	}
	return object.UnmarshalJSON(text)
}

// clusterAmong returns an empty cluster if there is none.
func clusterAmong(children []*unstructured.Unstructured) (*v1.Postgres, error) {
	for _, child := range children {
		if child.GroupVersionKind() == v1.PostgresKind {
			return kube.Decode[v1.Postgres](child)
		}
	}
	return &v1.Postgres{}, nil
}

// Prepare implements Predecessor. Nothing of a running cluster is taken over.
func (*Zalando) Prepare(context.Context, *engine.Pass, client.Client, []*unstructured.Unstructured) error {
	return nil
}

// Report implements Predecessor.
func (*Zalando) Report(pass *engine.Pass, children []*unstructured.Unstructured, verdict engine.Verdict) error {
	const creating, createFailed, invalid = "Creating", "CreateFailed", "Invalid"
	last, err := clusterAmong(children)
	if err != nil {
		return err
	}
	before, _, _ := unstructured.NestedString(pass.Resource.Object, "status", "PostgresClusterStatus")
	isNew := !last.Status.Initialized || before == creating || before == createFailed
	var status string
	switch {
	case len(last.Status.Inventory()) == 0 && (verdict.Condition != v1.ConditionStalled || !slices.Contains([]string{"", invalid, createFailed}, before)):
		return nil // Until the cluster has objects, Zalando's operator may be the one that runs it.
	case verdict.Condition == v1.ConditionReady:
		status = "Running"
	case verdict.Reason == v1.ReasonInvalidSpec:
		status = invalid
	case verdict.Condition == v1.ConditionStalled && isNew:
		status = createFailed
	case verdict.Condition == v1.ConditionStalled:
		status = "UpdateFailed"
	case isNew:
		status = creating
	default:
		status = "Updating"
	}
	return engine.SetStatus(pass, &struct {
		Status string `json:"PostgresClusterStatus"`
	}{status})
}
