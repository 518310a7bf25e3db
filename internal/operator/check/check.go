// Package check finds the mistakes that a resource's schema lets pass, and that need no cluster to be found.
// The operator, plan and render all call it.
package check

import (
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/backups"
)

// Spec finds what the operator refuses before it applies anything. That holds with any image.
func Spec(spec *v1.PostgresSpec) kube.Mistakes {
	return specOn(spec, Server{Major: majorOf(spec)})
}

func specOn(spec *v1.PostgresSpec, server Server) kube.Mistakes {
	return slices.Concat(resources(spec), storage(&spec.Storage), replication(spec), server.parameters(spec), server.listedExtensions(spec), hba(spec.HBA))
}

// Resource finds that, and what the operator would stall on later. server is where a database or a role is to be,
// or what a cluster is to be.
func Resource(object *unstructured.Unstructured, server Server) kube.Mistakes {
	switch object.GroupVersionKind() {
	case v1.PostgresKind:
		return decoded(object, server.cluster)
	case v1.UpdateKind:
		return decoded(object, Update)
	case v1.DatabaseKind:
		return decoded(object, func(resource *v1.PostgresDatabase) kube.Mistakes { return server.database("spec", resource) })
	case v1.RoleKind:
		return decoded(object, func(resource *v1.PostgresRole) kube.Mistakes { return server.role("spec", resource) })
	}
	return nil
}

// decoded finds nothing in a resource that does not fit its schema, as that names the mistake better.
func decoded[Resource any](object *unstructured.Unstructured, find func(*Resource) kube.Mistakes) kube.Mistakes {
	if resource, _ := kube.Decode[Resource](object); resource != nil {
		return find(resource).Sorted()
	}
	return nil
}

func (s Server) cluster(resource *v1.Postgres) kube.Mistakes {
	spec := &resource.Spec
	mistakes := slices.Concat(specOn(spec, s), backups.Mistakes(spec.Backup), s.initdb(spec.InitDB), extensionsTogether(resource))
	for _, entry := range spec.Databases {
		mistakes = append(mistakes, s.database("spec.databases["+string(entry.Name)+"]",
			&v1.PostgresDatabase{Spec: v1.PostgresDatabaseSpec{Name: entry.Name, DatabaseSettings: entry.DatabaseSettings}})...)
	}
	for _, entry := range spec.Roles {
		mistakes = append(mistakes, s.role("spec.roles["+string(entry.Name)+"]",
			&v1.PostgresRole{Spec: v1.PostgresRoleSpec{Name: entry.Name, RoleSettings: entry.RoleSettings}})...)
	}
	return mistakes
}

// majorOf is zero for a version that is none.
func majorOf(spec *v1.PostgresSpec) int {
	major, _ := strconv.Atoi(spec.Version.String())
	return major
}

// replication lets 1 pass with one member, where it is the default.
func replication(spec *v1.PostgresSpec) (mistakes kube.Mistakes) {
	if wanted := spec.Replication.Replicas(); wanted > max(1, int(spec.Instances)-1) {
		mistakes.Add("spec.replication.synchronous", "is %d, which takes %d members; raise spec.instances, or lower this", wanted, wanted+1)
	}
	return mistakes
}
