package cluster

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/backups"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/credentials"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/jobs"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/pgconfig"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/pins"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/planner"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/restore"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/rollout"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/source"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/startup"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/update"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/upgrade"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/volumes"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// State is what follows from one observation of a cluster, by concern.
type State struct {
	Resource *v1.Postgres
	Members  members.Set
	Volumes  volumes.Volumes
	// Layout is the pinned one, or else what the claims and the spec suggest.
	Layout volumes.Layout
	// Pins are the stored ones.
	Pins pins.Pins
	// Stopped is true from a hibernation until its last pod has gone.
	Stopped bool
	// Allowed is who may start, as the members were last told. Startup is who may from now on.
	Allowed  protocol.Startup
	Startup  startup.Decision
	Settings pgconfig.Settings
	Rollout  rollout.Rollout
	Secrets  credentials.Secrets
	Backups  backups.Backups
	Standby  source.Standby
	// Extensions are those that the objects were last applied with.
	Extensions []v1.ExtensionStatus

	observed *Observed
	// nextTemplate is the StatefulSet as this pass has rendered it for the members that an online upgrade brings.
	nextTemplate *appsv1.StatefulSet
}

// StateOf derives the state. Each part depends only on those before it.
func StateOf(o *Observed) State {
	s := State{observed: o, Resource: o.Resource, Allowed: allowedIn(o), Extensions: o.Resource.Status.Extensions}
	s.Pins = withCutover(pins.Read(o.Resource, s.storedPins(), o.StatefulSet, o.Claims), o.configMaps)
	lock := s.patroniState("leader")
	s.Members = members.Set{
		Namespace: o.Resource.Namespace, Cluster: o.Resource.Name,
		Now: o.Now, StatefulSet: o.StatefulSet, Pods: o.Pods, Cordoned: o.Cordoned, OldVersion: s.Pins.UpgradedFrom,
		Leader: patroni.LockHolder(lock), LeaderSince: patroni.LockTaken(lock), Sync: patroni.SyncOf(s.patroniState("sync")),
	}
	s.Members.Fenced = s.standingFences()
	s.Members.Wanted = members.Range{First: s.Pins.First(), Count: int(o.Resource.Spec.Instances)}
	if state := s.Pins.Online; state.IsUnderWay() {
		s.Members.Wanted.Count = state.Old.Members.Count // More would take the successors' ordinals.
	}
	if move := s.Pins.Move; move != nil {
		s.Members.Wanted.First, s.Members.Ordinals = move.To.First, move.Members
	} else {
		s.Members.Ordinals = members.Range{First: s.Pins.First(), Count: s.memberCount()}.Ordinals()
	}
	s.Stopped = s.isStopped()
	s.Members.Fenced = s.withNewFences()
	s.Volumes = volumes.Volumes{Spec: &o.Resource.Spec.Storage, Data: o.Claims, WAL: o.WALClaims, Classes: o.Classes, Members: s.Members, Initialized: s.Pins.Initialized}
	s.Layout = s.layout()
	proposed := s.configMap(protocol.ConfigMapName(o.Resource.Name)).Data[protocol.SettingsKey]
	s.Settings = pgconfig.Of(proposed, s.patroniState("config"), s.Members, s.Allowed.State == protocol.StartAll)
	s.Rollout = rollout.Rollout{
		Spec: o.Resource.Spec.Rollout, Status: o.Resource.Status.Rollout, Members: s.Members,
		EquivalentRevision: pins.RevisionWithoutDigest(o.StatefulSet),
	}
	s.Rollout = update.Governed(s.Rollout, o.Resource, s.Pins.Update, o.Assignment)
	s.Secrets = credentials.Secrets{Resource: o.Resource, Now: o.Now, Own: o.secrets, User: o.UserSecrets, InUse: s.Members.Any(members.IsReady)}
	s.Secrets.Inherited = o.UserSecrets.Value(v1.ObjectName(o.Incumbent.SuperuserSecret), "password")
	s.Secrets.Confirmed = s.Members.ConfirmedLogins()
	s.Backups = backups.Of(o.Resource, s.Secrets, lastConfig[protocol.BackupConfig](s.Secrets, protocol.BackupsFile), s.Members.Primary())
	s.Standby = source.Standby{
		Source: source.Source{Resource: o.Resource, Secrets: o.UserSecrets, Cluster: o.Source, Incumbent: s.asStandby()},
		Phase:  s.Pins.Standby, Leader: s.Members.Primary(), LastLogin: lastConfig[protocol.StandbySource](s.Secrets, protocol.StandbyFile),
	}
	s.Startup = startup.Decision{Allowed: protocol.Startup{State: protocol.StartNone}}
	if !s.Stopped && !s.Pins.StopsMembers() && (s.Resource.Status.Initialized || s.ignoredSource().Reason == "") {
		s.Startup = s.checkStartup(s.Allowed)
	}
	return s
}

// configMap is empty if there is none.
func (s State) configMap(name string) *corev1.ConfigMap {
	return cmp.Or(s.observed.configMaps[name], &corev1.ConfigMap{})
}

func (s State) patroniState(key string) *corev1.ConfigMap {
	return s.configMap(s.scope().ConfigMap(key))
}

func (s State) scope() patroni.Scope { return s.Pins.ScopeIn(s.Resource.Name) }

func (s State) storedPins() *corev1.ConfigMap { return s.configMap(pins.Name(s.Resource.Name)) }

// lastConfig is a file of the agent's configuration as the members were last given it, or nil.
func lastConfig[T any](secrets credentials.Secrets, file string) *T {
	return protocol.Decode[T]([]byte(secrets.Value(protocol.ConfigSecretName(secrets.Resource.Name), file)))
}

// allowedIn lets nobody start under a new resource or a new StatefulSet: in both cases all members start at once.
func allowedIn(o *Observed) protocol.Startup {
	shared := o.configMaps[protocol.ConfigMapName(o.Resource.Name)]
	if shared == nil || !metav1.IsControlledBy(shared, o.Resource) || o.StatefulSet == nil {
		return protocol.Startup{State: protocol.StartNone}
	}
	return protocol.StartupIn(shared.Data)
}

// memberCount is how many members there are to be now. It follows spec.instances only when that is safe.
func (s State) memberCount() int {
	wanted, counted, claims := s.Members.Wanted, s.Pins.Members, s.observed.Claims
	leader, allServe := -1, true
	for _, ordinal := range (members.Range{First: wanted.First, Count: max(wanted.Count, counted)}).Ordinals() {
		if s.Members.IsLeading(ordinal) {
			leader = ordinal
		}
		allServe = allServe && !s.Members.IsFenced(s.Members.Name(ordinal)) &&
			(!wanted.Has(ordinal) || s.Members.Phase(s.Members.Pods[ordinal]) == planner.Healthy)
	}
	switch {
	case wanted.Has(leader) && (allServe || counted <= wanted.Count):
		return wanted.Count
	case leader < 0 && counted > 0 && s.Allowed.State == protocol.StartAll && claims.Of(wanted.Ordinals()).Last() >= wanted.First+counted:
		// With no primary, a volume that an earlier scale-down retired could win the election.
		return counted
	}
	// The most advanced member must not be left out, nor a healthy one go while another is down.
	return max(wanted.Count, claims.Of(s.Pins.Counted().Ordinals()).Last()+1-wanted.First)
}

// isStopped lasts until the last pod has gone, so that a cluster always wakes through the start-up check.
func (s State) isStopped() bool {
	if s.Pins.Move != nil { // Its StatefulSet has no pods either.
		return false
	}
	set := s.Members.StatefulSet
	isStopping := set != nil && set.Spec.Replicas != nil && *set.Spec.Replicas == 0 && s.Allowed.State == protocol.StartNone &&
		(len(s.Members.Pods) > 0 || set.Status.Replicas > 0 || set.Status.ObservedGeneration != set.Generation)
	return s.Resource.Spec.Hibernated && !s.isReplacingData() || isStopping
}

// isReplacingData is true while an upgrade or a restore needs the members' pods, and no member serves.
func (s State) isReplacingData() bool {
	return s.Pins.Upgrade.StopsMembers() || s.Pins.Restore.Stamp() != ""
}

// ignoredSource gives way while a member makes the first data anew.
func (s State) ignoredSource() engine.Verdict {
	if !s.Pins.Initialized || s.Allowed.State == protocol.StartInitialize {
		return engine.Verdict{}
	}
	return s.Standby.Ignored(s.Pins.Source)
}

func (s State) checkStartup(allowed protocol.Startup) startup.Decision {
	claims, first := s.observed.Claims, s.Pins.First()
	ordinals, counted := members.Range{First: first, Count: max(s.Members.Wanted.Count, claims.Last()+1-first)}.Ordinals(), s.Pins.Counted().End()
	if s.Pins.Move != nil {
		ordinals, counted = s.Members.Ordinals, s.Pins.OrdinalLimit()
	}
	return startup.Decide(startup.Cluster{
		// A token is for one database, even if the same claims are emptied again.
		UID:          string(s.Resource.UID) + patroni.SystemID(s.patroniState("config")),
		Allowed:      allowed,
		Members:      startup.MembersOf(s.Members, claims, ordinals, counted, s.Pins.Restore.Stamp()),
		HadData:      s.Resource.Status.Initialized || pins.InheritsData(s.Resource, s.storedPins(), claims),
		AcceptedLoss: s.Resource.Annotations[startup.AcceptLossAnnotation],
	})
}

// needsOrigin is true while a member may have to make the first data.
func (s State) needsOrigin() bool {
	return !s.Pins.Initialized || s.Startup.Allowed.State == protocol.StartInitialize
}

// takesWrites is false for a cluster that is not meant to.
func (s State) takesWrites() bool { return !s.Stopped && s.Pins.Standby == source.NoStandby }

// poolers and upgrade are no fields, because they follow Rollout, which a pass advances.

func (s State) poolers() rollout.Poolers {
	return rollout.Poolers{Rollout: s.Rollout, Spec: s.Resource.Spec.Pooler, Live: s.observed.Poolers, Pods: s.observed.otherPods}
}

func (s State) upgrade(under pins.Pins) upgrade.Upgrade {
	return upgrade.Upgrade{
		Resource: s.Resource, Version: under.Version, Image: under.Image, State: under.Upgrade,
		Possible: under.Initialized && under.Standby == source.NoStandby,
		Running:  s.Allowed.State == protocol.StartAll && !s.Stopped,
		Rollout:  s.Rollout, Claims: s.Volumes.Data, Jobs: s.jobs(),
		Volume:  s.checkStartup(protocol.Startup{State: protocol.StartNone}),
		Busy:    s.Step().Action != "" || under.Restore.IsUnderWay() || under.Move != nil,
		Awaited: s.beforeOnline(), IsHeldBack: s.online().HoldsBack(),
		Unrestorable: s.Resource.Spec.Backup != nil && !s.Backups.CoverPresent(),
	}
}

func (s State) jobs() jobs.Jobs { return jobs.Jobs{Live: s.observed.jobs, Pods: s.observed.otherPods} }

func (s State) restore() restore.Restore {
	return restore.Restore{
		Resource: s.Resource, State: s.Pins.Restore, Members: s.Members, Obstacle: s.obstacleToRestore(), Archived: s.Backups.CoverPresent(),
		Started: s.Allowed.State == protocol.StartAll && members.IsReady(s.Members.Primary()),
	}
}

func (s State) drill() backups.Drill {
	drill := backups.Drill{Status: s.Backups.Status(), Jobs: s.jobs(), Now: s.Members.Now}
	if s.Resource.Spec.Backup != nil {
		drill.Spec = s.Resource.Spec.Backup.Drill
	}
	return drill
}
