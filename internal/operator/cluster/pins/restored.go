package pins

import (
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/volumes"
)

// A backup tool such as Velero restores a resource without its status, so it looks new, and its volumes may
// be empty. That is a loss of data. Pins that a deleted resource of the same name left look much alike,
// but there an empty database is what was asked for.

// UIDAnnotation, on the ConfigMap of the pins, holds that object's own uid.
const UIDAnnotation = "pgsteady.io/uid"

func hadData(stored *corev1.ConfigMap) bool { return stored.Data["initialized"] == "true" }

// IsRestored is true if the pins of a database are a copy, which has another uid than the one that it names.
func IsRestored(stored *corev1.ConfigMap) bool {
	return hadData(stored) && stored.Annotations[UIDAnnotation] != "" && stored.Annotations[UIDAnnotation] != string(stored.UID)
}

// InheritsData is true if there was a database before this resource, and nobody has deleted its claims.
func InheritsData(resource *v1.Postgres, stored *corev1.ConfigMap, claims volumes.Claims) bool {
	for _, claim := range claims {
		if hadData(stored) && claim.DeletionTimestamp == nil && claim.CreationTimestamp.Before(&resource.CreationTimestamp) {
			return true
		}
	}
	return IsRestored(stored)
}

// UID is the uid to store. A copy keeps that of its original until the status knows of the data.
func UID(resource *v1.Postgres, stored *corev1.ConfigMap) string {
	if IsRestored(stored) && !resource.Status.Initialized {
		return stored.Annotations[UIDAnnotation]
	}
	return string(stored.UID)
}
