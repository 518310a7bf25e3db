package cluster

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
)

// A backup tool restores a resource without its status, so it looks new. Its volumes may be empty all the
// same. Pins that a deleted predecessor left look much alike, and there an empty database is what was asked for.

// pinsUIDAnnotation, on the ConfigMap of the pins, holds that object's own uid.
const pinsUIDAnnotation = "pgsteady.io/uid"

// pinsOfData are the stored pins if they say that there was a database, and otherwise nil.
func (o *Observed) pinsOfData() *corev1.ConfigMap {
	if kept := o.configMaps[o.Resource.Name+"-pins"]; kept != nil && kept.Data["initialized"] == "true" {
		return kept
	}
	return nil
}

// hasRestoredPins is true if the pins are a copy, which has another uid than the one that it names.
func (o *Observed) hasRestoredPins() bool {
	kept := o.pinsOfData()
	return kept != nil && kept.Annotations[pinsUIDAnnotation] != "" && kept.Annotations[pinsUIDAnnotation] != string(kept.UID)
}

// inheritsData is true if there was a database before this resource, and nobody has deleted its claims.
func (o *Observed) inheritsData() bool {
	for _, claim := range o.Claims {
		if o.pinsOfData() != nil && claim.DeletionTimestamp == nil && claim.CreationTimestamp.Before(&o.Resource.CreationTimestamp) {
			return true
		}
	}
	return o.hasRestoredPins()
}

// pinsUID is the uid to store in the pins. A copy keeps that of its original until the status knows of the data.
func (o *Observed) pinsUID() string {
	kept := cmp.Or(o.configMaps[o.Resource.Name+"-pins"], &corev1.ConfigMap{})
	if o.hasRestoredPins() && !o.Resource.Status.Initialized {
		return kept.Annotations[pinsUIDAnnotation]
	}
	return string(kept.UID)
}
