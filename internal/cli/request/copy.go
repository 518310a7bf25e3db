package request

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/cli/repository"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// RestoreCopy creates a cluster of one member beside this one, from its repository.
func (r Requester) RestoreCopy(ctx context.Context, target protocol.Target, name string) (string, error) {
	original, err := cluster.Read(ctx, r.Client, r.Cluster)
	if err != nil {
		return "", err
	}
	if original.Resource.Spec.Backup == nil {
		return "", errors.New("it has no spec.backup")
	}
	// Without a member to ask, the copy finds out by itself.
	from, err := r.locate(ctx, original, target)
	if err != nil && !errors.Is(err, repository.ErrNoAgent) {
		return "", err
	}
	copied := copyOf(original, target, name)
	if err := r.Client.Create(ctx, copied, author); err != nil {
		return "", err
	}
	r.Progress("created Postgres " + name)
	r.Cluster.Name = name
	volume := gauge{server: r.Server}
	outcome, err := r.follow(ctx, cluster.State{Resource: copied}, func(ctx context.Context, now cluster.State) (string, bool, error) {
		switch status := now.Resource.Status; {
		case meta.IsStatusConditionTrue(status.Conditions, v1.ConditionStalled):
			return "", false, errors.New(doing(status.Progress))
		case meta.IsStatusConditionTrue(status.Conditions, v1.ConditionReady):
			return fmt.Sprintf("%s is at %s, and takes no backups; open it with: pgsteady psql %[1]s -n %[3]s", name, target, copied.Namespace), true, nil
		}
		return doing(now.Resource.Status.Progress) + volume.restored(ctx, now.Members.Pods[0], from), false, nil
	})
	if err != nil {
		return "", fmt.Errorf("%w; it is tried until you delete Postgres %s", err, name)
	}
	return outcome, nil
}

// copyOf takes what the data needs to run, and nothing that clients or the repository know the original by.
func copyOf(original cluster.State, target protocol.Target, name string) *v1.Postgres {
	spec := original.Resource.Spec
	wanted := v1.RecoveryTarget{Backup: target.Backup, LSN: target.LSN}
	if !target.Time.IsZero() {
		wanted.Time = target.String()
	}
	copied := &v1.Postgres{
		ObjectMeta: metav1.ObjectMeta{Namespace: original.Resource.Namespace, Name: name},
		Spec: v1.PostgresSpec{
			Version: intstr.FromInt(original.Pins.Version), Image: original.Pins.Image, Storage: spec.Storage, Resources: spec.Resources,
			Parameters: spec.Parameters, HBA: spec.HBA, InitDB: spec.InitDB, DeletionPolicy: v1.Delete,
			Source: &v1.Source{Backup: &v1.BackupSource{Cluster: v1.ObjectName(original.Resource.Name), Target: wanted}},
		},
	}
	if size := original.Resource.Status.StorageSize; size != nil && size.Cmp(spec.Storage.Size) > 0 {
		copied.Spec.Storage.Size, copied.Spec.Storage.AutoGrow = *size, nil
	}
	// The template's labels could put the copy behind a Service of the user's, and its other containers work for the original.
	if template := spec.PodTemplate; template != nil && template.Spec != nil {
		pod := template.Spec.DeepCopy()
		pod.Containers = slices.DeleteFunc(pod.Containers, func(c corev1.Container) bool { return c.Name != members.Container })
		copied.Spec.PodTemplate = &v1.PodTemplate{Spec: pod}
	}
	return copied
}
