package source

import (
	"slices"
	"strings"
	"time"

	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/backups"
	"github.com/pgsteady/pgsteady/internal/pgbackrest"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// startOf reads when a full backup began. Its label has that in the time zone of the member that took it.
func startOf(label string) (time.Time, bool) {
	start, err := time.Parse("20060102-150405", strings.TrimSuffix(pgbackrest.FullOf(label), "F"))
	return start, err == nil
}

// lacks refuses a target that the cluster's status shows to be out of reach. Only the repository knows of gaps.
func (c Cluster) lacks(target protocol.Target) error {
	status := c.Resource.Status.Backup
	if status == nil || status.RecoverableFrom == nil {
		return nil
	}
	var mistakes kube.Mistakes
	first, isKnown := startOf(slices.Min(append([]string{status.Oldest}, status.Kept...)))
	if isKnown && !target.Time.IsZero() && target.Time.Before(first) && target.Time.Before(status.RecoverableFrom.Time) {
		mistakes.Add("spec.source.backup.target.time", "is before the first backup of %s; choose a time from %s on, or see: pgsteady backups %[1]s",
			c.Resource.Name, status.RecoverableFrom.UTC().Format(time.RFC3339))
	}
	if _, isLabel := startOf(target.Backup); isLabel && backups.HasExpired(target.Backup, status) {
		mistakes.Add("spec.source.backup.target.backup", "%s has no backup that old; see: pgsteady backups %[1]s", c.Resource.Name)
	}
	return mistakes.Err()
}
