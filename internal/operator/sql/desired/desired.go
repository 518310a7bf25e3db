// Package desired says what a PostgresDatabase or a PostgresRole asks of its server.
package desired

import (
	"cmp"
	"encoding/json"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
)

// Database describes the database of a resource.
func Database(resource *v1.PostgresDatabase, privileged bool) catalog.Database {
	spec := resource.Spec
	database := catalog.Database{
		Name: cmp.Or(string(spec.Name), resource.Name), Owner: string(spec.Owner), Writer: string(spec.Writer), Reader: string(spec.Reader),
		Schemas: convert[string](spec.Schemas), PublicConnect: spec.PublicConnect, WritersCreate: spec.WritersCreate,
		Adopt: spec.Adopt, KeepManualChanges: spec.KeepManualChanges, Privileged: privileged,
	}
	for _, extension := range spec.Extensions {
		database.Extensions = append(database.Extensions, catalog.Extension{Name: string(extension.Name), Schema: string(extension.Schema)})
	}
	return database
}

// Role describes the role of a resource, as yet without a password.
func Role(resource *v1.PostgresRole, privileged bool) catalog.Role {
	spec := resource.Spec
	role := catalog.Role{
		Name: cmp.Or(string(spec.Name), resource.Name), Login: spec.Login == nil || *spec.Login,
		Attributes: convert[catalog.Attribute](spec.Attributes), MemberOf: convert[string](spec.MemberOf),
		ConnectionLimit: spec.ConnectionLimit, Parameters: map[string]string{}, ActAsGroup: spec.ActAsGroup,
		Adopt: spec.Adopt, KeepManualChanges: spec.KeepManualChanges, Privileged: privileged,
	}
	for _, access := range spec.Access {
		role.Access = append(role.Access, catalog.Access{Database: string(access.Database), Level: catalog.Level(access.Level)})
	}
	for name, value := range spec.Parameters {
		role.Parameters[name] = setting(value)
	}
	return role
}

// Check refuses a database or a role that no server would take, and passes every other kind.
func Check(object *unstructured.Unstructured) error {
	switch object.GroupVersionKind() {
	case v1.DatabaseKind:
		var resource v1.PostgresDatabase
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &resource)
		return cmp.Or(err, Database(&resource, true).Validate(catalog.Reserved{}))
	case v1.RoleKind:
		var resource v1.PostgresRole
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &resource)
		return cmp.Or(err, Role(&resource, true).Validate(catalog.Reserved{}))
	}
	return nil
}

// Name is the name in SQL. It is read by itself, so that a resource that no longer decodes can be deleted.
func Name(resource *unstructured.Unstructured) string {
	return cmp.Or(kube.Field[string](resource, "spec", "name"), resource.GetName())
}

// DropsOnDeletion gives the deletion policy in effect. Only a role can be without one.
func DropsOnDeletion(resource *unstructured.Unstructured) bool {
	return Drops(resource, kube.Field[bool](resource, "status", "adopted"))
}

// Drops is DropsOnDeletion for a caller who knows more of an adoption than the status does.
func Drops(resource *unstructured.Unstructured, adopted bool) bool {
	if policy, given, _ := unstructured.NestedFieldNoCopy(resource.Object, "spec", "deletionPolicy"); given {
		return policy == string(v1.Delete)
	}
	return resource.GroupVersionKind() == v1.RoleKind && !kube.Field[bool](resource, "spec", "adopt") && !adopted
}

func setting(value apiextensionsv1.JSON) string {
	var text string
	if json.Unmarshal(value.Raw, &text) == nil {
		return text
	}
	return cmp.Or(map[string]string{"true": "on", "false": "off"}[string(value.Raw)], string(value.Raw))
}

func convert[To, From ~string](names []From) []To {
	var converted []To
	for _, name := range names {
		converted = append(converted, To(name))
	}
	return converted
}
