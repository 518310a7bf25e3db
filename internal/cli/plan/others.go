package plan

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pgsteady/pgsteady/internal/cli/plan/dryrun"
	"github.com/pgsteady/pgsteady/internal/kube"
)

// What the objects of other kinds in the input mean to the resources beside them.

var (
	// assumed are the kinds that resources wait for.
	assumed       = []schema.GroupVersionKind{kube.NamespaceKind, kube.SecretKind, kube.ConfigMapKind, kube.StorageClassKind, kube.VolumeKind}
	clusterScoped = []schema.GroupVersionKind{kube.NamespaceKind, kube.StorageClassKind, kube.VolumeKind}
)

// assume takes an object of the input as applied, if resources can wait for its kind.
func (p *planning) assume(ctx context.Context, object *unstructured.Unstructured) error {
	kind := object.GroupVersionKind()
	if p.Delete || !slices.Contains(assumed, kind) {
		p.notePromise(object)
		return nil
	}
	live, err := p.dryRun.Current(ctx, dryrun.KeyOf(object))
	if lacksRight(err) {
		return nil // It may be another application's. If a resource needs it, that says so.
	}
	if err != nil {
		return err
	}
	switch kind {
	case kube.NamespaceKind:
		object.SetLabels(overlay(map[string]string{corev1.LabelMetadataName: object.GetName()}, object.GetLabels()))
	case kube.SecretKind:
		if !encode(object) {
			p.promised[client.ObjectKeyFromObject(object).String()] = "the decryption of " + object.GetName()
			return nil
		}
	}
	if live != nil {
		object = over(live, object)
	}
	return p.dryRun.Put(object)
}

// encode moves a Secret's stringData to its data. It is false for a Secret that is encrypted for Git.
func encode(secret *unstructured.Unstructured) bool {
	plain, _, _ := unstructured.NestedStringMap(secret.Object, "stringData")
	for key, value := range plain {
		if unstructured.SetNestedField(secret.Object, base64.StdEncoding.EncodeToString([]byte(value)), "data", key) != nil {
			return false
		}
	}
	delete(secret.Object, "stringData")
	return secret.Object["sops"] == nil && runtime.DefaultUnstructuredConverter.FromUnstructured(secret.Object, &corev1.Secret{}) == nil
}

// over adds a manifest's labels, annotations and keys to a live object. What it lacks may be another manager's, and stays.
func over(live, wanted *unstructured.Unstructured) *unstructured.Unstructured {
	merged := live.DeepCopy()
	merged.SetLabels(overlay(live.GetLabels(), wanted.GetLabels()))
	merged.SetAnnotations(overlay(live.GetAnnotations(), wanted.GetAnnotations()))
	if data := kube.Field[map[string]any](wanted, "data"); len(data) > 0 {
		all := map[string]any{}
		maps.Copy(all, kube.Field[map[string]any](merged, "data"))
		maps.Copy(all, data)
		merged.Object["data"] = all
	}
	return merged
}

// notePromise remembers the Secret that another controller will make of an object, as those of sealed-secrets,
// external-secrets and cert-manager do. What it will hold cannot be known.
func (p *planning) notePromise(object *unstructured.Unstructured) {
	text := func(path ...string) string { return kube.Field[string](object, path...) }
	name := cmp.Or(text("spec", "secretName"), text("spec", "target", "name"), text("spec", "destination", "name"))
	if strings.HasSuffix(object.GetKind(), "Secret") {
		name = cmp.Or(name, object.GetName())
	}
	if name != "" {
		p.promised[object.GetNamespace()+"/"+name] = fmt.Sprintf("the %s %s", object.GetKind(), object.GetName())
	}
}

// promisedIn names who will make a Secret that a message is about, or is "".
func (p *planning) promisedIn(namespace, message string) string {
	words := strings.FieldsFunc(message, func(r rune) bool { return strings.ContainsRune(" ,;:", r) })
	for i, word := range words {
		if i > 0 && words[i-1] == "Secret" {
			if maker := cmp.Or(p.promised[namespace+"/"+word], p.promised[word]); maker != "" {
				return maker
			}
		}
	}
	return ""
}
