package kube

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The kinds of Kubernetes that pgsteady reads as unstructured objects.
var (
	ClaimKind          = corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim")
	ConfigMapKind      = corev1.SchemeGroupVersion.WithKind("ConfigMap")
	DeploymentKind     = appsv1.SchemeGroupVersion.WithKind("Deployment")
	JobKind            = batchv1.SchemeGroupVersion.WithKind("Job")
	NamespaceKind      = corev1.SchemeGroupVersion.WithKind("Namespace")
	NodeKind           = corev1.SchemeGroupVersion.WithKind("Node")
	PodKind            = corev1.SchemeGroupVersion.WithKind("Pod")
	SecretKind         = corev1.SchemeGroupVersion.WithKind("Secret")
	ServiceAccountKind = corev1.SchemeGroupVersion.WithKind("ServiceAccount")
	StatefulSetKind    = appsv1.SchemeGroupVersion.WithKind("StatefulSet")
)

// Blank returns an empty object of a kind.
func Blank(kind schema.GroupVersionKind) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	return object
}

// BlankList returns an empty list of a kind.
func BlankList(kind schema.GroupVersionKind) *unstructured.UnstructuredList {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	return list
}

// Find returns the object of a kind and name, or nil.
func Find(objects []*unstructured.Unstructured, kind schema.GroupVersionKind, name string) *unstructured.Unstructured {
	at := slices.IndexFunc(objects, func(object *unstructured.Unstructured) bool {
		return object.GroupVersionKind() == kind && object.GetName() == name
	})
	if at < 0 {
		return nil
	}
	return objects[at]
}

// Key names an object in a cache's index.
func Key(kind, namespace, name string) string { return kind + "/" + namespace + "/" + name }
