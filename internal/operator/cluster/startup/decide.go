// Package startup is the start-up check: it decides which member leads when a cluster starts from its volumes.
//
// Patroni lets the first member that is up lead, even if its data is stale. So each member waits and
// reports on its volume, and the operator lets the most advanced one start first. Once that member
// leads, all may start, and restarts and failovers no longer need the operator.
package startup

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/volumes"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Member is one member's volume, as far as it is known.
type Member struct {
	Name string
	// ClaimUID tells this volume from a later one of the same name.
	ClaimUID string
	// Blank is true if there is no claim, or one that never had a volume.
	Blank bool
	// Retired is true if a scale-down or a major upgrade left this volume behind.
	Retired bool
	// Leading is true if the member holds the leader lock, and serves.
	Leading bool
	Report  *protocol.VolumeReport
}

// Cluster is all that the decision rests on.
type Cluster struct {
	UID     string
	Allowed protocol.Startup
	Members []Member
	// HadData is true if this resource has had a database, or came with the objects of one.
	HadData bool
	// AcceptedLoss is the token with which a person accepted a loss.
	AcceptedLoss string
}

// Decision says who may start and, if nobody may, why.
type Decision struct {
	Allowed protocol.Startup
	// Obstacle is the reason in the status, such as v1.ReasonDataLost.
	Obstacle string
	// Members are those that the obstacle concerns.
	Members []Member
	// Token accepts the loss of exactly these volumes, so an annotation left in Git accepts no other.
	Token string
}

// Decide says which members may start next.
func Decide(c Cluster) Decision {
	chosen := c.where(func(m Member) bool { return m.Name == c.Allowed.Member })
	switch {
	case c.Allowed.State == protocol.StartAll && !c.isAllEmpty():
		return Decision{Allowed: c.Allowed}
	case c.Allowed.State == protocol.StartNone && slices.ContainsFunc(c.Members, Member.started):
		// Patroni is already in charge, as after an orphaning deletion.
		return Decision{Allowed: protocol.Startup{State: protocol.StartAll}}
	case len(chosen) == 1 && chosen[0].Leading:
		return Decision{Allowed: protocol.Startup{State: protocol.StartAll}}
	case len(chosen) == 1 && c.choiceStands(chosen[0]):
		return Decision{Allowed: c.Allowed}
	}
	return c.choose()
}

// choiceStands keeps the chosen member, which may be starting this very moment, until a report speaks against it.
func (c Cluster) choiceStands(chosen Member) bool {
	if c.Allowed.State == protocol.StartLead {
		return !chosen.has(protocol.VolumeEmpty) && !chosen.has(protocol.VolumeUnreadable)
	}
	// A claim that had no volume can still be bound to one that holds data.
	dataElsewhere := slices.ContainsFunc(c.Members, func(m Member) bool { return m.Name != chosen.Name && m.has(protocol.VolumeData) })
	return chosen.started() || !dataElsewhere
}

func (c Cluster) choose() Decision {
	candidates := c.where(func(m Member) bool { return !m.Retired && m.has(protocol.VolumeData) })
	// Retired volumes never compete, but no new database is made while one may hold the old.
	doubtful := c.where(func(m Member) bool {
		return !m.isEmpty() && (m.Retired && len(candidates) == 0 || !m.Retired && !m.has(protocol.VolumeData))
	})
	if slices.ContainsFunc(candidates, func(m Member) bool { return m.Report.SystemID != candidates[0].Report.SystemID }) {
		return Decision{Allowed: protocol.Startup{State: protocol.StartNone}, Obstacle: v1.ReasonVolumesDiffer, Members: candidates}
	}
	if blocked := c.obstacle(candidates, doubtful); blocked.Obstacle != "" && blocked.Token != c.AcceptedLoss {
		return blocked
	}
	if len(candidates) == 0 {
		candidates = c.where(func(m Member) bool { return m.has(protocol.VolumeData) })
	}
	if len(candidates) > 0 {
		return Decision{Allowed: protocol.Startup{State: protocol.StartLead, Member: slices.MaxFunc(candidates, byProgress).Name}}
	}
	if empty := c.where(func(m Member) bool { return m.has(protocol.VolumeEmpty) }); len(empty) > 0 {
		return Decision{Allowed: protocol.Startup{State: protocol.StartInitialize, Member: empty[0].Name}}
	}
	return Decision{Allowed: protocol.Startup{State: protocol.StartNone}, Obstacle: v1.ReasonWaitingForVolumes, Members: c.where(func(m Member) bool { return m.Report == nil })}
}

func (c Cluster) obstacle(candidates, doubtful []Member) Decision {
	blocked := Decision{Allowed: protocol.Startup{State: protocol.StartNone}, Members: doubtful}
	switch {
	case slices.ContainsFunc(doubtful, func(m Member) bool { return m.has(protocol.VolumeUnreadable) }):
		blocked.Obstacle = v1.ReasonVolumeUnreadable
	case slices.ContainsFunc(doubtful, func(m Member) bool { return !m.Retired }):
		blocked.Obstacle = v1.ReasonWaitingForVolumes
	case len(doubtful) > 0:
		blocked.Obstacle = v1.ReasonDataLost
	case len(candidates) == 0 && c.HadData:
		blocked.Obstacle, blocked.Members = v1.ReasonDataLost, c.Members
	}
	blocked.Token = c.token(blocked, candidates)
	return blocked
}

// token also covers how far the survivors are. It thus expires once they have run, for by then
// the volume that was given up may have come back and taken the lead.
func (c Cluster) token(blocked Decision, survivors []Member) string {
	parts := []string{c.UID, blocked.Obstacle}
	for _, member := range blocked.Members {
		parts = append(parts, member.ClaimUID)
	}
	for _, member := range survivors {
		parts = append(parts, fmt.Sprint(member.Report.Timeline, member.Report.LastRecord))
	}
	return LossToken(parts...)
}

// LossToken is what a person sets to accept the one loss that the parts describe.
func LossToken(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, " ")))
	return "loss-" + hex.EncodeToString(sum[:4])
}

// byProgress prefers the former primary among equals: its replicas need no rewind.
func byProgress(a, b Member) int {
	rank := map[bool]int{true: 1}
	return cmp.Or(
		cmp.Compare(a.Report.Timeline, b.Report.Timeline),
		cmp.Compare(a.Report.LastRecord, b.Report.LastRecord),
		cmp.Compare(rank[a.Report.WasPrimary], rank[b.Report.WasPrimary]))
}

func (c Cluster) where(matches func(Member) bool) []Member {
	return slices.DeleteFunc(slices.Clone(c.Members), func(m Member) bool { return !matches(m) })
}

func (c Cluster) isAllEmpty() bool {
	return !slices.ContainsFunc(c.Members, func(m Member) bool { return !m.Retired && !m.isEmpty() })
}

func (m Member) started() bool { return m.Report != nil && m.Report.Started }
func (m Member) has(content protocol.VolumeContent) bool {
	return m.Report != nil && m.Report.Content == content
}
func (m Member) isEmpty() bool { return m.has(protocol.VolumeEmpty) || m.Report == nil && m.Blank }

func (m Member) isOutdated() bool { return m.has(protocol.VolumeOutdated) }

// MembersOf describes some members. The volumes from the ordinal counted on were retired by a scale-down.
// During a restore in place, only the reports with its stamp count.
func MembersOf(set members.Set, claims volumes.Claims, ordinals []int, counted int, stamp string) (all []Member) {
	for _, ordinal := range ordinals {
		member := Member{
			Name: set.Name(ordinal), ClaimUID: claims.UID(ordinal), Blank: volumes.IsBlank(claims[ordinal]),
			Retired: ordinal >= counted, Leading: set.IsLeading(ordinal),
		}
		if pod := set.Pods[ordinal]; pod != nil && !set.IsOfOldVersion(pod) {
			if report := protocol.VolumeReportIn(pod.Annotations); report != nil && (stamp == "" || report.Restore.Stamp == stamp || report.Content == protocol.VolumeUnreadable) {
				member.Report = report
			}
			member.Retired = member.Retired || member.isOutdated()
		}
		all = append(all, member)
	}
	return all
}
