package cluster_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/internal/testing/simpod"
)

func (s shop) newClass(suffix string, expands bool) string {
	s.T.Helper()
	class := &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: s.Name + suffix}, Provisioner: "example.com/none", AllowVolumeExpansion: &expands}
	require.NoError(s.T, s.Client.Create(s.T.Context(), class))
	return class.Name
}

func (s shop) awaitClaims(wanted string) {
	s.T.Helper()
	const each = `{range .items[*]}{.metadata.name}={.spec.resources.requests.storage}{.spec.storageClassName} {end}`
	s.Await("the claims "+wanted, func() error {
		if got := strings.NewReplacer(s.Name, "", "pgsteady-", "").Replace(s.Kubectl("get", "pvc", "--output=jsonpath="+each)); got != wanted {
			return fmt.Errorf("they are %s", got)
		}
		return nil
	})
}

func (s shop) awaitSize(size string) {
	s.T.Helper()
	kubetest.AwaitObject(s.Space, "shop", "to have "+size+" in effect", func(resource *v1.Postgres) bool {
		status := resource.Status
		return status.ObservedGeneration == resource.Generation && status.StorageSize != nil && status.StorageSize.String() == size
	})
}

func (s shop) awaitReady() *v1.Postgres {
	s.T.Helper()
	return s.AwaitCondition("shop", v1.ConditionReady, metav1.ConditionTrue, "Ready")
}

// limitedShop has a volume that could grow, but for a LimitRange.
func limitedShop(t *testing.T) shop {
	t.Helper()
	s := newShop(t)
	class := s.newClass("-a", true)
	s.operator.Start()
	s.run("storage: {size: 1Gi, storageClassName: " + class + "}")
	s.Apply("{apiVersion: v1, kind: LimitRange, metadata: {name: small}, spec: {limits: [{type: PersistentVolumeClaim, max: {storage: 2Gi}}]}}")
	s.Await("the limit to hold", func() error {
		if _, err := s.Try("", "patch", "pvc/pgsteady-shop-0", "--dry-run=server", `--patch={"spec": {"resources": {"requests": {"storage": "5Gi"}}}}`); err == nil {
			return errors.New("it does not")
		}
		return nil
	})
	return s
}

func TestARaisedSizeThatAQuotaRefusesCanBeUndone(t *testing.T) {
	t.Parallel()
	s := limitedShop(t)
	s.Patch("shop", "storage: {size: 5Gi}")
	require.Contains(t, s.AwaitStalled("shop", "CannotExpand"), "set spec.storage.size back to 1Gi")
	s.Patch("shop", "storage: {size: 1Gi}")
	require.Equal(t, "1Gi", s.awaitReady().Status.StorageSize.String())
}

func TestARaisedSizeIsUndoneInPlaceUntilAVolumeHasGrown(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	class := s.newClass("-a", true)
	s.operator.Start()
	s.run("storage: {size: 1Gi, storageClassName: "+class+"}", manual)
	set := kubetest.Get[appsv1.StatefulSet](s.Space, "shop")

	s.Patch("shop", "storage: {size: 5Gi}")
	s.awaitClaims("shop-0=5Gi-a")
	s.Patch("shop", "storage: {size: 1Gi}")
	s.awaitReady()
	s.AwaitCondition("shop", v1.ConditionRestartPending, metav1.ConditionFalse, v1.ReasonUpToDate)

	s.Patch("shop", "storage: {size: 5120Mi}")
	s.mergeStatus(kubetest.Get[corev1.PersistentVolumeClaim](s.Space, "pgsteady-shop-0"), "{capacity: {storage: 5Gi}}")
	s.awaitSize("5Gi")
	s.Patch("shop", "storage: {size: 1Gi}")
	s.AwaitCondition("shop", v1.ConditionRestartPending, metav1.ConditionTrue, v1.ReasonVolumesOutdated)
	require.Equal(t, set.Spec, kubetest.Get[appsv1.StatefulSet](s.Space, "shop").Spec)
}

func TestAClassThatNeverGaveAVolumeIsCorrected(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	wrong, right := s.newClass("-a", true), s.newClass("-b", true)
	s.operator.Start()
	s.Apply(kubetest.Cluster("shop", "instances: 2", "storage: {size: 9Ti, storageClassName: "+wrong+", wal: {size: 1Gi, storageClassName: "+wrong+"}}"))
	s.awaitPod("shop-1")
	s.Patch("shop", "storage: {storageClassName: "+right+"x}")
	require.Contains(t, s.AwaitStalled("shop", v1.ReasonNoStorageClass), "did you mean "+right)
	s.Patch("shop", "storage: {size: 1Gi, storageClassName: "+right+", wal: null}")
	s.awaitClaims("shop-0=1Gi-b shop-1=1Gi-b")
	simpod.Start(t, s.API.Config, simpod.Options{Namespaces: []string{s.Name}, SkipSettling: true})
	s.awaitReady()
	s.AwaitCondition("shop", v1.ConditionRestartPending, metav1.ConditionFalse, v1.ReasonUpToDate)
	require.Equal(t, &right, kubetest.Get[appsv1.StatefulSet](s.Space, "shop").Spec.VolumeClaimTemplates[0].Spec.StorageClassName)
}

func TestAHeldMoveIsReleasedByARestartAndCanScaleAfterwards(t *testing.T) {
	t.Parallel()
	closed := "rollout: {windows: ['" + time.Now().UTC().AddDate(0, 0, 3).Format("Mon") + " 01:00-02:00']}"
	s := playedShop(t, "instances: 2", closed, "deletionPolicy: Delete")
	s.Patch("shop", "storage: {size: 2Gi}")
	held := s.AwaitCondition("shop", v1.ConditionRestartPending, metav1.ConditionTrue, v1.ReasonVolumesOutdated)
	require.Regexp(t, "which its class cannot do in place, and each will copy about 200Mi; that is held until the window at", fmt.Sprint(held.Status.Conditions))
	s.awaitReady()
	s.awaitClaims("shop-0=1Gi shop-1=1Gi")

	s.Kubectl("rollout", "restart", "statefulset/shop")
	s.awaitClaims("shop-2=2Gi shop-3=2Gi")
	s.awaitReady()
	s.AwaitCondition("shop", v1.ConditionRestartPending, metav1.ConditionFalse, v1.ReasonUpToDate)
	s.Patch("shop", "instances: 3")
	s.awaitClaims("shop-2=2Gi shop-3=2Gi shop-4=2Gi")
	s.awaitReady()
	s.Patch("shop", "instances: 1")
	s.awaitClaims("shop-2=2Gi")
	s.Patch("shop", "hibernated: true")
	s.AwaitCondition("shop", v1.ConditionReady, metav1.ConditionTrue, v1.ReasonHibernated)
	s.Patch("shop", "hibernated: false")
	require.Equal(t, "shop-2", s.awaitReady().Status.Primary)
}

// stuckInAMove returns a function that lets the move go on. Until then, the second new member gets no claim.
func stuckInAMove(t *testing.T, spec ...string) (shop, func()) {
	t.Helper()
	s := playedShop(t, append(spec, "instances: 2")...)
	s.Apply("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: pgsteady-shop-3}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}")
	s.Patch("shop", "storage: {size: 512Mi}")
	s.AwaitStalled("shop", v1.ReasonNameConflict)
	s.awaitClaims("shop-0=1Gi shop-2=512Mi shop-3=1Mi")
	return s, func() { s.Kubectl("delete", "pvc/pgsteady-shop-3") }
}

func TestAMoveBringsBackALostPodAndOutlastsItsResource(t *testing.T) {
	t.Parallel()
	s, release := stuckInAMove(t)
	lost := s.awaitPod("shop-0")
	require.NoError(t, s.Client.Delete(t.Context(), lost))
	kubetest.AwaitObject(s.Space, "shop-0", "to be back", func(pod *corev1.Pod) bool { return pod.UID != lost.UID })

	s.Kubectl("delete", "pgs/shop", "--cascade=foreground")
	s.AwaitGone("pod", "shop-2")
	release()
	s.Apply(kubetest.Cluster("shop", "instances: 2", "storage: {size: 512Mi}"))
	require.Equal(t, []string{"pgsteady-shop-0"}, s.awaitReady().Status.Storage.Kept)
	s.awaitClaims("shop-0=1Gi shop-2=512Mi shop-3=512Mi")
}

func TestDeletionInTheMiddleOfAMoveLeavesNothing(t *testing.T) {
	t.Parallel()
	s, release := stuckInAMove(t, "deletionPolicy: Delete")
	s.Kubectl("delete", "pgs/shop")
	release()
	s.AwaitObjects("shop", nil)
}

func TestAMoveThatCannotGoOnIsTakenBack(t *testing.T) {
	t.Parallel()
	s, _ := stuckInAMove(t)
	s.Patch("shop", "storage: {size: 1Gi}")
	require.Equal(t, "shop-0", s.awaitReady().Status.Primary)
	s.awaitClaims("shop-0=1Gi shop-1=1Gi shop-3=1Mi")
}
