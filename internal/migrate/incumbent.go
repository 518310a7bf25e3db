package migrate

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
)

// Incumbent is another operator's running cluster, as far as a takeover needs it. Each write may be repeated.
type Incumbent interface {
	Observe(ctx context.Context) (Standing, error)
	// Release has its operator let go, and its members neither start nor promote a server. Resume takes that back.
	Release(ctx context.Context) error
	Resume(ctx context.Context) error
	// Names lists its Services and Secrets.
	Names(ctx context.Context) ([]*unstructured.Unstructured, error)
	// Retire ends its pods and keeps its volumes, so that its resource can be deleted.
	Retire(ctx context.Context) error
}

// Standing is an Incumbent at one moment.
type Standing struct {
	// IsGone is true if its resource does not exist.
	IsGone bool
	// Obstacle says why it cannot be followed, and Busy why it cannot be released now.
	Obstacle, Busy string
	Version        int
	// Primary is a pod, in which Container has psql for the superuser.
	Primary, Container string
	// Selector finds its pods, as its operator does, and PrimarySelector the primary.
	Selector, PrimarySelector map[string]string
	// The Secrets have a username and a password.
	ReplicationSecret, SuperuserSecret string
	// IsHeld is true from the first write of Release, and IsReleased once that is in effect on every member.
	IsHeld, IsReleased, IsRetired bool
	// IsFree is true if nothing of Release is in effect.
	IsFree bool
	// Leftovers are extensions that its image makes for itself. Tidy is SQL that removes those and the like from a database.
	Leftovers []string
	Tidy      string
}

// IncumbentOf returns the cluster that a resource is to take over. It reads through live, and not from a cache.
func IncumbentOf(taker client.ObjectKey, source v1.TakeoverSource, live client.Reader, writer client.Writer) Incumbent {
	return zalandoCluster{key: client.ObjectKey{Namespace: taker.Namespace, Name: string(source.Zalando)}, taker: taker.Name, live: live, writer: writer}
}
