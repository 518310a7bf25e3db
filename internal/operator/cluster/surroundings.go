package cluster

import (
	"cmp"
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/kube/pki"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/credentials"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/source"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/volumes"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// What a pass reads beside the cluster's own objects. watches.go brings a pass when one of these changes.

// userSecrets reads the user's Secrets that a cluster names. One that does not exist is left out.
func (r *Reconciler) userSecrets(ctx context.Context, resource *unstructured.Unstructured) (credentials.UserSecrets, error) {
	found := credentials.UserSecrets{}
	for _, name := range credentials.SecretsNamedBy(resource) {
		secret, err := r.Secrets.Get(ctx, client.ObjectKey{Namespace: resource.GetNamespace(), Name: name})
		if client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		found[name] = secret
	}
	return found, nil
}

func (r *Reconciler) cordoned(ctx context.Context, pods map[int]*corev1.Pod) (map[string]bool, error) {
	cordoned := map[string]bool{}
	for _, pod := range pods {
		node, err := kube.Get(ctx, r.cache, kube.NodeKind, client.ObjectKey{Name: pod.Spec.NodeName})
		if client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		cordoned[pod.Spec.NodeName] = isCordoned(node)
	}
	return cordoned, nil
}

func (r *Reconciler) storageClasses(ctx context.Context) (volumes.Classes, error) {
	classes, err := kube.List(ctx, r.cache, kube.StorageClassKind)
	if err != nil {
		return nil, ignoreForbidden(err)
	}
	return decodeByName[storagev1.StorageClass](classes)
}

// backupRequests are the backups that a cluster has yet to take, oldest first.
func (r *Reconciler) backupRequests(ctx context.Context, resource *v1.Postgres) (requests []protocol.BackupRequest, err error) {
	backups, err := kube.List(ctx, r.cache, v1.BackupKind, client.InNamespace(resource.Namespace), client.MatchingFields{waitsFor: resource.Name})
	slices.SortFunc(backups, func(a, b *unstructured.Unstructured) int {
		return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), strings.Compare(a.GetName(), b.GetName()))
	})
	for _, backup := range backups {
		spec := kube.Field[v1.PostgresBackupSpec](backup, "spec")
		requests = append(requests, protocol.BackupRequest{
			ID: string(backup.GetUID()), Name: backup.GetName(), Type: spec.Type, Keep: spec.Keep, Label: kube.Field[string](backup, "status", "backup", "label"),
		})
	}
	return requests, err
}

// hasPodMonitors is true while the API server takes PodMonitors.
func (r *Reconciler) hasPodMonitors(ctx context.Context) (bool, error) {
	definition, err := kube.Get(ctx, r.cache, definitionKind, client.ObjectKey{Name: podMonitors}, client.UnsafeDisableDeepCopy)
	isEstablished := meta.IsStatusConditionTrue(kube.Field[v1.Progress](definition, "status").Conditions, "Established")
	return isEstablished && definition.GetDeletionTimestamp() == nil, client.IgnoreNotFound(err)
}

// sourceCluster reads the cluster whose backups are to be restored, for as long as that may be needed.
func (r *Reconciler) sourceCluster(ctx context.Context, observed *Observed) (found source.Cluster, err error) {
	wanted := cmp.Or(observed.Resource.Spec.Source, &v1.Source{}).Backup
	if wanted == nil || wanted.Cluster == "" || !StateOf(observed).needsOrigin() {
		return found, nil
	}
	name := client.ObjectKey{Namespace: cmp.Or(string(wanted.Namespace), observed.Resource.Namespace), Name: string(wanted.Cluster)}
	if len(r.Namespaces) > 0 && !slices.Contains(r.Namespaces, name.Namespace) {
		return found, nil
	}
	var stored *unstructured.Unstructured
	if found.Resource, stored, err = ReadInEffect(ctx, r.cache, name); found.Resource == nil {
		return found, err
	}
	asker, err := kube.Get(ctx, r.cache, kube.NamespaceKind, client.ObjectKey{Name: observed.Resource.Namespace})
	if client.IgnoreNotFound(err) != nil {
		return found, err
	}
	authority, err := kube.Get(ctx, r.cache, kube.SecretKind, client.ObjectKey{Namespace: name.Namespace, Name: credentials.AuthoritySecret(name.Name)})
	if client.IgnoreNotFound(err) != nil {
		return found, err
	}
	keys := kube.Field[map[string][]byte](authority, "data")
	found.Authority = pki.KeyPair{Certificate: string(keys[corev1.TLSCertKey]), Key: string(keys[corev1.TLSPrivateKeyKey])}
	found.AskerLabels, found.Now = asker.GetLabels(), observed.Now
	found.Secrets, err = r.userSecrets(ctx, stored)
	return found, err
}
