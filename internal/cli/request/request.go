// Package request asks the operator for something on a person's behalf, and follows it to its end.
// It disturbs no member itself, so the planner's rules hold.
package request

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
)

const (
	// author is not the operator's field manager, whose next apply would take a request away.
	author = client.FieldOwner("kubectl-pgsteady")
	// annotator is not kubectl's either, whose fields Flux removes.
	annotator  = client.FieldOwner("pgsteady-cli")
	lookPeriod = time.Second
	// quietest is how long a wait may go without a line, so that it is not taken for a hang.
	quietest = 30 * time.Second
	unheard  = "waiting for the operator"
)

// Requester makes requests of one cluster. Each returns its outcome as a sentence, and waits for as
// long as its context lasts.
type Requester struct {
	Client  client.Client
	Server  *rest.Config
	Cluster client.ObjectKey
	// Progress hears how things stand, whenever that changes, and now and then if it does not.
	Progress func(string)
}

// A look says how things stand, or what came of them once they are done.
type look func(context.Context, cluster.State) (text string, done bool, err error)

func (r Requester) follow(ctx context.Context, first cluster.State, look look) (string, error) {
	return r.poll(ctx, func() (string, bool, error) { return r.lookOnce(ctx, first, look) })
}

func (r Requester) poll(ctx context.Context, look func() (text string, done bool, err error)) (string, error) {
	for last, said := "", time.Now(); ; {
		text, done, err := look()
		switch {
		case done:
			return text, nil
		case ctx.Err() != nil:
			return "", fmt.Errorf("%w (%s)", context.Cause(ctx), cmp.Or(last, unheard))
		case isPassing(err):
			text = "waiting for the API server"
		case err != nil:
			return "", err
		}
		if text != last || time.Since(said) >= quietest {
			r.Progress(text)
			last, said = text, time.Now()
		}
		select {
		case <-ctx.Done():
		case <-time.After(lookPeriod):
		}
	}
}

func (r Requester) lookOnce(ctx context.Context, first cluster.State, look look) (text string, done bool, err error) {
	now, err := cluster.Read(ctx, r.Client, r.Cluster)
	if apierrors.IsNotFound(err) || err == nil && now.Resource.UID != first.Resource.UID {
		return "", false, errors.New("it has been deleted")
	}
	if err != nil {
		return "", false, err
	}
	return look(ctx, now)
}

// isPassing is true for what an API server's restart gives. That is no reason to give up a long wait.
func isPassing(err error) bool {
	return utilnet.IsConnectionRefused(err) || utilnet.IsConnectionReset(err) || utilnet.IsProbableEOF(err) || utilnet.IsTimeout(err) ||
		apierrors.IsServiceUnavailable(err) || apierrors.IsInternalError(err) || apierrors.IsTooManyRequests(err) || apierrors.IsTimeout(err)
}

// doing is what the operator says of a resource that is not at rest.
func doing(status v1.Progress) string {
	if meta.IsStatusConditionFalse(status.Conditions, v1.ConditionReady) {
		return meta.FindStatusCondition(status.Conditions, v1.ConditionReady).Message
	}
	return unheard
}
