package startup

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/volumes"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// AcceptLossAnnotation on a resource holds the token with which a person accepts a loss of data.
const AcceptLossAnnotation = "pgsteady.io/accept-loss"

// Starting reports on the member that may start first. creation says how it would make a new database.
func Starting(allowed protocol.Startup, set members.Set, creation string) engine.Verdict {
	pod := set.Pods[set.Ordinal(allowed.Member)]
	if pod != nil {
		if report := protocol.VolumeReportIn(pod.Annotations); report != nil && report.Problem != "" {
			return engine.Stalled(cmp.Or(report.Reason, v1.ReasonInitializationFailed), "%s cannot create the database: %s", pod.Name, report.Problem)
		}
	}
	if set.IsFenced(allowed.Member) {
		return engine.Stalled(v1.ReasonFenced, "%s has to start first, and is fenced; end that with: %s", allowed.Member, set.LiftCommand(allowed.Member))
	}
	cause := set.Cause(allowed.Member)
	what := map[protocol.StartupState]string{protocol.StartInitialize: creation, protocol.StartLead: "has the most advanced volume, and leads"}
	return engine.Reconciling(cmp.Or(cause.Reason, v1.ReasonStarting), "%s %s; it %s", allowed.Member, what[allowed.State], cause.Text)
}

// Blocked explains the obstacle of a decision, and the ways past it.
func Blocked(decision Decision, resource *v1.Postgres, set members.Set) engine.Verdict {
	var names, troubles, retired []string
	for _, member := range decision.Members {
		names, troubles = append(names, member.Name), append(troubles, member.Name+" "+set.Cause(member.Name).Text)
		if member.Retired && !member.Blank {
			retired = append(retired, volumes.Prefix+member.Name)
		}
	}
	reason := decision.Obstacle
	accept := AcceptCommand(resource, decision.Token)
	switch {
	case decision.Obstacle == v1.ReasonVolumesDiffer:
		return engine.Stalled(reason, "the volumes hold different databases (%s); delete the claims and pods of those that do not belong",
			systemIDs(decision.Members))
	case decision.Obstacle == v1.ReasonDataLost && slices.ContainsFunc(decision.Members, func(m Member) bool { return m.ClaimUID == "" }):
		// The token is for certain claims, so one shown now would not last.
		return engine.Reconciling(cmp.Or(set.Failure(names...), v1.ReasonWaitingForVolumes), "no volume holds the database, and not every claim is there yet: %s",
			strings.Join(troubles, "; "))
	case decision.Obstacle == v1.ReasonDataLost && slices.ContainsFunc(decision.Members, Member.isOutdated):
		return engine.Stalled(reason, "the upgraded volume is lost, and %s hold only the old version; copy that out or restore a backup, "+
			"or start empty with: %s", strings.Join(retired, ", "), accept)
	case decision.Obstacle == v1.ReasonDataLost && len(retired) > 0:
		return engine.Stalled(reason, "only volumes that a scale-down retired may hold data (%s); to go on from them, raise spec.instances "+
			"to include them; then, or to start empty, run: %s", strings.Join(retired, ", "), accept)
	case decision.Obstacle == v1.ReasonDataLost && resource.Spec.Backup != nil && resource.Spec.Backup.RestoreIfPresent:
		return engine.Stalled(reason, "no volume holds the database; restore the volumes, or go on from what the repository has with: %s", accept)
	case decision.Obstacle == v1.ReasonDataLost:
		return engine.Stalled(reason, "no volume holds the database; restore the volumes, or start empty with: %s", accept)
	case decision.Obstacle == v1.ReasonVolumeUnreadable:
		return engine.Stalled(reason, "%s; repair that, or go on without what it holds with: %s", strings.Join(troubles, "; "), accept)
	}
	reason = cmp.Or(set.Failure(names...), reason)
	if decision.Token == "" || len(decision.Members) == len(set.Ordinals) {
		return engine.Reconciling(reason, "%s", strings.Join(troubles, "; "))
	}
	return engine.Reconciling(reason, "no member leads until every volume is read: %s. If one is lost for good, go on without it with: %s",
		strings.Join(troubles, "; "), accept)
}

// AcceptCommand is what a person runs to accept the loss that a token stands for.
func AcceptCommand(resource *v1.Postgres, token string) string {
	return fmt.Sprintf("kubectl annotate --overwrite -n %s postgres.pgsteady.io %s %s=%s", resource.Namespace, resource.Name, AcceptLossAnnotation, token)
}

func systemIDs(all []Member) string {
	var each []string
	for _, member := range all {
		each = append(each, member.Name+": "+member.Report.SystemID)
	}
	return strings.Join(each, ", ")
}
