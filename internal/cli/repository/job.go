package repository

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/backups"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/credentials"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/pins"
	"github.com/pgsteady/pgsteady/internal/operator/settings"
	"github.com/pgsteady/pgsteady/internal/protocol"
	"github.com/pgsteady/pgsteady/rules"
)

// Kept returns enough of a deleted cluster to list its repository, from the pins that it has left.
func Kept(ctx context.Context, reader client.Reader, name client.ObjectKey) (*v1.Postgres, error) {
	var stored corev1.ConfigMap
	err := reader.Get(ctx, client.ObjectKey{Namespace: name.Namespace, Name: pins.Name(name.Name)}, &stored)
	backup := protocol.Decode[v1.Backup]([]byte(stored.Data["backup"]))
	if client.IgnoreNotFound(err) != nil || backup == nil {
		return nil, cmp.Or(client.IgnoreNotFound(err), fmt.Errorf("there is no Postgres %s, and nothing that it has left names a repository; give its manifest with -f", name))
	}
	return &v1.Postgres{
		ObjectMeta: metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name},
		Spec: v1.PostgresSpec{
			Version: intstr.Parse(stored.Data["version"]), Image: stored.Data["image"], Storage: v1.Storage{Size: resource.MustParse("1Gi")}, Backup: backup,
		},
	}, nil
}

// listingFacts are those of rules/postgres/input.cue that the Job needs.
type listingFacts struct {
	Listing     bool                `json:"listing"`
	AssignedIDs bool                `json:"assignedIDs"`
	AgentConfig cluster.AgentConfig `json:"agentConfig"`
}

// ListInJob is List for a cluster without members. It creates a Job, and removes that again.
func ListInJob(ctx context.Context, server *rest.Config, api client.Client, of *v1.Postgres) (inventory protocol.Inventory, err error) {
	objects, err := render(ctx, api, of)
	if err != nil {
		return inventory, err
	}
	job := kube.Find(objects, kube.JobKind, of.Name+"-listing")
	if err := api.Create(ctx, job); err != nil {
		return inventory, err
	}
	defer func() {
		_ = api.Delete(context.WithoutCancel(ctx), job, client.PropagationPolicy(metav1.DeletePropagationBackground))
	}()
	for _, object := range []*unstructured.Unstructured{kube.Find(objects, kube.ServiceAccountKind, of.Name+"-members"), kube.Find(objects, kube.SecretKind, job.GetName())} {
		object.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: job.GetAPIVersion(), Kind: job.GetKind(), Name: job.GetName(), UID: job.GetUID()}})
		if err := api.Create(ctx, object); client.IgnoreAlreadyExists(err) != nil {
			return inventory, err
		}
	}
	pod, err := awaitEnd(ctx, api, job)
	if err != nil {
		return inventory, err
	}
	core, err := corev1client.NewForConfig(server)
	if err != nil {
		return inventory, err
	}
	log, err := core.Pods(pod.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{}).DoRaw(ctx)
	if err != nil || pod.Status.Phase == corev1.PodFailed {
		return inventory, cmp.Or(err, complaintIn(string(log)))
	}
	err = json.Unmarshal(log, &inventory)
	return inventory, err
}

// render uses the images of the operator that serves the namespace.
func render(ctx context.Context, api client.Client, of *v1.Postgres) ([]*unstructured.Unstructured, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(of)
	if err != nil {
		return nil, err
	}
	resource := &unstructured.Unstructured{Object: fields}
	resource.SetGroupVersionKind(v1.PostgresKind)
	secrets := credentials.UserSecrets{}
	for _, name := range credentials.SecretsNamedBy(resource) {
		secret := &corev1.Secret{}
		if err := api.Get(ctx, client.ObjectKey{Namespace: of.Namespace, Name: name}, secret); err == nil {
			secrets[name] = secret
		} else if !apierrors.IsNotFound(err) {
			return nil, err
		}
	}
	stored, err := backups.Repository(of.Spec.Backup.Repository, of, secrets)
	if err != nil {
		return nil, fmt.Errorf("spec.backup.repository: %w", err)
	}
	operators, obstacles := settings.Find(ctx, api, "")
	at := slices.IndexFunc(operators, func(o settings.Operator) bool { return o.Serves(of.Namespace) })
	if at < 0 {
		return nil, errors.Join(append([]error{errors.New("no operator that serves the namespace has published its images")}, obstacles...)...)
	}
	compiled, err := rules.Compile(operators[at].Settings, operators[at].Rules)
	if err != nil {
		return nil, err
	}
	return rules.Render(compiled, resource, &listingFacts{
		Listing: true, AssignedIDs: operators[at].AssignedIDs, AgentConfig: cluster.AgentConfig{Backups: protocol.Encode(&protocol.BackupConfig{Repository: stored})},
	})
}

// awaitEnd gives up on a pod that does not start.
func awaitEnd(ctx context.Context, reader client.Reader, job client.Object) (ended *corev1.Pod, err error) {
	const patience = 3 * time.Minute
	began := time.Now()
	err = wait.PollUntilContextCancel(ctx, 500*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		var pods corev1.PodList
		if err := reader.List(ctx, &pods, client.InNamespace(job.GetNamespace()), client.MatchingLabels{batchv1.ControllerUidLabel: string(job.GetUID())}); err != nil {
			return false, err
		}
		if len(pods.Items) > 0 {
			ended = &pods.Items[0]
		}
		phase := cmp.Or(ended, &corev1.Pod{}).Status.Phase
		if (phase == "" || phase == corev1.PodPending) && time.Since(began) > patience {
			return false, fmt.Errorf("the Job %s %s", job.GetName(), members.Trouble(ended))
		}
		return phase == corev1.PodSucceeded || phase == corev1.PodFailed, nil
	})
	return ended, err
}
