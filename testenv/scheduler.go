package testenv

import (
	"context"
	"os/exec"
	"syscall"
)

// StartScheduler binds pods to the Nodes that a test makes up, until stop is called. They still never run.
func (a *API) StartScheduler(ctx context.Context) (stop func(), err error) {
	kube, err := kubernetesTools.find(ctx, "kube-scheduler")
	if err != nil {
		return nil, err
	}
	tether, err := newTether(ctx, "scheduler")
	if err != nil {
		return nil, err
	}
	scheduler := exec.CommandContext(context.WithoutCancel(ctx), kube["kube-scheduler"],
		"--kubeconfig="+a.Kubeconfig, "--leader-elect=false", "--secure-port=0", "--cert-dir="+tether.dir)
	if err := tether.start(scheduler, tether.path("scheduler.log")); err != nil {
		tether.cut()
		return nil, err
	}
	return func() {
		end(scheduler, syscall.SIGKILL)
		tether.cut()
	}, nil
}
