package testenv

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// servers are a Cluster's daemons, apart from its nodes.
var servers = []string{"relay", "etcd", "apiserver", "controllers", "scheduler", "dns", "proxy"}

// FreezeAPIServer suspends the API server: connections stay open, and nothing is answered.
func (c *Cluster) FreezeAPIServer() error { return c.daemon("apiserver").signal(syscall.SIGSTOP) }

// ThawAPIServer undoes FreezeAPIServer.
func (c *Cluster) ThawAPIServer() error { return c.daemon("apiserver").signal(syscall.SIGCONT) }

// writeCredentials makes the keys, and one kubeconfig for each side of the relay.
func (c *Cluster) writeCredentials(relayPort int) error {
	addresses := []net.IP{net.ParseIP(HostIP), net.ParseIP("10.96.0.1"), net.ParseIP("127.0.0.1")}
	certificate, key, err := cert.GenerateSelfSignedCertKey("kubernetes.default.svc", addresses,
		[]string{"kubernetes.default.svc.cluster.local"})
	if err != nil {
		return fmt.Errorf("making the API server's certificate: %w", err)
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return fmt.Errorf("making the key that signs tokens: %w", err)
	}
	token := rand.Text()
	admin := func(host string) *rest.Config {
		return &rest.Config{Host: host, BearerToken: token, TLSClientConfig: rest.TLSClientConfig{CAData: certificate}}
	}
	return errors.Join(
		os.WriteFile(c.path("tls.crt"), certificate, 0o600),
		os.WriteFile(c.path("tls.key"), key, 0o600),
		os.WriteFile(c.path("signing.key"), signingKey, 0o600),
		os.WriteFile(c.path("tokens.csv"), []byte(token+",admin,admin,system:masters\n"), 0o600),
		writeKubeconfig(c.path("inner-kubeconfig"), admin("https://"+HostIP+":6443")),
		writeKubeconfig(c.path("kubeconfig"), admin(fmt.Sprintf("https://127.0.0.1:%d", relayPort))),
	)
}

// startRelay opens a way in from the machine, on loopback. The script of that name says where it leads.
func (c *Cluster) startRelay(ctx context.Context, name string, port int) error {
	listen := fmt.Sprintf("TCP4-LISTEN:%d,bind=127.0.0.1,reuseaddr,nodelay,backlog=128,fork", port)
	return c.daemon(name).start(ctx, daemonAttributes(false), "socat", listen, "EXEC:./"+name+".sh,nofork")
}

// startServer starts a daemon in the cluster's network, and in its directory.
func (c *Cluster) startServer(ctx context.Context, name string, command ...string) error {
	enter := []string{"nsenter", "--net=" + networkPath(c.network())}
	return c.daemon(name).start(ctx, daemonAttributes(false), append(enter, command...)...)
}

func (c *Cluster) startAPIServer(ctx context.Context, tools programs) error {
	if err := c.startServer(ctx, "etcd", tools["etcd"], "--data-dir=etcd", "--logger=zap", "--unsafe-no-fsync",
		"--listen-client-urls=http://127.0.0.1:2379", "--advertise-client-urls=http://127.0.0.1:2379"); err != nil {
		return err
	}
	audit, err := auditFlags(c.dir)
	if err != nil {
		return err
	}
	command := []string{
		tools["kube-apiserver"], "--etcd-servers=http://127.0.0.1:2379",
		"--bind-address=" + HostIP, "--advertise-address=" + HostIP, "--service-cluster-ip-range=" + serviceSubnet,
		"--tls-cert-file=tls.crt", "--tls-private-key-file=tls.key", "--token-auth-file=tokens.csv",
		"--authorization-mode=RBAC", "--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=signing.key", "--service-account-signing-key-file=signing.key",
		"--kubelet-preferred-address-types=InternalIP",
	}
	for name, value := range audit {
		command = append(command, "--"+name+"="+value)
	}
	if err := c.startServer(ctx, "apiserver", command...); err != nil {
		return err
	}
	return c.awaitAPIServer(ctx, 2*time.Minute)
}

func (c *Cluster) awaitAPIServer(ctx context.Context, limit time.Duration) error {
	err := await(ctx, "the API server", limit, func(ctx context.Context) error {
		return c.client.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
	})
	return withLog(err, c.daemon("apiserver").logPath())
}

func (c *Cluster) startControllers(ctx context.Context, tools programs) error {
	shared := []string{
		"--kubeconfig=inner-kubeconfig", "--leader-elect=false", "--secure-port=0", "--kube-api-qps=500", "--kube-api-burst=1000",
	}
	manager := []string{
		tools["kube-controller-manager"], "--service-account-private-key-file=signing.key", "--root-ca-file=tls.crt",
		"--flex-volume-plugin-dir=" + c.path("plugins"),
		// Half the default, to keep faults of nodes short. It is still longer than Patroni's ttl.
		"--node-monitor-grace-period=25s", "--node-monitor-period=2s",
	}
	err := errors.Join(
		c.startServer(ctx, "controllers", append(manager, shared...)...),
		c.startServer(ctx, "scheduler", append([]string{tools["kube-scheduler"]}, shared...)...),
		c.startServer(ctx, "dns", tools["coredns"], "-conf", "Corefile"),
		// Gives the API server and Dial a way to Service addresses.
		c.startServer(ctx, "proxy", c.path("proxy.sh"), "control-plane"),
	)
	if err != nil {
		return err
	}
	return withLog(c.awaitControllers(ctx), c.daemon("controllers").logPath())
}
