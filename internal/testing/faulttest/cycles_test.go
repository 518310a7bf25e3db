package faulttest

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

// cycle is a life cycle. Each phase starts from the rest that the one before it has reached.
type cycle struct {
	name    string
	prepare func(*site)
	phases  []phase
}

type phase struct {
	name string
	act  func(*site)
	// restarts are all that the phase may do to members that serve, in their order.
	restarts []string
	// covered is true if another cycle breaks the same writes.
	covered bool
}

const (
	deletes  = "deletionPolicy: Delete"
	retains  = "deletionPolicy: Retain"
	two      = "instances: 2"
	moreCPU  = "resources: {requests: {cpu: 200m}}"
	moreRoom = "parameters: {max_connections: 200}"
	pooled   = "pooler: {instances: 1}"

	ownsOrders  = `access: [{database: "@orders", level: Owner}]`
	readsOrders = `access: [{database: "@orders", level: Read}]`
	renamed     = "secret: {name: renamed}"
)

func shop(spec ...string) string { return kubetest.Cluster("shop", spec...) }

func applies(manifests ...string) func(*site) { return func(s *site) { s.apply(manifests...) } }

func removes(manifests ...string) func(*site) {
	return func(s *site) {
		for _, manifest := range manifests {
			s.delete(manifest, metav1.DeletePropagationBackground)
		}
	}
}

var (
	comingAndGoing = cycle{"cluster", (*site).simulatePods, []phase{
		{name: "create", act: applies(shop(two))},
		{name: "delete under Retain", act: removes(shop())},
		{name: "create again", act: applies(shop(two, deletes))},
		{name: "delete under Delete", act: removes(shop())},
	}}
	changing = cycle{"edits", (*site).simulatePods, []phase{
		{name: "create", act: applies(shop(two, deletes)), covered: true},
		{name: "edit the pods", act: applies(shop(two, deletes, moreCPU)), restarts: []string{"delete pods shop-1", "Switchover shop-0", "delete pods shop-0"}},
		{name: "scale down", act: applies(shop(deletes, moreCPU)), restarts: []string{"Switchover shop-1"}},
		{name: "scale up", act: applies(shop(two, deletes, moreCPU))},
		{name: "edit a parameter", act: applies(shop(two, deletes, moreCPU, moreRoom)), restarts: []string{"Restart shop-1", "Switchover shop-0"}},
		{name: "add a pooler", act: applies(shop(two, deletes, moreCPU, moreRoom, pooled))},
		{name: "prune the pooler and set Retain", act: applies(shop(two, moreCPU, moreRoom))},
	}}
	moving = cycle{"storage", (*site).simulatePods, []phase{
		{name: "create", act: applies(shop(two)), covered: true},
		{name: "move", act: applies(shop(two, "storage: {size: 512Mi, wal: {size: 1Gi}}")), restarts: []string{"delete pods shop-1", "Switchover shop-0", "delete pods shop-0"}},
	}}
	declaring = cycle{"sql", (*site).useServer, []phase{
		{name: "create a database", act: applies(database(deletes))},
		{name: "create a role", act: applies(role("app", ownsOrders))},
		{name: "edit", act: applies(database(deletes, "schemas: [sales]"), role("app", readsOrders, renamed, "connectionLimit: 5"))},
		{name: "set Retain", act: applies(database(retains, "schemas: [sales]"), role("app", readsOrders, renamed, retains))},
		{name: "delete under Retain", act: removes(role("app"), database())},
		{name: "create again", act: applies(database(deletes), role("app", ownsOrders, renamed))},
		{name: "delete the role under Delete", act: removes(role("app"))},
		{name: "delete the database under Delete", act: removes(database())},
	}}
)
