package e2e

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/cli/request"
)

// A timeline is what a seed stands for. It names roles and not pods, since who leads depends on timing.
type timeline struct {
	faults     []plannedFault
	operations []plannedOperation
}

type plannedFault struct {
	kind       faultKind
	at, length time.Duration
	subject    int
	// replica aims it away from the primary.
	replica bool
	// pick chooses among replicas, peers and processes.
	pick uint64
}

// A plannedOperation is something that a person asks for. It is no fault.
type plannedOperation struct {
	name    string
	at      time.Duration
	subject int
	ask     func(*arena, context.Context, *subject) error
}

const (
	// faultsAtOnce limits the planned faults that last. Kills come on top.
	faultsAtOnce = 3
	// Faults of this length outlast the ttl of 20 s.
	longFault = 22 * time.Second
)

func drawTimeline(seed uint64, count, subjects int) timeline {
	random := rand.New(rand.NewPCG(seed, 0))
	faults := drawFaults(random, count, subjects)
	var now time.Duration
	var ends [faultsAtOnce]time.Duration
	for i := range faults {
		if !faults[i].kind.instant {
			now = max(now, ends[0])
		}
		now += between(random, time.Second/2, 3*time.Second)
		if faults[i].at = now; !faults[i].kind.instant {
			ends[0] = now + faults[i].length
			slices.Sort(ends[:])
		}
	}
	return timeline{faults, drawOperations(random, now, subjects)}
}

// drawFaults deals from a deck with each kind at least twice, so that kinds repeat and still come about equally often.
func drawFaults(random *rand.Rand, count, subjects int) (faults []plannedFault) {
	kinds := faultKinds()
	deck := slices.Repeat(kinds, 2+count/(2*len(kinds)))
	random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
	for _, kind := range deck[:count] {
		fault := plannedFault{kind: kind, subject: random.IntN(subjects), replica: random.IntN(10) < 3, pick: random.Uint64()}
		switch {
		case kind.instant:
		case kind.name == kubeletStopped.name:
			// It matters only once the node is NotReady, after 25 s.
			fault.length = between(random, 32*time.Second, 40*time.Second)
		case random.Float64() < kind.long:
			fault.length = between(random, longFault, 35*time.Second)
		default:
			fault.length = between(random, 2*time.Second, 10*time.Second)
		}
		// A long fault near the end would mostly run alone.
		place := len(faults)
		if early := count * 2 / 3; fault.length >= longFault && place > early {
			place = random.IntN(early + 1)
		}
		faults = slices.Insert(faults, place, fault)
	}
	return faults
}

// drawOperations asks for one of each. The operator waits for healthy members, so the first for each subject
// comes at once, and is under way when the faults begin.
func drawOperations(random *rand.Rand, span time.Duration, subjects int) (planned []plannedOperation) {
	operations := []plannedOperation{
		{name: "switchover", ask: (*arena).switchOver}, {name: "rollout", ask: (*arena).rollOut},
		{name: "scaling", ask: (*arena).scaleAway}, {name: "backup", ask: (*arena).backUp},
	}
	first := random.IntN(subjects)
	for i, index := range random.Perm(len(operations)) {
		operation := operations[index]
		if operation.subject = (first + i) % subjects; i >= subjects {
			operation.at = between(random, 0, span/2)
		}
		planned = append(planned, operation)
		if operation.name == "scaling" {
			back := operation.at + between(random, span/4, span/2)
			planned = append(planned, plannedOperation{"scaling back", back, operation.subject, (*arena).scaleBack})
		}
	}
	// It copies the data several times, and so begins early. Half of them are taken back.
	move := plannedOperation{"move", between(random, 0, span/4), random.IntN(subjects), (*arena).move}
	if planned = append(planned, move); random.IntN(2) == 0 {
		planned = append(planned, plannedOperation{"moving back", move.at + between(random, span/8, span/2), move.subject, (*arena).move})
	}
	slices.SortStableFunc(planned, func(a, b plannedOperation) int { return cmp.Compare(a.at, b.at) })
	return planned
}

func between(random *rand.Rand, least, most time.Duration) time.Duration {
	return (least + time.Duration(random.Int64N(int64(most-least)+1))).Round(100 * time.Millisecond)
}

func (a *arena) switchOver(ctx context.Context, c *subject) error {
	_, err := request.Requester{Client: a.Client, Server: a.API.Config, Cluster: client.ObjectKey{Namespace: a.Name, Name: c.name}, Progress: func(string) {}}.Switchover(ctx, "")
	return err
}

func (a *arena) rollOut(ctx context.Context, c *subject) error {
	return a.edit(ctx, c, label(fmt.Sprintf("r%d", time.Now().Unix())))
}

// scaleAway takes two members to three, and three to two.
func (a *arena) scaleAway(ctx context.Context, c *subject) error {
	return a.edit(ctx, c, fmt.Sprintf("instances: %d", 5-c.instances))
}

func (a *arena) scaleBack(ctx context.Context, c *subject) error {
	return a.edit(ctx, c, fmt.Sprintf("instances: %d", c.instances))
}

// move asks for the other kind of storage.
func (a *arena) move(ctx context.Context, c *subject) error {
	isSecond := !c.hasMoved.Load()
	err := a.edit(ctx, c, a.storage(isSecond))
	if err == nil {
		c.hasMoved.Store(isSecond)
	}
	return err
}

func (a *arena) edit(ctx context.Context, c *subject, spec string) error {
	patch, err := yaml.YAMLToJSON([]byte("spec: {" + spec + "}"))
	if err != nil {
		return err
	}
	return a.Client.Patch(ctx, &v1.Postgres{ObjectMeta: metav1.ObjectMeta{Name: c.name}}, client.RawPatch(types.MergePatchType, patch))
}

func (a *arena) backUp(ctx context.Context, c *subject) error {
	_, err := request.Requester{Client: a.Client, Server: a.API.Config, Cluster: client.ObjectKey{Namespace: a.Name, Name: c.name}, Progress: func(string) {}}.
		Backup(ctx, fmt.Sprintf("%s-%d", c.name, time.Now().Unix()), "incremental", false)
	return err
}
