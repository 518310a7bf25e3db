package migrate

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
)

// groupAnnotation is set in rules/movetokube/user.cue.
const groupAnnotation = "pgsteady.io/group"

// movetokube's own CRDs require the fields that are not omitted here, and prune any others.
type (
	databaseStatus struct {
		Succeeded  bool         `json:"succeeded"`
		Roles      groupRoles   `json:"roles"`
		Schemas    []v1.SQLName `json:"schemas,omitempty"`
		Extensions []v1.SQLName `json:"extensions,omitempty"`
	}
	groupRoles struct {
		Owner  string `json:"owner"`
		Writer string `json:"writer"`
		Reader string `json:"reader"`
	}
	userStatus struct {
		Succeeded     bool   `json:"succeeded"`
		PostgresRole  string `json:"postgresRole"`
		PostgresLogin string `json:"postgresLogin"`
		PostgresGroup string `json:"postgresGroup"`
		DatabaseName  string `json:"databaseName"`
		EnableIamAuth bool   `json:"enableIamAuth,omitempty"`
	}
)

// Report leaves movetokube's status alone until all is adopted, since nothing else has the names.
// It names nothing before originAnnotation is set, as that would look like something to adopt.
func (*Movetokube) Report(pass *engine.Pass, children []*unstructured.Unstructured, verdict engine.Verdict) error {
	if awaitsAdoption(pass.Resource) {
		return nil
	}
	var child *unstructured.Unstructured
	if len(children) > 0 && isHandedOver(pass.Resource) {
		child = children[0]
	}
	ready := child != nil && verdict.Condition == v1.ConditionReady
	before, _, _ := unstructured.NestedBool(pass.Resource.Object, "status", "succeeded")
	succeeded := ready || before && verdict.Reason == v1.ReasonUpdating
	if pass.Resource.GroupVersionKind() == MovetokubeUserKind {
		return reportUser(pass, child, ready, succeeded)
	}
	return reportDatabase(pass, child, ready, succeeded)
}

func reportDatabase(pass *engine.Pass, child *unstructured.Unstructured, ready, succeeded bool) error {
	status, err := section[databaseStatus](pass.Resource, "status")
	status.Succeeded = succeeded
	if err != nil || child == nil {
		return cmp.Or(err, engine.SetStatus(pass, &status))
	}
	spec, err := section[v1.PostgresDatabaseSpec](child, "spec")
	status.Roles = groupRoles{Owner: string(spec.Owner), Writer: string(spec.Writer), Reader: string(spec.Reader)}
	if ready {
		status.Schemas, status.Extensions = spec.Schemas, nil
		for _, extension := range spec.Extensions {
			status.Extensions = append(status.Extensions, extension.Name)
		}
	}
	return cmp.Or(err, engine.SetStatus(pass, &status))
}

func reportUser(pass *engine.Pass, child *unstructured.Unstructured, ready, succeeded bool) error {
	status, err := section[userStatus](pass.Resource, "status")
	status.Succeeded = succeeded
	if err != nil || child == nil {
		return cmp.Or(err, engine.SetStatus(pass, &status))
	}
	spec, err := section[v1.PostgresRoleSpec](child, "spec")
	// On Azure's single servers, a login has the server's name after its role's.
	if status.PostgresRole = string(spec.Name); !strings.HasPrefix(status.PostgresLogin, status.PostgresRole) {
		status.PostgresLogin = status.PostgresRole
	}
	if ready && len(spec.Access) > 0 {
		status.PostgresGroup, status.DatabaseName = child.GetAnnotations()[groupAnnotation], string(spec.Access[0].Database)
		status.EnableIamAuth = slices.Contains(spec.MemberOf, "rds_iam")
	}
	return cmp.Or(err, engine.SetStatus(pass, &status))
}
