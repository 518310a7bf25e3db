package request

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/operator/rotation"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// RotateSuperuser gives the cluster's superuser a new password. An empty grace is that of the spec.
func (r Requester) RotateSuperuser(ctx context.Context, grace v1.Period) (string, error) {
	first, err := cluster.Read(ctx, r.Client, r.Cluster)
	if err == nil {
		err = first.CanRotate()
	}
	if err != nil {
		return "", err
	}
	return r.rotate(ctx, v1.PostgresKind, r.Cluster, r.Cluster.Name+"-superuser", grace, "waiting for the members to have the new password")
}

// RotateRole gives a role in the cluster's namespace a new password.
func (r Requester) RotateRole(ctx context.Context, name string, grace v1.Period) (string, error) {
	key := client.ObjectKey{Namespace: r.Cluster.Namespace, Name: name}
	role, err := kube.Get(ctx, r.Client, v1.RoleKind, key)
	if err != nil {
		return "", err
	}
	secret := kube.Field[string](role, "status", "secretName")
	if source := kube.Field[string](role, "spec", "password", "secretKeyRef", "name"); source != "" {
		return "", fmt.Errorf("its password is that of Secret %s; change it there", source)
	} else if secret == "" {
		return "", errors.New("it has no Secret")
	}
	return r.rotate(ctx, v1.RoleKind, key, secret, grace, unheard)
}

func (r Requester) rotate(ctx context.Context, kind schema.GroupVersionKind, name client.ObjectKey, secret string, grace v1.Period, waiting string) (string, error) {
	first, err := kube.Get(ctx, r.Client, kind, name)
	if err != nil {
		return "", err
	}
	until := kube.Field[v1.RotationStatus](first, "status", "rotation").PreviousUntil
	if until != nil && time.Now().Before(until.Time) && (grace == "" || rotation.Duration(grace) > 0) {
		return "", fmt.Errorf("the former login works until %s, and a rotation needs it; wait for that, or end all former passwords now with --grace 0s",
			until.UTC().Format(time.RFC3339))
	}
	request := rotation.Request{ID: rand.Text(), Grace: grace}
	if err := r.annotate(ctx, first, rotation.RequestAnnotation, protocol.Encode(&request)); err != nil {
		return "", err
	}
	outcome, err := r.poll(ctx, func() (string, bool, error) {
		now, err := kube.Get(ctx, r.Client, kind, name)
		progress, status := kube.Field[v1.Progress](now, "status"), kube.Field[v1.RotationStatus](now, "status", "rotation")
		switch {
		case err != nil:
			return "", false, err
		case status.Request == request.ID && status.PreviousUntil != nil:
			return fmt.Sprintf("Secret %s has a new username and password; the former work until %s", secret, status.PreviousUntil.UTC().Format(time.RFC3339)), true, nil
		case status.Request == request.ID:
			return fmt.Sprintf("Secret %s has a new password", secret), true, nil
		case kind == v1.RoleKind && meta.IsStatusConditionTrue(progress.Conditions, v1.ConditionStalled):
			return "", false, errors.New(doing(progress))
		case meta.IsStatusConditionFalse(progress.Conditions, v1.ConditionReady):
			return doing(progress), false, nil
		}
		return waiting, false, nil
	})
	return outcome, cmp.Or(err, r.withdraw(ctx, first, rotation.RequestAnnotation, protocol.Encode(&request)))
}
