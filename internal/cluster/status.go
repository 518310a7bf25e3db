package cluster

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/start"
)

// Status is the part of the status that describes the members. The version joins it in the pass that
// pins it.
func (o *Observed) Status() *v1.PostgresStatus {
	gate := o.decideStart().Gate.State
	status := &v1.PostgresStatus{
		ReadyInstances: new(int32(0)),
		Version:        o.Resource.Status.Version,
		StorageSize:    o.storageSize(),
		Initialized:    o.Resource.Status.Initialized || gate == start.Open || gate == start.Lead,
	}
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

// Verdict says how the cluster stands, given that its objects are in place.
func (o *Observed) Verdict() engine.Verdict {
	spec := o.Resource.Spec
	if inEffect := o.pins().Version; inEffect != spec.Version.IntValue() {
		return engine.Stalled("VersionMismatch", "the cluster has PostgreSQL %d and cannot change to %s; set spec.version to %d",
			inEffect, spec.Version.String(), inEffect)
	}
	if decision := o.decideStart(); decision.Gate.State != start.Open {
		return o.startVerdict(decision)
	}
	var troubles []string
	for ordinal := range o.replicas() {
		if !isReady(o.Pods[ordinal]) {
			troubles = append(troubles, o.describe(ordinal))
		}
	}
	primary := o.Primary()
	switch {
	case primary == nil:
		return engine.Reconciling("NoPrimary", "%s", strings.Join(append([]string{"no member is the primary"}, troubles...), "; "))
	case len(troubles) > 0:
		return engine.Reconciling("MembersNotReady", "%s", strings.Join(troubles, "; "))
	case o.replicas() > int(spec.Instances):
		return engine.Stalled("ScaleDownHeld", "%[1]s is the primary, so it stays; move that role with: "+
			"kubectl exec -n %[2]s %[1]s -c postgres -- patronictl switchover --force --candidate %[3]s",
			primary.Name, primary.Namespace, o.memberName(0))
	case len(o.Pods) > int(spec.Instances):
		return engine.Reconciling("ScalingDown", "surplus members are stopping")
	}
	return engine.Ready("Ready", "all members are ready, and %s is the primary", primary.Name)
}

func (o *Observed) startVerdict(decision start.Decision) engine.Verdict {
	if decision.Obstacle == "" {
		what := map[start.State]string{start.Initialize: "creates the database", start.Lead: "has the most advanced volume, and leads"}
		ordinal, _ := ordinalOf(decision.Gate.Member, o.Resource.Name+"-")
		verdict := engine.Reconciling("Starting", "%s %s; it %s", decision.Gate.Member, what[decision.Gate.State], trouble(o.Pods[ordinal]))
		if pod := o.Pods[ordinal]; pod != nil {
			if report := start.ReportIn(pod.Annotations); report != nil && report.Problem != "" {
				return engine.Stalled("InitializationFailed", "%s cannot create the database: %s", pod.Name, report.Problem)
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
	accept := fmt.Sprintf("kubectl annotate --overwrite -n %s postgres.pgsteady.io %s %s=%s",
		o.Resource.Namespace, o.Resource.Name, AcceptLossAnnotation, decision.Token)
	switch {
	case decision.Obstacle == start.VolumesDiffer:
		return engine.Stalled(reason, "the volumes hold different databases (%s); delete the claims and pods of those that do not belong",
			systemIDs(decision.Members))
	case decision.Obstacle == start.DataLost && len(retired) > 0:
		return engine.Stalled(reason, "only volumes that a scale-down retired may hold data (%s); to go on from them, raise spec.instances "+
			"to include them; then, or to start empty, run: %s", strings.Join(retired, ", "), accept)
	case decision.Obstacle == start.DataLost:
		return engine.Stalled(reason, "no volume holds the database; restore the volumes, or start empty with: %s", accept)
	case decision.Obstacle == start.VolumeUnreadable:
		return engine.Stalled(reason, "%s; repair that, or go on without what it holds with: %s", strings.Join(troubles, "; "), accept)
	case decision.Token == "" || len(decision.Members) == o.replicas():
		return engine.Reconciling(reason, "%s", strings.Join(troubles, "; "))
	}
	return engine.Reconciling(reason, "no member leads until every volume is read: %s. If one is lost for good, go on without it with: %s",
		strings.Join(troubles, "; "), accept)
}

func systemIDs(members []start.Member) string {
	var each []string
	for _, member := range members {
		each = append(each, member.Name+": "+member.Report.SystemID)
	}
	return strings.Join(each, ", ")
}

// RestartPending says which members need a restart and why, or returns "" twice.
func (o *Observed) RestartPending() (reason, message string) {
	var outdated, waiting, parameters []string
	for _, ordinal := range slices.Sorted(maps.Keys(o.Pods)) {
		pod := o.Pods[ordinal]
		if o.isOutdated(pod) {
			outdated = append(outdated, pod.Name)
		}
		if pending := patroni.StatusOf(pod).PendingParameters(); len(pending) > 0 {
			waiting, parameters = append(waiting, pod.Name), append(parameters, pending...)
		}
	}
	parameters = slices.Compact(slices.Sorted(slices.Values(parameters)))
	const remedy = "delete these pods one at a time, the primary last"
	switch {
	case len(outdated) > 0:
		return "PodOutdated", fmt.Sprintf("the pod template has changed for %s; %s", strings.Join(outdated, ", "), remedy)
	case len(waiting) > 0:
		return "ParameterChanged", fmt.Sprintf("%s changed for %s; %s", strings.Join(parameters, ", "), strings.Join(waiting, ", "), remedy)
	}
	return "", ""
}
