package kept

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/cli/overview"
	"github.com/pgsteady/pgsteady/internal/cli/repository"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Each function here says in some phrases what remains after a removal, or that it could not look.

const notLookedFor = "not looked for: "

func (s Store) otherData(ctx context.Context, namespace string) (phrases []string) {
	all, err := s.List(ctx, namespace)
	if err != nil {
		return []string{notLookedFor + "other kept data: " + err.Error()}
	}
	for _, data := range all {
		var names []string
		for _, object := range data.Objects {
			names = append(names, object.String())
		}
		phrases = append(phrases, "of "+data.Resource+": "+strings.Join(names, ", "))
	}
	return phrases
}

func (s Store) copiesOf(ctx context.Context, data Data) (phrases []string) {
	for _, kind := range []string{claimKind, secretKind, configMapKind} {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(kind + "List"))
		if err := s.Client.List(ctx, list, client.InNamespace(data.Namespace), client.MatchingLabels{engine.DataLabel: "true"}); err != nil {
			phrases = append(phrases, notLookedFor+"copies: "+err.Error())
		}
		for _, object := range list.Items {
			if resource, _ := engine.Keepers(&object); resource == "" && object.Annotations[engine.RecordAnnotation] == data.Resource {
				phrases = append(phrases, kind+" "+object.Name+", a copy that somebody made")
			}
		}
	}
	return phrases
}

// tracesOf covers what outlives the deletion of an object.
func (s Store) tracesOf(ctx context.Context, data Data, gone []Object) (phrases []string) {
	hadClaims := slices.ContainsFunc(gone, func(object Object) bool { return object.Kind == claimKind })
	for _, object := range gone {
		// Kubernetes lifts this one at once, as no pod uses the claim.
		if holders := slices.DeleteFunc(slices.Clone(object.finalizers), func(name string) bool { return name == "kubernetes.io/pvc-protection" }); len(holders) > 0 {
			phrases = append(phrases, fmt.Sprintf("%s, until it loses the finalizer %s", object, strings.Join(holders, ", ")))
		}
		if strings.HasPrefix(object.Resource, v1.RoleKind.Kind+"/") && (object.Resource == data.Resource || !hadClaims) {
			phrases = append(phrases, "the login of "+object.Resource+", for as long as its server's data does")
		}
		if object.volume == "" {
			continue
		}
		var volume corev1.PersistentVolume
		switch err := s.Client.Get(ctx, client.ObjectKey{Name: object.volume}, &volume); {
		case apierrors.IsNotFound(err):
		case err != nil:
			phrases = append(phrases, "PersistentVolume "+object.volume+" with the data, if its reclaim policy is Retain")
		case volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain:
			phrases = append(phrases, "PersistentVolume "+object.volume+" with the data, since its reclaim policy is Retain")
		}
	}
	return phrases
}

func (d Data) cluster() (key client.ObjectKey, is bool) {
	name, is := strings.CutPrefix(d.Resource, v1.PostgresKind.Kind+"/")
	return client.ObjectKey{Namespace: d.Namespace, Name: name}, is
}

func (s Store) backupsOf(ctx context.Context, data Data) []string {
	name, isCluster := data.cluster()
	if !isCluster {
		return nil
	}
	resource, err := repository.Kept(ctx, s.Client, name)
	if err != nil {
		return []string{"its backups, if it had any"}
	}
	return []string{"its backups, in " + protocol.Encode(&resource.Spec.Backup.Repository) + ", and the Secrets that open them"}
}

func (s Store) dependentsOf(ctx context.Context, data Data) (phrases []string) {
	name, isCluster := data.cluster()
	if !isCluster {
		return nil
	}
	found, unread := overview.Dependents(ctx, s.Client, name, false)
	for _, dependent := range found {
		phrases = append(phrases, dependent.GetKind()+" "+dependent.GetName()+", which names the cluster")
	}
	for _, phrase := range unread {
		phrases = append(phrases, notLookedFor+phrase)
	}
	return phrases
}
