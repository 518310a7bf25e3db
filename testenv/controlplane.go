package testenv

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// controllers are those that have work to do without nodes.
const controllers = "garbagecollector,namespace,serviceaccount,statefulset,deployment,replicaset,disruption," +
	"pvc-protection,pv-protection,clusterrole-aggregation,resourcequota"

// ControlPlaneOptions configures StartControlPlane.
type ControlPlaneOptions struct {
	// CRDPaths are files or directories of CustomResourceDefinitions.
	CRDPaths []string
}

// ControlPlane is a real API server, etcd and controller manager. It has no
// nodes: pods are created and deleted, but never run.
type ControlPlane struct {
	API

	tether      *tether
	environment *envtest.Environment
	manager     *exec.Cmd
}

// StartControlPlane starts a control plane that lasts until Stop, or until this process ends.
func StartControlPlane(ctx context.Context, opts ControlPlaneOptions) (*ControlPlane, error) {
	kube, err := kubernetesTools.find(ctx, "kubectl", "kube-apiserver", "kube-controller-manager")
	if err != nil {
		return nil, err
	}
	etcd, err := etcdTools.find(ctx, "etcd")
	if err != nil {
		return nil, err
	}
	tether, err := newTether(ctx, "controlplane")
	if err != nil {
		return nil, err
	}
	p := &ControlPlane{tether: tether}
	if err = p.startAPIServer(kube, etcd["etcd"], opts); err == nil {
		// The garbage collector would take up to 30 s to notice CRDs installed after its start.
		err = p.startControllers(ctx, kube["kube-controller-manager"])
	}
	if err != nil {
		p.Stop()
		return nil, fmt.Errorf("starting a control plane: %w", err)
	}
	return p, nil
}

// Stop ends the servers and removes their files.
func (p *ControlPlane) Stop() {
	end(p.manager, syscall.SIGKILL)
	if p.environment != nil {
		_ = p.environment.Stop() // the tether ends whatever this leaves
		p.environment = nil
	}
	p.tether.cut()
}

func (p *ControlPlane) startAPIServer(kube programs, etcdPath string, opts ControlPlaneOptions) error {
	log, err := os.Create(p.tether.path("apiserver.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	etcd := &envtest.Etcd{DataDir: p.tether.path("etcd-data"), Err: log}
	if etcd.Path, err = p.tether.wrap(etcdPath); err != nil {
		return err
	}
	server, err := p.apiServer(kube["kube-apiserver"])
	if err != nil {
		return err
	}
	server.Err = log
	p.environment = &envtest.Environment{
		ControlPlane:             envtest.ControlPlane{APIServer: server, Etcd: etcd, KubectlPath: kube["kubectl"]},
		CRDInstallOptions:        envtest.CRDInstallOptions{Paths: opts.CRDPaths, MaxTime: time.Minute},
		ErrorIfCRDPathMissing:    true,
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: 2 * time.Minute,
		ControlPlaneStopTimeout:  3 * time.Second,
	}
	config, err := p.environment.Start()
	if err != nil {
		return withLog(err, log.Name())
	}
	if err := writeKubeconfig(p.tether.path("kubeconfig"), config); err != nil {
		return err
	}
	return p.connect(p.tether.dir, kube["kubectl"])
}

func (p *ControlPlane) apiServer(program string) (*envtest.APIServer, error) {
	path, err := p.tether.wrap(program)
	if err != nil {
		return nil, err
	}
	flags, err := auditFlags(p.tether.dir)
	if err != nil {
		return nil, err
	}
	flags["enable-admission-plugins"] = "OwnerReferencesPermissionEnforcement"
	flags["service-cluster-ip-range"] = "10.96.0.0/16" // envtest's default holds only 254 Services
	flags["shutdown-watch-termination-grace-period"] = "1s"
	server := &envtest.APIServer{Path: path, CertDir: p.tether.dir}
	for name, value := range flags {
		server.Configure().Set(name, value)
	}
	return server, nil
}

func (p *ControlPlane) startControllers(ctx context.Context, program string) error {
	p.manager = exec.CommandContext(context.WithoutCancel(ctx), program,
		"--kubeconfig="+p.Kubeconfig, "--controllers="+controllers, "--leader-elect=false", "--secure-port=0",
		"--kube-api-qps=1000", "--kube-api-burst=2000")
	log := p.tether.path("controllers.log")
	if err := p.tether.start(p.manager, log); err != nil {
		return err
	}
	return withLog(p.awaitControllers(ctx), log)
}
