package move

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/planner"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/volumes"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

func (m Move) hasPrimary() bool {
	set := m.Rollout.Members
	return set.Phase(set.Primary()) == planner.Healthy && set.Has(set.Leader)
}

func (m Move) leads(ordinal int) bool {
	return m.Rollout.Members.Name(ordinal) == m.Rollout.Members.Leader
}

func (m Move) serves(ordinal int) bool {
	set := m.Rollout.Members
	return set.Phase(set.Pods[ordinal]) == planner.Healthy
}

// isGood is true for the primary, and for a replica that could take over now.
func (m Move) isGood(ordinal int) bool {
	set := m.Rollout.Members
	return m.serves(ordinal) && (m.leads(ordinal) || slices.Contains(set.PrimaryStatus().CaughtUp, set.Name(ordinal)) && set.LackedSlot(set.Name(ordinal)) == "")
}

// hasFailed is true for a member that has not served for a while, if ever.
func (m Move) hasFailed(ordinal int) bool {
	set := m.Rollout.Members
	pod := set.Pods[ordinal]
	return pod != nil && !members.IsReady(pod) && set.UntilFailing(pod) <= 0 && set.Now.Sub(pod.CreationTimestamp.Time) > members.FailingAfter
}

// fitsNoNode is true for a new member that may be waiting for the place of an old one.
func (m Move) fitsNoNode(ordinal int) bool {
	set := m.Rollout.Members
	cause := members.CauseOn(set.Pods[ordinal])
	// A pod that stops makes no room for a volume, and brings none to another zone.
	isForVolume := strings.Contains(cause.Text, "enough free storage") || strings.Contains(cause.Text, "volume node affinity") || strings.Contains(cause.Text, "PersistentVolume's node affinity")
	return set.Wanted.Has(ordinal) && m.hasFailed(ordinal) && cause.Reason == v1.ReasonUnschedulable && !isForVolume
}

func (m Move) where(matches func(ordinal int) bool) []int {
	return slices.DeleteFunc(slices.Clone(m.State.Members), func(ordinal int) bool { return !matches(ordinal) })
}

// unready are the members that stay, and are no good copies yet.
func (m Move) unready() []int {
	return m.where(func(ordinal int) bool { return m.Rollout.Members.Wanted.Has(ordinal) && !m.isGood(ordinal) })
}

// leaving are the other members, in the order in which they go: those of the least use first, and the primary last.
func (m Move) leaving() []int {
	leaving := m.where(func(ordinal int) bool { return !m.Rollout.Members.Wanted.Has(ordinal) })
	use := func(ordinal int) int {
		return len(slices.DeleteFunc([]bool{m.serves(ordinal), m.isGood(ordinal), m.leads(ordinal)}, func(holds bool) bool { return !holds }))
	}
	slices.SortFunc(leaving, func(a, b int) int { return cmp.Or(use(a)-use(b), b-a) })
	return leaving
}

// due is the member that the cluster can do without now, or -1. It may be the primary, which has to hand over first.
func (m Move) due() int {
	set, leaving, unready := m.Rollout.Members, m.leaving(), m.unready()
	if len(leaving) == 0 || !m.hasPrimary() || len(set.Fenced) > 0 {
		return -1
	}
	next := leaving[0]
	// Where there is no room for one more pod, a cluster that has a replica to spare stops that first.
	hasSpare := len(m.where(m.isGood)) > max(2, m.Resource.Spec.Replication.Replicas()+1)
	switch {
	case next >= m.State.Added && (!m.mayHaveData(next) || set.Pods[next] == nil && !m.isCounted(next)):
		return next
	case len(m.State.Members) <= set.Wanted.Count, !m.serves(next) && !m.hasFailed(next):
		return -1
	case len(unready) == 0, len(unready) == 1 && m.fitsNoNode(unready[0]) && hasSpare:
		return next
	}
	return -1
}

func (m Move) mayHaveData(ordinal int) bool {
	pod := cmp.Or(m.Rollout.Members.Pods[ordinal], &corev1.Pod{})
	report, wal := protocol.VolumeReportIn(pod.Annotations), m.Volumes.WAL[ordinal]
	isEmpty := report != nil && report.Content == protocol.VolumeEmpty || patroni.StatusOf(pod).Cloning()
	return m.serves(ordinal) || !isEmpty && !volumes.IsBlank(m.Volumes.Data[ordinal]) && (wal == nil || !volumes.IsBlank(wal))
}

// mayMatter takes a member that is about to stop. Under synchronous replication, the primary has every acknowledged commit.
func (m Move) mayMatter(ordinal int) bool {
	pod := cmp.Or(m.Rollout.Members.Pods[ordinal], &corev1.Pod{})
	status := protocol.StatusIn(pod.Annotations)
	mayBeAhead := !m.Resource.Spec.Replication.IsSynchronous() || patroni.StatusOf(pod).Leads()
	isSilent := ordinal < m.State.Added && pod.Annotations[protocol.StatusAnnotation] == ""
	isUnknown := !m.serves(ordinal) && m.mayHaveData(ordinal) && (mayBeAhead || isSilent)
	return isUnknown || status.Kept != "" || status.Diverged != "" || status.Unarchived
}

// isArchiving is true for a former primary with WAL that the repository lacks.
func (m Move) isArchiving(ordinal int) bool {
	pod := m.Rollout.Members.Pods[ordinal]
	return m.Resource.Spec.Backup != nil && m.serves(ordinal) && protocol.StatusIn(pod.Annotations).Unarchived
}

// nextMembers adds or stops at most one, or else takes back those that are needed after all.
func (m Move) nextMembers() (ordinals []int, former []Former) {
	set := m.Rollout.Members
	ordinals = slices.Clone(m.State.Members)
	for _, each := range m.State.Former {
		if m.returns(each.Ordinal) {
			ordinals = append(ordinals, each.Ordinal)
		} else if !m.hasGone(each) {
			former = append(former, each)
		}
	}
	if len(ordinals) > len(m.State.Members) || !m.hasPrimary() || !m.isPrepared() || set.Any(members.HasOrder) {
		return slices.Sorted(slices.Values(ordinals)), former
	}
	if due := m.due(); due >= 0 && !m.leads(due) && !m.isArchiving(due) {
		isLast := len(m.leaving()) == 1 && m.State.To.First != m.From.First && m.mayHaveData(due)
		return m.where(func(ordinal int) bool { return ordinal != due }), append(former, Former{due, m.mayMatter(due), isLast})
	}
	// A quota may have room for the next only once the last has gone.
	isClear := !slices.ContainsFunc(former, func(each Former) bool { return set.Pods[each.Ordinal] != nil || m.isReplaced(each) })
	for _, ordinal := range set.Wanted.Ordinals() {
		if !slices.Contains(ordinals, ordinal) && len(ordinals) <= set.Wanted.Count && len(m.unready()) == 0 && isClear {
			return slices.Sorted(slices.Values(append(ordinals, ordinal))), former
		}
	}
	return ordinals, former
}

// isCounted is true while Patroni takes a member for one that may alone have a commit.
func (m Move) isCounted(ordinal int) bool {
	set := m.Rollout.Members
	return m.leads(ordinal) || set.Sync.Leader == set.Name(ordinal) || slices.Contains(set.Sync.Voters, set.Name(ordinal))
}

// returns is true for a former member that the spec wants again, or without which nobody may lead.
func (m Move) returns(ordinal int) bool {
	claim := m.Volumes.Data[ordinal]
	if claim == nil || claim.DeletionTimestamp != nil {
		return false
	}
	if m.hasPrimary() {
		return m.Rollout.Members.Wanted.Has(ordinal)
	}
	return m.isCounted(ordinal)
}

func (m Move) isKept(former Former) bool {
	spec := m.Resource.Spec
	return former.MayMatter || spec.DeletionProtection || former.IsLast && spec.DeletionPolicy != v1.Delete
}

func (m Move) hasStopped(ordinal int) bool {
	return m.Rollout.Members.Pods[ordinal] == nil && m.hasPrimary() && !m.isCounted(ordinal)
}

func (m Move) hasGone(former Former) bool {
	return m.hasStopped(former.Ordinal) && (m.isKept(former) || len(m.Volumes.Names(former.Ordinal)) == 0)
}

// isReplaced is true once a former member's volumes may be deleted: there are as many good copies as the spec asks for.
func (m Move) isReplaced(former Former) bool {
	isEnough := len(m.where(m.isGood)) >= m.Rollout.Members.Wanted.Count || volumes.IsBlank(m.Volumes.Data[former.Ordinal])
	return m.hasStopped(former.Ordinal) && !m.isKept(former) && isEnough
}

// Amend tells the planner of a move. It gets the members in the order of their ordinals.
func (m Move) Amend(all []planner.Member) (amended []planner.Member) {
	if m.State == nil {
		return all
	}
	due := m.due()
	handsOver := due >= 0 && m.leads(due) && m.isPrepared() && m.mayDisturb()
	for at, member := range all {
		ordinal := m.State.Members[at]
		member.Leaving, member.Surplus = member.Surplus, handsOver && ordinal == due
		member.NewPod = member.NewPod && (!member.Leaving || member.Phase != planner.Healthy)
		if !handsOver || !m.fitsNoNode(ordinal) {
			amended = append(amended, member)
		}
	}
	return amended
}
