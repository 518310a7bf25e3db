package faulttest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

func TestRandomSequencesKeepThePromises(t *testing.T) {
	t.Parallel()
	for i := range uint64(*sequences) {
		seed := *firstSeed + i
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			t.Parallel()
			t.Cleanup(func() {
				if t.Failed() {
					t.Logf("seed %d failed; repeat it with: make test-model SEED=%[1]d SEQUENCES=1 STEPS=%d", seed, *steps)
				}
			})
			m := newModel(t, seed)
			for range *steps {
				m.takeStep()
				m.requireDataKept()
			}
			m.rest()
			m.awaitRest(m.operator.Restart)
			m.requirePromises()
		})
	}
}

// model knows what a user has asked for, and so what the operator may do. Its steps depend on the seed
// alone, never on what it sees.
type model struct {
	*site

	dice   *rand.Rand
	spec   spec
	role   []string
	exists bool
	stalls []*kubetest.Fault

	// foreign has the version of each object that is not the operator's.
	foreign map[string]string
	// kept has the uid and the credential of all data that was seen.
	kept map[string]string
	// server is the identity of the database and the role.
	server []string

	// These count since the last rest.

	// steady has the uids of the pods that nothing has given a cause to replace.
	steady map[string]string
	// causes are the edits that may restart each member.
	causes int
	// retired are the claims that a scale-down under Delete has given up.
	retired []string
}

func newModel(t *testing.T, seed uint64) *model {
	m := &model{site: newSite(t), dice: rand.New(rand.NewPCG(seed, 0)), role: []string{ownsOrders}, spec: spec{instances: 2, cpu: 100, connections: 100}, kept: map[string]string{}}
	m.simulatePods()
	m.useServer()
	m.operator.Start()
	m.applySpec()
	m.apply(database(), m.roleManifest())
	all, _ := m.awaitRest(func() {})
	m.server = m.serverIdentity()
	m.placeForeignObjects(all)
	m.rest()
	return m
}

// rest ends all trouble, and waits until the writes stop.
func (m *model) rest() {
	m.heal()
	all, _ := m.awaitRest(func() {})
	m.requirePromises()
	m.requireRepaired(all)
	m.tap.arm()
	m.steady, m.causes, m.retired = m.podUIDs(), 0, nil
	m.noteRetired()
}

func (m *model) heal() {
	for _, stall := range m.stalls {
		stall.Heal()
	}
	m.stalls = nil
}

func (m *model) requirePromises() {
	m.requireDataKept()
	m.requireForeignUntouched()
	m.requireCauseForRestarts()
	require.NoError(m.T, m.tap.read().regenerated())
	require.Equal(m.T, m.server, m.serverIdentity(), "the database and the role are kept")
}

func (m *model) serverIdentity() []string {
	return m.pg.Query("postgres", `SELECT datname || oid FROM pg_database WHERE starts_with(datname, '@')
		UNION SELECT rolname || oid FROM pg_roles WHERE starts_with(rolname, '@') ORDER BY 1`)
}

func (m *model) requireDataKept() {
	now := map[string]string{}
	for name, object := range m.list(kube.ClaimKind, kube.ConfigMapKind, kube.SecretKind) {
		if object.GetLabels()[engine.DataLabel] == "true" && object.GetDeletionTimestamp() == nil && m.foreign[name] == "" {
			now[name] = string(object.GetUID()) + m.secretValues(object)["password"]
		}
	}
	for name, identity := range m.kept {
		if !slices.Contains(m.retired, name) {
			require.Equal(m.T, identity, now[name], "%s is kept", name)
		}
	}
	m.kept = now
}

// noteRetired allows what the spec allows now. That lasts until the next rest, as a pass may be under way.
func (m *model) noteRetired() {
	for ordinal := m.spec.instances; m.spec.deletes && ordinal < mostInstances; ordinal++ {
		m.retired = append(m.retired, fmt.Sprint("PersistentVolumeClaim/pgsteady-shop-", ordinal))
	}
}

// placeForeignObjects makes what an operator could take for its own: copies, marks and all.
func (m *model) placeForeignObjects(all objects) {
	m.foreign = map[string]string{}
	for original, name := range map[string]string{
		"PersistentVolumeClaim/pgsteady-shop-0": "pgsteady-shop-20240101", "Secret/shop-superuser": "shop-superuser-copy",
		"ConfigMap/shop-pins": "shop-pins-copy", "ServiceAccount/shop-members": "shop-members-copy", "Secret/app": "app-copy",
	} {
		require.Contains(m.T, all, original)
		copied := all[original].DeepCopy()
		labels := copied.GetLabels()
		delete(labels, cluster.Label) // simpod would bind a claim that has it.
		copied.Object["metadata"] = map[string]any{"name": name}
		copied.SetLabels(labels)
		copied.SetAnnotations(all[original].GetAnnotations())
		require.NoError(m.T, m.Client.Create(m.T.Context(), copied, byHand))
		m.foreign[copied.GetKind()+"/"+name] = copied.GetResourceVersion()
	}
}

func (m *model) requireForeignUntouched() {
	all, attempted := m.list(m.childKinds...), m.tap.read().attempted
	for key, version := range m.foreign {
		require.Contains(m.T, all, key)
		require.Equal(m.T, version, all[key].GetResourceVersion(), "%s is untouched", key)
		require.False(m.T, slices.ContainsFunc(attempted, func(call string) bool { return strings.HasSuffix(call, " "+all[key].GetName()) }),
			"a write to %s was tried: %q", key, attempted)
	}
}

// requireCauseForRestarts lets each cause hand over from, and then restart, each member once.
func (m *model) requireCauseForRestarts() {
	restarts, counts := m.tap.read().restarts, map[string]int{}
	for _, restart := range restarts {
		counts[restart]++
		require.LessOrEqual(m.T, counts[restart], m.causes, "%q, after %d causes, among %q", restart, m.causes, restarts)
	}
	now := m.podUIDs()
	for name, uid := range m.steady {
		require.Equal(m.T, uid, now[name], "%s was replaced without a cause", name)
	}
}

func (s *site) podUIDs() map[string]string {
	uids := map[string]string{}
	for name, pod := range s.list(kube.PodKind) {
		uids[name] = string(pod.GetUID())
	}
	return uids
}

// requireRepaired keeps an operator that does nothing at all from passing.
func (m *model) requireRepaired(all objects) {
	require.NoError(m.T, m.logIn(m.secretValues(all["Secret/app"])["uri"]))
	if !m.exists {
		return
	}
	for name, text := range m.describe(all, "").parts {
		require.NotContains(m.T, text, scribble, name)
	}
	require.Subset(m.T, slices.Collect(maps.Keys(all)), disposable)
	require.Len(m.T, m.podUIDs(), m.spec.instances)
	require.Equal(m.T, m.spec.pooler, all["Deployment/shop-pooler"] != nil, "whether there is a pooler")
}

// takeStep goes on after a random delay, so that steps meet the operator in the middle of its work.
func (m *model) takeStep() {
	move := m.chooseMove()
	m.T.Log(move.name)
	move.do(m)
	time.Sleep(time.Duration(m.dice.IntN(4)*m.dice.IntN(200)) * time.Millisecond)
}
