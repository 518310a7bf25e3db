// Package member is the agent inside a member's pod. It waits at the start gate, runs Patroni,
// fences the primary, answers the probes, keeps the logins and the mounted files in effect, publishes its bulletin, serves
// metrics, archives, backs up and carries out the operator's orders.
//
// Its paths, ports and variables are those of rules/postgres/pod.cue.
package member

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/pgsteady/pgsteady/internal/agent/inpod"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

const (
	passwdFile    = "/pgsteady/bin/passwd"
	patroniConfig = inpod.ConfigDir + "/patroni.yaml"

	localServer = "user=postgres dbname=postgres"
)

type agent struct {
	cluster, pod, address string
	data                  DataDir
	pods                  corev1client.PodInterface
	configMaps            corev1client.ConfigMapInterface
	health                health
	watchdog              watchdog
	board                 board
	self                  *view[corev1.Pod]
	orders                *view[corev1.ConfigMap]
	// exporter is the address of postgres_exporter.
	exporter atomic.Pointer[string]
}

// Install copies this program into dir, from where the postgres container runs it.
func Install(dir string) error {
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return err
	}
	defer func() { _ = self.Close() }()
	installed, err := os.OpenFile(filepath.Join(dir, "pgsteady"), os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(installed, self)
	// The file must exist before it can be mounted. Run fills it, perhaps under another uid of the same group.
	passwd := filepath.Join(dir, filepath.Base(passwdFile))
	return errors.Join(err, installed.Close(), os.WriteFile(passwd, nil, 0o600), os.Chmod(passwd, 0o664))
}

// Run is the first process of the postgres container. It ends when Patroni does.
func Run(ctx context.Context) error {
	a, err := newAgent(ctx)
	if err != nil {
		return err
	}
	if err := nameUser(); err != nil {
		return err
	}
	if err := a.data.CheckPrograms(ctx); err != nil {
		return err
	}
	a.health.servesAsPrimary = func() bool { return a.watchdog.holdsLock() && a.data.servesAsPrimary() }
	a.health.hasCaughtUp = (&catchUp{replica: localServer}).check
	status := inpod.Status{Live: a.health.live, Ready: a.health.readyWithin(probePeriod, a.data), Monitored: a.isMonitored, Metrics: a.metrics()}
	if err := status.Serve(ctx); err != nil {
		return err
	}
	startTasks(context.WithoutCancel(ctx), reapOrphans) // The postmaster ends after the request to stop.
	a.board.post(func(b *protocol.InstanceStatus) { b.Version = protocol.Version })
	startTasks(ctx, a.keepExporter, a.publishBulletin, keepStandbyPassword, a.trySettings, a.watchDisk, a.watchAccess)
	for {
		if err := a.passGate(ctx); err != nil {
			if ctx.Err() != nil {
				return nil //nolint:nilerr // Told to stop while nothing ran.
			}
			return err
		}
		switch err := a.runPatroni(ctx); {
		case errors.Is(err, errRebuild):
			a.conclude(ctx, a.rebuild(ctx))
		case !errors.Is(err, errNoSource) && !errors.Is(err, errRetired):
			return err
		}
	}
}

// nameUser gives the uid the entry that PostgreSQL needs.
func nameUser() error {
	entry := fmt.Sprintf("postgres:x:%d:%d:PostgreSQL:/tmp:/bin/sh\n", os.Getuid(), os.Getgid())
	if err := os.WriteFile(passwdFile, []byte(entry), 0o600); err != nil {
		return fmt.Errorf("naming the user: %w", err)
	}
	return nil
}

func newAgent(ctx context.Context) (*agent, error) {
	config, err := rest.InClusterConfig()
	if err != nil {
		return nil, fmt.Errorf("this command runs only in a member's pod: %w", err)
	}
	config.QPS = -1
	watching, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	config.Timeout = requestTimeout
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	namespace, cluster, pod := os.Getenv("PGSTEADY_NAMESPACE"), os.Getenv("PGSTEADY_CLUSTER"), os.Getenv("PGSTEADY_POD")
	return &agent{
		cluster:    cluster,
		pod:        pod,
		address:    os.Getenv("PGSTEADY_POD_IP"),
		data:       DataDir(os.Getenv("PGDATA")),
		pods:       core.Pods(namespace),
		configMaps: core.ConfigMaps(namespace),
		self:       follow[corev1.Pod](ctx, watching.RESTClient(), "pods", namespace, pod),
		orders:     follow[corev1.ConfigMap](ctx, watching.RESTClient(), "configmaps", namespace, protocol.ConfigMapName(cluster)),
	}, nil
}
