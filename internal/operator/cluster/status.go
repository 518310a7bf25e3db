package cluster

import (
	"cmp"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Status is the part of the status that describes the members. The version joins it in the pass that
// pins it.
func (o *Observed) Status() *v1.PostgresStatus {
	gate := o.decideStart().Gate.State
	status := &v1.PostgresStatus{
		Instances:      int32(len(o.Pods)),
		Selector:       Label + "=" + o.Resource.Name + ",pgsteady.io/component=postgres",
		Rollout:        o.Resource.Status.Rollout,
		ReadyInstances: new(int32(0)),
		Version:        cmp.Or(int32(o.Pinned), o.Resource.Status.Version),
		Backup:         o.backupStatus(),
		Standby:        o.standbyStatus(),
		Installation:   o.pins().Installation,
		StorageSize:    o.storageSize(),
		Initialized:    o.Resource.Status.Initialized || o.hasRestoredPins() || gate == protocol.StartAll || gate == protocol.StartLead,
	}
	status.Certificates, _ = o.certificates()
	for _, pod := range o.Pods {
		if isReady(pod) {
			*status.ReadyInstances++
		}
	}
	if primary := o.Primary(); primary != nil {
		status.Primary = primary.Name
	}
	return status
}
