package deploy_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

func TestTheReleasedChartNamesTheReleasedImages(t *testing.T) {
	t.Parallel()
	dist := t.TempDir()
	release := []string{"-C", "..", "VERSION=v1.2.3", "REGISTRY=registry.example/team", "DIST=" + dist, "HELM=" + helm(t)}
	run(t, "make", append(release, "release-chart")...)
	all := rendered(t, filepath.Join(dist, "pgsteady-1.2.3.tgz"), "")
	require.Len(t, all, len(rendered(t, "chart", "")))

	operator := all.operatorPod(t).Spec.Containers[0]
	images := []string{operator.Image}
	for _, argument := range operator.Args {
		if setting, found := strings.CutPrefix(argument, "--postgres-image="); found {
			images = append(images, setting[len("17="):])
		}
	}
	want, extended := []string{"registry.example/team/pgsteady:v1.2.3"}, []string{}
	for _, major := range []string{"14", "15", "16", "17", "18"} {
		image := "registry.example/team/pgsteady-postgres:" + major + "-v1.2.3"
		want, extended = append(want, image), append(extended, image+"-extended")
	}
	require.Equal(t, want, images)
	pushes := strings.Fields(strings.ReplaceAll(run(t, "make", append(release, "--dry-run", "release-push")...), ";", " "))
	require.Subset(t, pushes, append(images, extended...))

	output, err := try(exec.CommandContext(t.Context(), "make", "-C", "..", "release-chart", "REGISTRY="))
	require.Error(t, err)
	require.Contains(t, output, "Set REGISTRY")
}

func TestTheBinaryFromAnArchiveWorksAlone(t *testing.T) {
	t.Parallel()
	dist, bin, platform := t.TempDir(), t.TempDir(), runtime.GOOS+"-"+runtime.GOARCH
	run(t, "make", "-C", "..", "release-archives", "VERSION=v1.2.3", "DIST="+dist, "PLATFORMS="+platform)
	run(t, "sh", "-c", `cd "$0" && sha256sum --check SHA256SUMS`, dist)
	run(t, "tar", "-xzf", filepath.Join(dist, "pgsteady-v1.2.3-"+platform+".tar.gz"), "-C", bin)
	require.NoError(t, os.RemoveAll(dist))
	requireWorkingInstallation(t, bin)
}

// It installs the last commit. The clone is gone before the binary runs, so no file of it can help.
func TestTheBinaryFromAGitURLWorksAlone(t *testing.T) {
	t.Parallel()
	clone, prefix := t.TempDir(), t.TempDir()
	run(t, "git", "clone", "--depth=1", "file://"+kubetest.Root(), clone)
	run(t, "make", "-C", clone, "install", "VERSION=v1.2.3", "PREFIX="+prefix)
	require.NoError(t, os.RemoveAll(clone))
	requireWorkingInstallation(t, filepath.Join(prefix, "bin"))
}

func requireWorkingInstallation(t *testing.T, bin string) {
	s := kubetest.NewSpace(t, kubetest.ControlPlane(t))
	home, pgsteady := t.TempDir(), filepath.Join(bin, "pgsteady")
	command := func(kubeconfig, program string, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "PATH=" + bin, "KUBECONFIG=" + kubeconfig}
		return cmd
	}
	expect := func(status int, text, program string, args ...string) {
		t.Helper()
		cmd := command(s.API.Kubeconfig, program, args...)
		output, err := try(cmd)
		require.Equal(t, status, cmd.ProcessState.ExitCode(), "%v: %s", err, output)
		require.Contains(t, output, text)
	}
	shop := kubetest.Cluster("shop")
	expect(0, "pgsteady v1.2.3", s.API.KubectlPath, "pgsteady", "version")
	expect(0, "render", s.API.KubectlPath, "__complete", "pgsteady", "ren")
	expect(0, "kind: StatefulSet", pgsteady, "render", "-f", fileWith(t, shop))
	expect(1, "shop-rw", pgsteady, "plan", "-n", s.Name, "-f", fileWith(t, shop))

	account, err := s.API.ServiceAccountKubeconfig(t.Context(), "pgsteady-system", "pgsteady")
	require.NoError(t, err)
	var log strings.Builder
	operator := command(account, pgsteady, "operator", "--namespaces", s.Name)
	operator.Stderr = &log
	require.NoError(t, operator.Start())
	defer func() {
		assert.NoError(t, operator.Process.Signal(syscall.SIGTERM))
		assert.NoError(t, operator.Wait())
		if t.Failed() {
			t.Log(log.String())
		}
	}()
	s.Apply(shop)
	kubetest.AwaitObject(s, "shop-0", "to exist", func(*corev1.Pod) bool { return true })
	s.AwaitCondition("shop", "Reconciling", "True", "WaitingForVolumes")
	s.AwaitRest()
	expect(0, "", pgsteady, "plan", "-n", s.Name, "-f", fileWith(t, shop))
}
