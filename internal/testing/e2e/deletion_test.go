package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

type deletion struct {
	policy  v1.DeletionPolicy
	cascade string
	delay   time.Duration
}

func deletions() []deletion {
	if !testenv.Long() {
		return []deletion{{v1.Retain, "background", time.Second}, {v1.Delete, "foreground", 5 * time.Second}}
	}
	var all []deletion
	for _, milliseconds := range []int{0, 300, 1000, 3000, 5000, 8000, 15000} {
		for _, cascade := range []string{"background", "foreground"} {
			for _, policy := range []v1.DeletionPolicy{v1.Retain, v1.Delete} {
				all = append(all, deletion{policy, cascade, time.Duration(milliseconds) * time.Millisecond})
			}
		}
	}
	return all
}

func TestQuickCreateAndDeleteLeavesOnlyWhatThePolicyKeeps(t *testing.T) {
	inParallel(t)
	for _, d := range deletions() {
		t.Run(fmt.Sprintf("%s in the %s after %s", d.policy, d.cascade, d.delay), func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			spec := []string{"instances: 2", "deletionPolicy: " + string(d.policy)}
			s.Apply(kubetest.Cluster(shop, spec...))
			time.Sleep(d.delay) // The delay is the input.
			s.Kubectl("delete", "pgs", shop, "--cascade="+d.cascade, "--wait=false")
			s.awaitRemains(d.policy)
			s.sql(s.start(spec...).Status.Primary, "CREATE TABLE orders ()")
		})
	}
}

// awaitRemains allows for a cluster that was deleted before all of its data had been made.
func (s site) awaitRemains(policy v1.DeletionPolicy) {
	s.T.Helper()
	s.AwaitGone("pgs", shop)
	s.Await("the strays to go", func() error {
		strays := slices.DeleteFunc(s.Objects(shop), func(object string) bool {
			return policy == v1.Retain && slices.Contains(kubetest.Kept(shop, 2), object)
		})
		return expect("[]")(fmt.Sprint(strays), nil)
	})
}

func TestRetainFinishesWithoutTheOperatorAndDeleteWhenItReturns(t *testing.T) {
	sites := map[deletion]site{}
	for _, d := range deletions() {
		if d.delay = 0; sites[d] == (site{}) {
			sites[d] = newSite(t)
			sites[d].Apply(kubetest.Cluster(shop, "deletionPolicy: "+string(d.policy)))
		}
	}
	for _, s := range sites {
		s.awaitReady()
	}
	guarded := newSite(t)
	guarded.Apply(kubetest.Cluster(shop, "hibernated: true"))
	guarded.AwaitCondition(shop, v1.ConditionReady, "True", "Hibernated")
	guarded.withoutOperator(func() {
		guarded.requireProtection()
		for d, s := range sites {
			s.Kubectl("delete", "pgs", shop, "--cascade="+d.cascade, "--wait=false")
		}
		for d, s := range sites {
			if d.policy == v1.Retain {
				s.AwaitGone("pgs", shop)
				s.AwaitObjects(shop, kubetest.Kept(shop, 1))
			} else {
				require.NotEmpty(t, kubetest.Get[v1.Postgres](s.Space, shop).Finalizers)
				require.Subset(t, s.Objects(shop), kubetest.Kept(shop, 1))
			}
		}
	})
	for d, s := range sites {
		s.awaitRemains(d.policy)
		s.Apply(kubetest.Cluster(shop))
	}
	for _, s := range sites {
		s.awaitReady()
	}
}

func TestTheNameWorksAfterAClusterThatNeverBecameHealthy(t *testing.T) {
	inParallel(t)
	for _, c := range []struct{ policy, fault, message string }{
		{"Retain", "image: localhost/misspelt:17", "cannot get the image"},
		{"Delete", "resources: {requests: {cpu: 512}}", "fits no node"},
		{"Retain", "initdb: {locale: xx_XX.UTF-8}", "xx_XX"},
	} {
		t.Run(c.message, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.Apply(kubetest.Cluster(shop, "deletionPolicy: "+c.policy, c.fault))
			kubetest.AwaitObject(s.Space, shop, "to say "+c.message, func(p *v1.Postgres) bool {
				return strings.Contains(message(p), c.message)
			})
			s.Kubectl("delete", "pgs", shop, "--wait=false")
			s.awaitRemains(v1.DeletionPolicy(c.policy))
			s.start()
		})
	}
}

func TestAResourceThatIsNoLongerValidCanBeDeleted(t *testing.T) {
	s := newSite(t)
	s.start("deletionPolicy: Delete")
	s.Patch(shop, "parameters: {max_connections: 1}")
	require.Contains(t, s.AwaitStalled(shop, "InvalidSpec"), "spec.parameters.max_connections")

	const limit = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/parameters/maxProperties"
	const crd = "crd/postgreses.pgsteady.io"
	before := s.Kubectl("get", crd, "--output=jsonpath={.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.parameters.maxProperties}")
	setLimit := func(value string) {
		s.Kubectl("patch", crd, "--type=json", "--patch", `[{"op": "replace", "path": "`+limit+`", "value": `+value+`}]`)
		s.Await("the limit to hold", func() error {
			_, err := s.Try(kubetest.Cluster("probe", "parameters: {jit: false}"), "create", "--dry-run=server", "--filename=-")
			return expect(fmt.Sprint(value == "0"))(fmt.Sprint(err != nil), nil)
		})
	}
	defer setLimit(before)
	setLimit("0")

	s.Kubectl("delete", "pgs", shop, "--wait=false")
	s.awaitRemains(v1.Delete)
}

// requireProtection sets deletionProtection on a cluster, and then unsets it.
func (s site) requireProtection() {
	s.T.Helper()
	for _, protected := range []bool{true, false} {
		s.Patch(shop, fmt.Sprint("deletionProtection: ", protected))
		for _, object := range []string{"pvc/pgsteady-shop-0", "pgs/shop"} {
			s.Await("the API server's answer on "+object, func() error {
				_, err := s.Try("", "delete", object, "--dry-run=server")
				if protected {
					return expect("true")(fmt.Sprint(strings.Contains(fmt.Sprint(err), "unset spec.deletionProtection")), nil)
				}
				return err
			})
			_, err := s.Try("", "delete", object)
			require.Equal(s.T, protected, err != nil, "deleting %s: %v", object, err)
		}
	}
}
