package kube

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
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
	ServiceKind        = corev1.SchemeGroupVersion.WithKind("Service")
	StatefulSetKind    = appsv1.SchemeGroupVersion.WithKind("StatefulSet")
	StorageClassKind   = storagev1.SchemeGroupVersion.WithKind("StorageClass")
	VolumeKind         = corev1.SchemeGroupVersion.WithKind("PersistentVolume")
)
