package e2e

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

func TestANewPodRunsTheSameImageAfterItsTagHasMoved(t *testing.T) {
	testenv.LongOnly(t)
	inParallel(t)
	s := newSite(t)
	const image = testenv.PostgresRepository + ":moving"
	moveTo := func(major int) {
		printed, err := exec.CommandContext(t.Context(), "buildah", "tag", testenv.PostgresImage(major), image).CombinedOutput()
		require.NoError(t, err, "%s", printed)
		require.NoError(t, nodes.LoadImage(t.Context(), image))
	}
	moveTo(17)
	s.start("image: "+image, "rollout: {windows: ['00:00-24:00']}")
	first := kubetest.Get[corev1.Pod](s.Space, "shop-0")
	kubetest.AwaitObject(s.Space, shop, "to have the digest", func(set *appsv1.StatefulSet) bool { return set.Spec.Template.Spec.Containers[0].Image != image })

	// PostgreSQL 15 could not start on this volume.
	moveTo(15)
	s.AwaitCondition(shop, v1.ConditionRestartPending, "False", "UpToDate")
	require.Equal(t, first.UID, kubetest.Get[corev1.Pod](s.Space, "shop-0").UID)
	s.Kubectl("delete", "pod", "shop-0")
	s.awaitAnswer("shop-0", "SELECT left(version(), 13)", "PostgreSQL 17")
	require.Equal(t, first.Status.ContainerStatuses[0].ImageID, kubetest.Get[corev1.Pod](s.Space, "shop-0").Status.ContainerStatuses[0].ImageID)
}
