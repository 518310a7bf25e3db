package members

import (
	"fmt"
	"slices"
	"strings"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Durability is the condition Durable, for a cluster that takes writes with these parameters.
func (s Set) Durability(spec *v1.PostgresSpec, parameters map[string]string) engine.Finding {
	sync := s.Sync
	switch parameter, unfenced := unsafeParameter(parameters), s.unfenced(); {
	case parameter != "":
		return engine.Finding{Reason: v1.ReasonUnsafeParameter, Message: "with " + parameter + " in spec.parameters, a commit is acknowledged before it is safe"}
	case spec.Instances == 1:
		return engine.Finding{Reason: v1.ReasonSingleMember, Message: "the one member has the only copy; raise spec.instances for another"}
	case !spec.Replication.IsSynchronous():
		return engine.Finding{Reason: v1.ReasonAsynchronous, Message: "spec.replication.synchronous is 0, so a failover can lose the last commits"}
	case spec.Replication.Strict && len(sync.Voters) < spec.Replication.Replicas():
		return engine.Finding{IsTrue: true, Reason: v1.ReasonCommitsWait, Message: fmt.Sprintf("%d of the %d replicas that spec.replication asks for confirm commits, so those wait",
			len(sync.Voters), spec.Replication.Replicas())}
	case len(sync.Voters) == 0:
		return engine.Finding{Reason: v1.ReasonOneCopy, Message: "no replica confirms commits, so there is one copy of new ones, and no replica takes over by itself"}
	case len(unfenced) > 0:
		return engine.Finding{Reason: v1.ReasonUnfenced, Message: "no watchdog stops " + strings.Join(unfenced, ", ") + " if Patroni hangs; " +
			"restart the members with the current agent, on an image with Patroni 4"}
	}
	return engine.Finding{IsTrue: true, Reason: v1.ReasonSynchronous, Message: fmt.Sprintf("a commit waits for %d of %s", len(sync.Voters)-sync.Quorum, strings.Join(sync.Voters, ", "))}
}

// spellingsOfOff include every prefix that PostgreSQL finds unambiguous.
var spellingsOfOff = []string{"0", "of", "off", "n", "no", "f", "fa", "fal", "fals", "false"}

func unsafeParameter(parameters map[string]string) string {
	var unsafe []string
	for name, value := range parameters {
		name, value = strings.ToLower(name), strings.ToLower(value)
		isOff := slices.Contains(spellingsOfOff, value)
		if name == "synchronous_commit" && (isOff || value == "local") || name == "fsync" && isOff {
			unsafe = append(unsafe, name+": "+value)
		}
	}
	slices.Sort(unsafe)
	return strings.Join(unsafe, " and ")
}

func (s Set) unfenced() (names []string) {
	for _, pod := range s.Sorted() {
		if status := protocol.StatusIn(pod.Annotations); status.Unfenced || status.Version > 0 && status.Version < protocol.FencingVersion {
			names = append(names, pod.Name)
		}
	}
	return names
}
