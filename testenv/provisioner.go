package testenv

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Provisioner does for the claims of one namespace what a storage driver would. Each gets a disk of its true size, on its pod's node.
type Provisioner struct {
	// Growing is the class whose volumes grow while they are mounted. They have at least 300Mi. Those of Fixed do not grow.
	Growing, Fixed string

	cluster   *Cluster
	namespace string
	stop      func()

	mutex sync.Mutex
	// disks are by the uid of their claim.
	disks map[types.UID]*disk
}

// StartProvisioner creates the two classes, and serves them until Stop.
func (c *Cluster) StartProvisioner(ctx context.Context, namespace string) (*Provisioner, error) {
	p := &Provisioner{Growing: namespace + "-growing", Fixed: namespace + "-fixed", cluster: c, namespace: namespace, disks: map[types.UID]*disk{}}
	for _, name := range []string{p.Growing, p.Fixed} {
		err := c.createClass(ctx, &storagev1.StorageClass{
			ObjectMeta: metav1.ObjectMeta{Name: name}, Provisioner: "testenv.pgsteady.io/loop", AllowVolumeExpansion: new(name == p.Growing),
		})
		if err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	// A failure is a node or an API server that a test has taken away, and so is tried again.
	running.Go(func() {
		wait.UntilWithContext(ctx, func(ctx context.Context) { _ = p.serve(ctx) }, 300*time.Millisecond)
	})
	p.stop = func() {
		cancel()
		running.Wait()
	}
	return p, nil
}

// Stop removes the classes, and all of their volumes.
func (p *Provisioner) Stop(ctx context.Context) error {
	p.stop()
	var failures []error
	for uid := range p.disks {
		failures = append(failures, p.remove(ctx, uid))
	}
	for _, name := range []string{p.Growing, p.Fixed} {
		failures = append(failures, p.cluster.client.StorageV1().StorageClasses().Delete(ctx, name, metav1.DeleteOptions{}))
	}
	return errors.Join(failures...)
}

func (p *Provisioner) serve(ctx context.Context) error {
	claims, err := p.cluster.client.CoreV1().PersistentVolumeClaims(p.namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	var failures []error
	unclaimed := maps.Clone(p.disks)
	for _, claim := range claims.Items {
		delete(unclaimed, claim.UID)
		switch d := p.disks[claim.UID]; {
		case !slices.Contains([]string{p.Growing, p.Fixed}, ptr.Deref(claim.Spec.StorageClassName, "")):
		case claim.Spec.VolumeName == "" && claim.Annotations[selectedNode] != "":
			failures = append(failures, p.provision(ctx, &claim))
		case d != nil && claim.Status.Phase == corev1.ClaimBound && claim.Spec.Resources.Requests.Storage().Value() > d.bytes:
			failures = append(failures, p.expand(ctx, &claim, d))
		}
	}
	for uid := range unclaimed {
		failures = append(failures, p.remove(ctx, uid))
	}
	return errors.Join(failures...)
}

const selectedNode = "volume.kubernetes.io/selected-node"

func (p *Provisioner) provision(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	n, err := p.cluster.node(claim.Annotations[selectedNode])
	if err != nil {
		return err
	}
	class := *claim.Spec.StorageClassName
	d := p.disks[claim.UID]
	if d == nil {
		d = &disk{node: n, name: "pvc-" + string(claim.UID), format: map[string]string{p.Growing: "xfs", p.Fixed: "ext4"}[class], bytes: claim.Spec.Resources.Requests.Storage().Value()}
		p.disks[claim.UID] = d
	}
	if err := d.mount(ctx); err != nil {
		return err
	}
	volume := d.node.volume(class, d.name, claim.Spec.Resources.Requests)
	volume.Spec.ClaimRef = &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID}
	return p.cluster.createVolume(ctx, volume)
}

func (p *Provisioner) expand(ctx context.Context, claim *corev1.PersistentVolumeClaim, d *disk) error {
	size, core := claim.Spec.Resources.Requests.Storage(), p.cluster.client.CoreV1()
	patch := func(part string) []byte { return fmt.Appendf(nil, `{%q: {"capacity": {"storage": %q}}}`, part, size) }
	if err := d.grow(ctx, size.Value()); err != nil {
		return err
	}
	if _, err := core.PersistentVolumeClaims(p.namespace).Patch(ctx, claim.Name, types.MergePatchType, patch("status"), metav1.PatchOptions{}, "status"); err != nil {
		return err
	}
	if _, err := core.PersistentVolumes().Patch(ctx, d.name, types.MergePatchType, patch("spec"), metav1.PatchOptions{}); err != nil {
		return err
	}
	d.bytes = size.Value()
	return nil
}

func (p *Provisioner) remove(ctx context.Context, claim types.UID) error {
	d := p.disks[claim]
	err := errors.Join(d.remove(ctx), client.IgnoreNotFound(p.cluster.client.CoreV1().PersistentVolumes().Delete(ctx, d.name, metav1.DeleteOptions{})))
	if err == nil {
		delete(p.disks, claim)
	}
	return err
}

// Fill takes all the room that is left on a claim's volume. Its node must be on.
func (p *Provisioner) Fill(ctx context.Context, claim string) error {
	return p.onDisk(ctx, claim, (*disk).fill)
}

// Free undoes Fill, unless the claim has gone. Its node must be on.
func (p *Provisioner) Free(ctx context.Context, claim string) error {
	if err := p.onDisk(ctx, claim, (*disk).free); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

func (p *Provisioner) onDisk(ctx context.Context, name string, do func(*disk, context.Context) error) error {
	claim, err := p.cluster.client.CoreV1().PersistentVolumeClaims(p.namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if d := p.disks[claim.UID]; d != nil {
		return do(d, ctx)
	}
	return fmt.Errorf("the claim %s has no disk", name)
}
