// Package v1 holds the resources of pgsteady.io/v1. These types are the one source of the CRDs,
// their defaults and their validation.
//
// +kubebuilder:object:generate=true
// +groupName=pgsteady.io
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

//go:generate go tool controller-gen object crd:generateEmbeddedObjectMeta=true paths=. output:crd:dir=../../deploy/crds
//go:generate go run ../../deploy/crdgen ../../deploy/crds
//go:generate go run ../../docs/refgen ../../docs/reference.md

// GroupVersion is the API group and version of every kind in this package.
var GroupVersion = schema.GroupVersion{Group: "pgsteady.io", Version: "v1"}

// AddToScheme registers every kind in this package.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Postgres{}, &PostgresList{}, &PostgresServer{}, &PostgresServerList{},
		&PostgresDatabase{}, &PostgresDatabaseList{}, &PostgresRole{}, &PostgresRoleList{}, &PostgresBackup{}, &PostgresBackupList{},
		&PostgresUpdate{}, &PostgresUpdateList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

// The kinds of this group.
var (
	PostgresKind = GroupVersion.WithKind("Postgres")
	BackupKind   = GroupVersion.WithKind("PostgresBackup")
	ServerKind   = GroupVersion.WithKind("PostgresServer")
	DatabaseKind = GroupVersion.WithKind("PostgresDatabase")
	RoleKind     = GroupVersion.WithKind("PostgresRole")
	UpdateKind   = GroupVersion.WithKind("PostgresUpdate")
)

// Kinds are all of the above, each before those that depend on it.
var Kinds = []schema.GroupVersionKind{ServerKind, PostgresKind, DatabaseKind, RoleKind, BackupKind, UpdateKind}
