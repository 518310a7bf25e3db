package cluster

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Durability is the condition Durable. It does not apply to a cluster that takes no writes by design.
func (o *Observed) Durability() Finding {
	if o.isStopped() || o.pins().Standby != "" || !o.Status().Initialized {
		return Finding{}
	}
	spec, sync := o.Resource.Spec, o.sync()
	switch parameter, unfenced := o.unsafeParameter(), o.unfencedMembers(); {
	case parameter != "":
		return Finding{false, "UnsafeParameter", "with " + parameter + " in spec.parameters, a commit is acknowledged before it is safe"}
	case spec.Instances == 1:
		return Finding{false, "SingleMember", "the one member has the only copy; raise spec.instances for another"}
	case !spec.Replication.IsSynchronous():
		return Finding{false, "Asynchronous", "spec.replication.synchronous is 0, so a failover can lose the last commits"}
	case spec.Replication.Strict && len(sync.Voters) < spec.Replication.Replicas():
		return Finding{true, "CommitsWait", fmt.Sprintf("%d of the %d replicas that spec.replication asks for confirm commits, so those wait",
			len(sync.Voters), spec.Replication.Replicas())}
	case len(sync.Voters) == 0:
		return Finding{false, "OneCopy", "no replica confirms commits, so there is one copy of new ones, and no replica takes over by itself"}
	case len(unfenced) > 0:
		return Finding{false, "Unfenced", "no watchdog stops " + strings.Join(unfenced, ", ") + " if Patroni hangs; " +
			"restart the members with the current agent, on an image with Patroni 4"}
	}
	return Finding{true, "Synchronous", fmt.Sprintf("a commit waits for %d of %s", len(sync.Voters)-sync.Quorum, strings.Join(sync.Voters, ", "))}
}

func (o *Observed) sync() patroni.Sync {
	if state := o.patroniState("sync"); state != nil {
		return patroni.SyncOf(state)
	}
	return patroni.Sync{}
}

// spellingsOfOff include every prefix that PostgreSQL finds unambiguous.
var spellingsOfOff = []string{"0", "of", "off", "n", "no", "f", "fa", "fal", "fals", "false"}

func (o *Observed) unsafeParameter() string {
	var unsafe []string
	for name, value := range o.liveParameters() {
		name, value = strings.ToLower(name), strings.ToLower(value)
		isOff := slices.Contains(spellingsOfOff, value)
		if name == "synchronous_commit" && (isOff || value == "local") || name == "fsync" && isOff {
			unsafe = append(unsafe, name+": "+value)
		}
	}
	slices.Sort(unsafe)
	return strings.Join(unsafe, " and ")
}

func (o *Observed) unfencedMembers() (names []string) {
	for _, pod := range o.pods() {
		if news := protocol.StatusIn(pod.Annotations); news.Unfenced || news.Version > 0 && news.Version < protocol.FencingVersion {
			names = append(names, pod.Name)
		}
	}
	return names
}
