package startup

import (
	"fmt"
	"slices"
	"testing"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

func withData(timeline uint32, lastRecord uint64) Member {
	return Member{Report: &protocol.VolumeReport{Content: protocol.VolumeData, SystemID: "7001", Timeline: timeline, LastRecord: lastRecord}}
}

func empty() Member { return Member{Report: &protocol.VolumeReport{Content: protocol.VolumeEmpty}} }
func unreadable() Member {
	return Member{Report: &protocol.VolumeReport{Content: protocol.VolumeUnreadable, Problem: "damaged"}}
}
func running() Member { return Member{Report: &protocol.VolumeReport{Started: true}} }
func leading() Member { return Member{Report: &protocol.VolumeReport{Started: true}, Leading: true} }
func silent() Member  { return Member{} }
func unbound() Member { return Member{Blank: true} }

func retired(m Member) Member {
	m.Retired = true
	return m
}

func formerPrimary(m Member) Member {
	m.Report.WasPrimary = true
	return m
}

func ofAnotherDatabase(m Member) Member {
	m.Report.SystemID = "7002"
	return m
}

var (
	closed = protocol.Startup{State: protocol.StartNone}
	open   = protocol.Startup{State: protocol.StartAll}
)

func lead(member string) protocol.Startup {
	return protocol.Startup{State: protocol.StartLead, Member: member}
}
func initialize(member string) protocol.Startup {
	return protocol.Startup{State: protocol.StartInitialize, Member: member}
}

// newCluster names its members db-0, db-1 and so on.
func newCluster(allowed protocol.Startup, members ...Member) Cluster {
	for i := range members {
		members[i].Name, members[i].ClaimUID = fmt.Sprint("db-", i), fmt.Sprint("claim-", i)
	}
	return Cluster{UID: "resource", Allowed: allowed, Members: members}
}

func usedCluster(allowed protocol.Startup, members ...Member) Cluster {
	c := newCluster(allowed, members...)
	c.HadData = true
	return c
}

func names(members []Member) []string {
	var all []string
	for _, member := range members {
		all = append(all, member.Name)
	}
	return all
}

func TestTheRightMemberStartsFirst(t *testing.T) {
	for name, test := range map[string]struct {
		cluster Cluster
		want    protocol.Startup
	}{
		"a new cluster initializes one member":      {newCluster(closed, empty(), empty()), initialize("db-0")},
		"claims without volumes delay nothing":      {newCluster(closed, unbound(), empty(), unbound()), initialize("db-1")},
		"the longest WAL leads":                     {newCluster(closed, withData(1, 10), withData(1, 30), withData(1, 20)), lead("db-1")},
		"a timeline beats a longer WAL":             {newCluster(closed, formerPrimary(withData(1, 99)), withData(2, 10)), lead("db-1")},
		"the former primary wins a tie":             {newCluster(closed, withData(1, 10), formerPrimary(withData(1, 10))), lead("db-1")},
		"a replica that is ahead beats the primary": {newCluster(closed, formerPrimary(withData(1, 10)), withData(1, 11)), lead("db-1")},
		"one volume with data is enough":            {usedCluster(closed, empty(), unbound(), withData(1, 10)), lead("db-2")},
		"a retired volume does not compete":         {newCluster(closed, withData(1, 10), retired(withData(5, 99))), lead("db-0")},
		"a retired volume is not waited for":        {newCluster(closed, withData(1, 10), retired(silent()), retired(unreadable())), lead("db-0")},
		"a retired volume may be another database":  {newCluster(closed, withData(1, 10), retired(ofAnotherDatabase(withData(1, 20)))), lead("db-0")},

		"the choice stands while its pod is away":   {newCluster(lead("db-0"), silent(), withData(1, 10)), lead("db-0")},
		"the choice stands while it starts":         {newCluster(lead("db-0"), running(), withData(9, 99)), lead("db-0")},
		"the choice moves from an emptied volume":   {newCluster(lead("db-0"), empty(), withData(1, 10)), lead("db-1")},
		"the choice moves from a member that left":  {newCluster(lead("db-7"), withData(1, 10)), lead("db-0")},
		"initdb stays with its member":              {newCluster(initialize("db-1"), empty(), empty()), initialize("db-1")},
		"initdb goes on while other claims bind":    {newCluster(initialize("db-0"), empty(), silent()), initialize("db-0")},
		"initdb is called off when data turns up":   {newCluster(initialize("db-0"), empty(), withData(1, 10)), lead("db-1")},
		"a new database that runs gets no rival":    {newCluster(initialize("db-0"), running(), withData(1, 10)), initialize("db-0")},
		"all may start once the new database leads": {newCluster(initialize("db-0"), leading(), empty()), open},
		"all may start once the chosen one leads":   {newCluster(lead("db-1"), withData(1, 10), leading()), open},

		"orphaned members that run are left to Patroni": {newCluster(closed, running(), silent()), open},
		"a restart of all pods is left to Patroni":      {usedCluster(open, silent(), silent()), open},
		"one lost volume is left to Patroni":            {usedCluster(open, empty(), leading()), open},
	} {
		t.Run(name, func(t *testing.T) {
			if got := Decide(test.cluster); got.Allowed != test.want || got.Obstacle != "" {
				t.Errorf("got %+v, want %+v", got, test.want)
			}
		})
	}
}

func TestDoubtLetsNobodyStartUntilTheLossIsAccepted(t *testing.T) {
	for name, test := range map[string]struct {
		cluster  Cluster
		obstacle string
		concerns []string
		accepted protocol.Startup
	}{
		"a volume has not reported": {
			newCluster(closed, withData(1, 10), silent()), v1.ReasonWaitingForVolumes, []string{"db-1"}, lead("db-0"),
		},
		"a silent volume beside an empty one": {
			newCluster(closed, empty(), silent()), v1.ReasonWaitingForVolumes, []string{"db-1"}, initialize("db-0"),
		},
		"a report from a newer agent": {
			newCluster(closed, empty(), Member{Report: &protocol.VolumeReport{Content: "Restoring"}}), v1.ReasonWaitingForVolumes, []string{"db-1"}, initialize("db-0"),
		},
		"a volume is unreadable": {
			newCluster(closed, withData(1, 10), unreadable(), withData(1, 20)), v1.ReasonVolumeUnreadable, []string{"db-1"}, lead("db-2"),
		},
		"the chosen volume turns unreadable": {
			newCluster(lead("db-0"), unreadable(), withData(1, 10)), v1.ReasonVolumeUnreadable, []string{"db-0"}, lead("db-1"),
		},
		"every volume of a running cluster is gone": {
			usedCluster(open, empty(), unbound()), v1.ReasonDataLost, []string{"db-0", "db-1"}, initialize("db-0"),
		},
		"only a retired volume may hold data": {
			newCluster(closed, empty(), retired(silent())), v1.ReasonDataLost, []string{"db-1"}, initialize("db-0"),
		},
		"only a retired volume holds data": {
			usedCluster(closed, empty(), retired(withData(1, 10))), v1.ReasonDataLost, []string{"db-1"}, lead("db-1"),
		},
		"no member could start anyway": {
			newCluster(closed, silent(), silent()), v1.ReasonWaitingForVolumes, []string{"db-0", "db-1"}, closed,
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := Decide(test.cluster)
			if got.Allowed != closed || got.Obstacle != test.obstacle || !slices.Equal(names(got.Members), test.concerns) {
				t.Fatalf("got %+v, want %s about %v", got, test.obstacle, test.concerns)
			}
			test.cluster.AcceptedLoss = got.Token
			if got := Decide(test.cluster); got.Allowed != test.accepted {
				t.Errorf("with the loss accepted, got %+v, want %+v", got, test.accepted)
			}
		})
	}
}

func TestVolumesOfDifferentDatabasesOfferNoToken(t *testing.T) {
	got := Decide(newCluster(closed, withData(1, 10), ofAnotherDatabase(withData(1, 20)), empty()))
	if got.Allowed != closed || got.Obstacle != v1.ReasonVolumesDiffer || got.Token != "" || !slices.Equal(names(got.Members), []string{"db-0", "db-1"}) {
		t.Errorf("got %+v", got)
	}
}

func TestATokenAcceptsNoOtherLoss(t *testing.T) {
	incident := func() Cluster { return newCluster(closed, withData(1, 10), silent(), withData(1, 20)) }
	token := Decide(incident()).Token
	for name, change := range map[string]func(*Cluster){
		"another resource":             func(c *Cluster) { c.UID = "successor" },
		"another claim of that name":   func(c *Cluster) { c.Members[1].ClaimUID = "later" },
		"one more volume":              func(c *Cluster) { c.Members[2].Report = nil },
		"another obstacle":             func(c *Cluster) { c.Members[1].Report = unreadable().Report },
		"the same volume, next outage": func(c *Cluster) { c.Members[2].Report = withData(2, 50).Report },
	} {
		t.Run(name, func(t *testing.T) {
			c := incident()
			c.AcceptedLoss = token
			change(&c)
			if got := Decide(c); got.Allowed != closed || got.Token == token {
				t.Errorf("got %+v with the old token %s", got, token)
			}
		})
	}
}
