package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/rules"
)

// The kinds of movetokube's operator.
var (
	MovetokubeDatabaseKind = schema.GroupVersionKind{Group: "db.movetokube.com", Version: "v1alpha1", Kind: "Postgres"}
	MovetokubeUserKind     = MovetokubeDatabaseKind.GroupVersion().WithKind("PostgresUser")
)

const (
	instanceAnnotation = "postgres.db.movetokube.com/instance"
	// adoptAnnotation asks to adopt a database of which the status knows nothing.
	adoptAnnotation = "pgsteady.io/adopt"
)

// Movetokube is movetokube/postgres-operator.
type Movetokube struct {
	// Servers are by POSTGRES_INSTANCE, in lower case. The one for "" takes resources that name none.
	Servers map[string]v1.ServerReference
	// KeepSecretName is its KEEP_SECRET_NAME, and URIArgs its POSTGRES_URI_ARGS.
	KeepSecretName bool
	URIArgs        string
}

// Name implements Predecessor.
func (*Movetokube) Name() string { return "movetokube" }

// Kinds implements Predecessor.
func (*Movetokube) Kinds() []schema.GroupVersionKind {
	return []schema.GroupVersionKind{MovetokubeDatabaseKind, MovetokubeUserKind}
}

// AddFlags implements Predecessor.
func (m *Movetokube) AddFlags(flags *pflag.FlagSet) {
	flags.Func("movetokube-server", "the PostgresServer NAME, or the Postgres NAMESPACE/NAME, of movetokube's resources, as `[INSTANCE=]SERVER`; "+
		"can be repeated (default: the PostgresServer default, for those without an instance)", m.addServer)
	flags.BoolVar(&m.KeepSecretName, "movetokube-keep-secret-name", false, "name a Secret by secretName alone, as with KEEP_SECRET_NAME")
	flags.StringVar(&m.URIArgs, "movetokube-uri-args", "", "the `text` of URI_ARGS in Secrets, as with POSTGRES_URI_ARGS")
}

func (m *Movetokube) addServer(flag string) error {
	instance, name, hasInstance := strings.Cut(flag, "=")
	if !hasInstance {
		instance, name = "", flag
	}
	server := v1.ServerReference{Kind: "PostgresServer", Name: v1.ObjectName(name)}
	var faults []string
	if namespace, name, isCluster := strings.Cut(name, "/"); isCluster {
		server = v1.ServerReference{Kind: "Postgres", Namespace: v1.NamespaceName(namespace), Name: v1.ObjectName(name)}
		faults = validation.IsDNS1123Label(namespace)
	}
	if len(faults)+len(validation.IsDNS1123Subdomain(string(server.Name))) > 0 {
		return errors.New("give the NAME of a PostgresServer, or NAMESPACE/NAME of a Postgres")
	}
	if m.Servers == nil {
		m.Servers = map[string]v1.ServerReference{}
	}
	m.Servers[strings.ToLower(instance)] = server
	return nil
}

func instanceOf(resource *unstructured.Unstructured) string {
	return strings.ToLower(resource.GetAnnotations()[instanceAnnotation])
}

// Chooses implements Predecessor. Other instances may still have an operator of their own.
func (m *Movetokube) Chooses(resource *unstructured.Unstructured) bool {
	_, known := m.Servers[instanceOf(resource)]
	return known || len(m.Servers) == 0 && instanceOf(resource) == ""
}

// Referent implements Referrer.
func (*Movetokube) Referent() schema.GroupVersionKind { return MovetokubeDatabaseKind }

// Refers implements Referrer. A user refers to its Postgres, and a Postgres to others of the same database,
// whatever their instance: two of those can have one server.
func (*Movetokube) Refers(resource, postgres *unstructured.Unstructured) bool {
	if resource.GroupVersionKind() == MovetokubeUserKind {
		return resource.GetNamespace() == postgres.GetNamespace() && databaseOf(resource) == postgres.GetName()
	}
	isItself := resource.GetName() == postgres.GetName() && cmp.Or(resource.GetNamespace(), "default") == cmp.Or(postgres.GetNamespace(), "default")
	return !isItself && databaseOf(resource) == databaseOf(postgres)
}

func databaseOf(resource *unstructured.Unstructured) string {
	name, _, _ := unstructured.NestedString(resource.Object, "spec", "database")
	return name
}

// movetokubeFacts are #Facts in rules/movetokube/input.cue.
type movetokubeFacts struct {
	Served         bool                `json:"served"`
	Deleting       bool                `json:"deleting"`
	Inherited      bool                `json:"inherited"`
	Adopt          bool                `json:"adopt"`
	Instance       string              `json:"instance"`
	Server         *v1.ServerReference `json:"server,omitempty"`
	KeepSecretName bool                `json:"keepSecretName"`
	URIArgs        string              `json:"uriArgs"`
	Database       *databaseFacts      `json:"database,omitempty"`
	Login          loginFacts          `json:"login"`
	Templates      map[string]string   `json:"templates,omitempty"`
	Untranslatable map[string]string   `json:"untranslatable,omitempty"`
}

type databaseFacts struct {
	Name       string     `json:"name"`
	MasterRole string     `json:"masterRole"`
	Instance   string     `json:"instance"`
	Roles      groupRoles `json:"roles"`
	SharedWith string     `json:"sharedWith"`
}

type loginFacts struct {
	Role     string `json:"role"`
	Group    string `json:"group"`
	Database string `json:"database"`
}

// Translate implements Predecessor.
func (m *Movetokube) Translate(ctx context.Context, compiled *rules.Rules, resource *unstructured.Unstructured, around Surroundings) (rules.Translation, error) {
	facts := movetokubeFacts{
		Served: around.Served, Deleting: resource.GetDeletionTimestamp() != nil, Instance: instanceOf(resource), Adopt: awaitsAdoption(resource),
	}
	facts.Inherited = facts.Adopt || resource.GetAnnotations()[originAnnotation] == originAdopted
	if server, known := m.Servers[facts.Instance]; known {
		facts.Server = &server
	}
	add := m.addUserFacts
	if resource.GroupVersionKind() == MovetokubeDatabaseKind {
		add = m.addDatabaseFacts
	}
	if err := add(ctx, &facts, resource, around); err != nil {
		return rules.Translation{}, err
	}
	return rules.Translate(compiled, m.Name(), resource, &facts)
}

// movetokube let several resources have one database, and dropped it with the last.
func (m *Movetokube) addDatabaseFacts(ctx context.Context, facts *movetokubeFacts, resource *unstructured.Unstructured, around Surroundings) (err error) {
	if facts.Database, err = describeDatabase(resource); err != nil || !facts.Inherited {
		return err
	}
	all, err := around.All(ctx, MovetokubeDatabaseKind)
	for _, other := range all {
		if m.Refers(resource, other) && existsOnServer(other) {
			facts.Database.SharedWith = max(facts.Database.SharedWith, other.GetNamespace()+"/"+other.GetName())
		}
	}
	return err
}

func (m *Movetokube) addUserFacts(ctx context.Context, facts *movetokubeFacts, resource *unstructured.Unstructured, around Surroundings) error {
	postgres, err := around.Find(ctx, MovetokubeDatabaseKind, databaseOf(resource))
	switch {
	case err != nil:
		return err
	case facts.Served && facts.Deleting: // The status says all that a drop needs.
	case postgres != nil:
		if facts.Database, err = describeDatabase(postgres); err != nil {
			return err
		}
	case facts.Served:
		return engine.Stalled(v1.ReasonDatabaseNotFound, "waiting for Postgres %s, which spec.database names", databaseOf(resource))
	}
	status, err := section[userStatus](resource, "status")
	if err != nil {
		return err
	}
	facts.Login = loginFacts{Role: status.PostgresRole, Group: status.PostgresGroup, Database: status.DatabaseName}
	facts.KeepSecretName, facts.URIArgs = m.KeepSecretName, m.URIArgs
	facts.Templates, facts.Untranslatable = map[string]string{}, map[string]string{}
	templates, _, err := unstructured.NestedStringMap(resource.Object, "spec", "secretTemplate")
	for key, source := range templates {
		if text, fault := translateTemplate(source, m.URIArgs); fault != nil {
			facts.Untranslatable[key] = fault.Error()
		} else {
			facts.Templates[key] = text
		}
	}
	return err
}

func describeDatabase(postgres *unstructured.Unstructured) (*databaseFacts, error) {
	status, err := section[databaseStatus](postgres, "status")
	master, _, _ := unstructured.NestedString(postgres.Object, "spec", "masterRole")
	return &databaseFacts{Name: databaseOf(postgres), MasterRole: master, Instance: instanceOf(postgres), Roles: status.Roles}, err
}

// section decodes a field at the top of a resource. One that is absent is empty.
func section[T any](resource *unstructured.Unstructured, field string) (decoded T, err error) {
	fields, _ := resource.Object[field].(map[string]any)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &decoded); err != nil {
		return decoded, fmt.Errorf("%w: the %s of %s %s: %w", rules.ErrRefused, field, resource.GetKind(), resource.GetName(), err)
	}
	return decoded, nil
}
