package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/startup"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

func (o *Observed) startVerdict(decision startup.Decision) engine.Verdict {
	if decision.Obstacle == "" {
		if verdict, applies := o.retryingTrial(); applies && o.trial().retrying == decision.Gate.Member {
			return verdict
		}
		what := map[protocol.StartupState]string{protocol.StartInitialize: o.creation(), protocol.StartLead: "has the most advanced volume, and leads"}
		ordinal, _ := ordinalOf(decision.Gate.Member, o.Resource.Name+"-")
		verdict := engine.Reconciling("Starting", "%s %s; it %s", decision.Gate.Member, what[decision.Gate.State], trouble(o.Pods[ordinal]))
		if pod := o.Pods[ordinal]; pod != nil {
			if report := protocol.VolumeReportIn(pod.Annotations); report != nil && report.Problem != "" {
				return engine.Stalled(cmp.Or(report.Reason, "InitializationFailed"), "%s cannot create the database: %s", pod.Name, report.Problem)
			}
		}
		return verdict
	}
	var troubles, retired []string
	for _, member := range decision.Members {
		ordinal, _ := ordinalOf(member.Name, o.Resource.Name+"-")
		troubles = append(troubles, o.describe(ordinal))
		if member.Retired && !member.Blank {
			retired = append(retired, claimPrefix+member.Name)
		}
	}
	reason := string(decision.Obstacle)
	accept := o.acceptCommand(decision.Token)
	switch {
	case decision.Obstacle == startup.VolumesDiffer:
		return engine.Stalled(reason, "the volumes hold different databases (%s); delete the claims and pods of those that do not belong",
			systemIDs(decision.Members))
	case decision.Obstacle == startup.DataLost && slices.ContainsFunc(decision.Members, func(m startup.Member) bool { return m.ClaimUID == "" }):
		// The token is for certain claims, so one shown now would not last.
		return engine.Reconciling(string(startup.WaitingForVolumes), "no volume holds the database, and not every claim is there yet")
	case decision.Obstacle == startup.DataLost && slices.ContainsFunc(decision.Members, isOutdated):
		return engine.Stalled(reason, "the upgraded volume is lost, and %s hold only the old version; copy that out or restore a backup, "+
			"or start empty with: %s", strings.Join(retired, ", "), accept)
	case decision.Obstacle == startup.DataLost && len(retired) > 0:
		return engine.Stalled(reason, "only volumes that a scale-down retired may hold data (%s); to go on from them, raise spec.instances "+
			"to include them; then, or to start empty, run: %s", strings.Join(retired, ", "), accept)
	case decision.Obstacle == startup.DataLost && o.Resource.Spec.Backup != nil && o.Resource.Spec.Backup.RestoreIfPresent:
		return engine.Stalled(reason, "no volume holds the database; restore the volumes, or go on from what the repository has with: %s", accept)
	case decision.Obstacle == startup.DataLost:
		return engine.Stalled(reason, "no volume holds the database; restore the volumes, or start empty with: %s", accept)
	case decision.Obstacle == startup.VolumeUnreadable:
		return engine.Stalled(reason, "%s; repair that, or go on without what it holds with: %s", strings.Join(troubles, "; "), accept)
	case decision.Token == "" || len(decision.Members) == o.replicas():
		return engine.Reconciling(reason, "%s", strings.Join(troubles, "; "))
	}
	return engine.Reconciling(reason, "no member leads until every volume is read: %s. If one is lost for good, go on without it with: %s",
		strings.Join(troubles, "; "), accept)
}

func (o *Observed) acceptCommand(token string) string {
	return fmt.Sprintf("kubectl annotate --overwrite -n %s postgres.pgsteady.io %s %s=%s", o.Resource.Namespace, o.Resource.Name, AcceptLossAnnotation, token)
}

func isOutdated(member startup.Member) bool {
	return member.Report != nil && member.Report.Content == protocol.VolumeOutdated
}

func systemIDs(members []startup.Member) string {
	var each []string
	for _, member := range members {
		each = append(each, member.Name+": "+member.Report.SystemID)
	}
	return strings.Join(each, ", ")
}
