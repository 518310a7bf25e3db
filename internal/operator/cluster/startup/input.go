package startup

import (
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/volumes"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// MembersOf describes the first count members. The volumes from the ordinal counted on were retired by a scale-down.
func MembersOf(set members.Set, claims volumes.Claims, count, counted int) (all []Member) {
	for ordinal := range count {
		member := Member{
			Name: set.Name(ordinal), ClaimUID: claims.UID(ordinal), Blank: volumes.IsBlank(claims[ordinal]),
			Retired: ordinal >= counted, Leading: set.IsLeading(ordinal),
		}
		if pod := set.Pods[ordinal]; pod != nil && !set.IsOfOldVersion(pod) {
			member.Report = protocol.VolumeReportIn(pod.Annotations)
			member.Retired = member.Retired || member.isOutdated()
		}
		all = append(all, member)
	}
	return all
}
