package testenv

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	defaultClass   = "local"
	volumesPerNode = 200
)

// RecycleVolumes empties the default class's volumes whose claims have been
// deleted, and offers them again. It is safe while other tests run.
func (c *Cluster) RecycleVolumes(ctx context.Context) error {
	c.recycling.Lock()
	defer c.recycling.Unlock()
	volumes, err := c.client.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("listing volumes: %w", err)
	}
	for _, volume := range volumes.Items {
		if volume.Status.Phase != corev1.VolumeReleased || volume.Spec.ClaimRef == nil || !c.madeVolume(&volume) {
			continue
		}
		path, patch := volume.Spec.Local.Path, []byte(`{"spec": {"claimRef": null}}`)
		err := inOrder(
			func() error { return os.RemoveAll(path) },
			func() error { return os.Mkdir(path, 0o755) },
			func() error {
				_, err := c.client.CoreV1().PersistentVolumes().Patch(ctx, volume.Name, types.MergePatchType, patch, metav1.PatchOptions{})
				return err
			})
		if err != nil {
			return fmt.Errorf("recycling volume %s: %w", volume.Name, err)
		}
	}
	return nil
}

// madeVolume keeps RecycleVolumes from emptying a directory that someone else's volume points to.
func (c *Cluster) madeVolume(volume *corev1.PersistentVolume) bool {
	for _, n := range c.nodes {
		if volume.Spec.Local != nil && volume.Spec.Local.Path == n.volumePath(volume.Name) {
			return volume.Spec.StorageClassName == defaultClass
		}
	}
	return false
}

func (n node) volumePath(name string) string { return filepath.Join(n.Dir, "volumes", name) }

// createVolumes makes those of the default class. They are directories, and as large as the machine's disk.
func (c *Cluster) createVolumes(ctx context.Context) error {
	err := c.createClass(ctx, &storagev1.StorageClass{
		ObjectMeta:  metav1.ObjectMeta{Name: defaultClass, Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}},
		Provisioner: "kubernetes.io/no-provisioner", AllowVolumeExpansion: new(true),
	})
	if err != nil {
		return err
	}
	return c.onEachNode(func(n node) error {
		for i := range volumesPerNode {
			volume := n.volume(defaultClass, fmt.Sprintf("%s-%d", n.Name, i+1), corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Ti")})
			if err := c.createVolume(ctx, volume); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *Cluster) createClass(ctx context.Context, class *storagev1.StorageClass) error {
	class.VolumeBindingMode = new(storagev1.VolumeBindingWaitForFirstConsumer)
	if _, err := c.client.StorageV1().StorageClasses().Create(ctx, class, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("creating storage class %s: %w", class.Name, err)
	}
	return nil
}

func (n node) volume(class, name string, capacity corev1.ResourceList) *corev1.PersistentVolume {
	onNode := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{
		{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{n.Name}},
	}}
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeSpec{
			StorageClassName:       class,
			AccessModes:            []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Capacity:               capacity,
			PersistentVolumeSource: corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: n.volumePath(name)}},
			NodeAffinity: &corev1.VolumeNodeAffinity{
				Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{onNode}},
			},
		},
	}
}

func (c *Cluster) createVolume(ctx context.Context, volume *corev1.PersistentVolume) error {
	if err := os.MkdirAll(volume.Spec.Local.Path, 0o755); err != nil {
		return err
	}
	if _, err := c.client.CoreV1().PersistentVolumes().Create(ctx, volume, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("creating volume %s: %w", volume.Name, err)
	}
	return nil
}
