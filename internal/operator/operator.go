// Package operator wires the controllers into one process.
package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube/secrets"
	"github.com/pgsteady/pgsteady/internal/migrate"
	"github.com/pgsteady/pgsteady/internal/operator/backup"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/operator/settings"
	"github.com/pgsteady/pgsteady/internal/operator/sql"
	"github.com/pgsteady/pgsteady/internal/operator/sql/servers"
	"github.com/pgsteady/pgsteady/internal/operator/translated"
	"github.com/pgsteady/pgsteady/internal/operator/waves"
	"github.com/pgsteady/pgsteady/internal/protocol"
	"github.com/pgsteady/pgsteady/internal/telemetry"
	"github.com/pgsteady/pgsteady/internal/telemetry/export"
	"github.com/pgsteady/pgsteady/rules"
)

// The defaults of Options.
const (
	DefaultSQLRecheck = 30 * time.Second
	DefaultResync     = 10 * time.Hour
)

// Options configure the operator. The zero value runs it on every namespace, with no port and no lease.
type Options struct {
	Settings rules.Settings
	RulesDir string
	// Namespaces limits the operator to these.
	Namespaces []string
	// LeaseNamespace turns on leader election, with a lease in this namespace.
	LeaseNamespace string
	// ProbeAddress is where /healthz and /readyz are served.
	ProbeAddress string
	// MetricsAddress is where /metrics is served.
	MetricsAddress string
	// ProfileAddress is where /debug/pprof is served.
	ProfileAddress string
	// Resync is how often each resource gets a pass though nothing has changed.
	Resync time.Duration
	// Version names this build in its telemetry.
	Version string
	// SQLRecheck is how often each database and role is compared with its server.
	SQLRecheck time.Duration
	// Tunnel reaches clusters through the API server, for an operator that runs outside Kubernetes.
	Tunnel bool
	// Serve are the other operators whose resources it runs.
	Serve []migrate.Predecessor
	// PublishIn are namespaces. The first that exists gets the settings, for pgsteady plan.
	PublishIn []string
}

// Run runs the operator until the context ends. It logs to the context's logger, if there is one, and
// exports telemetry as the OTEL_* variables say.
func Run(ctx context.Context, server *rest.Config, options Options) error {
	pipeline, err := export.Start(ctx, options.Version)
	if err != nil {
		return err
	}
	defer pipeline.Stop(ctx)
	err = run(telemetry.NewContext(ctx, pipeline.Recorder), server, pipeline, options)
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return nil // It was told to stop while it was starting.
	}
	return err
}

func run(ctx context.Context, server *rest.Config, pipeline *export.Pipeline, options Options) error {
	server = rest.CopyConfig(server)
	server.UserAgent = engine.FieldManager
	server.QPS = -1 // The API server's own fairness does that better.
	groups, err := awaitCRDs(ctx, server, options.Serve)
	if err != nil {
		return err
	}
	kinds, err := usableKinds(ctx, server)
	if err != nil {
		return err
	}
	mgr, err := manager.New(server, managerOptions(ctx, options, kinds))
	if err != nil {
		return fmt.Errorf("connecting to %s: %w", server.Host, err)
	}
	if options.Settings.AgentImage == "" {
		if options.Settings.AgentImage, err = ownImage(ctx, mgr.GetAPIReader()); err != nil {
			return err
		}
	}
	options.Settings.OperatorNamespace = os.Getenv("POD_NAMESPACE")
	extra, err := rules.ReadExtra(options.RulesDir)
	if err != nil {
		return err
	}
	compiled, err := rules.Compile(options.Settings, extra)
	if err != nil {
		return err
	}
	userSecrets, err := secrets.Follow(ctx, mgr, options.Namespaces)
	if err != nil {
		return err
	}
	clusters := &cluster.Reconciler{Rules: compiled, Secrets: userSecrets, Namespaces: options.Namespaces, AssignedIDs: slices.Contains(groups, "security.openshift.io")}
	if slices.Contains(kinds, v1.UpdateKind) {
		build := protocol.Encode(&settings.Operator{Version: options.Version, Settings: options.Settings, Rules: extra})
		if clusters.Waves, err = waves.Register(ctx, mgr, compiled, protocol.Digest(build)); err != nil {
			return err
		}
	}
	databases := sqlReconciler(mgr, compiled, userSecrets, options)
	if err := errors.Join(clusters.Register(ctx, mgr), databases.Register(ctx, mgr), backup.Register(ctx, mgr), addProbes(mgr)); err != nil {
		return err
	}
	for _, predecessor := range options.Serve {
		if err := (&translated.Reconciler{Rules: compiled, Predecessor: predecessor, SQL: databases}).Register(ctx, mgr); err != nil {
			return err
		}
	}
	if err := publish(mgr, options, extra, clusters.AssignedIDs); err != nil {
		return err
	}
	if err := addMetrics(ctx, mgr, pipeline, options.MetricsAddress, kinds); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func sqlReconciler(mgr manager.Manager, compiled *rules.Rules, userSecrets *secrets.Reader, options Options) *sql.Reconciler {
	directory := &servers.Directory{Cache: mgr.GetCache(), Live: mgr.GetAPIReader(), Secrets: userSecrets, Namespaces: options.Namespaces}
	if options.Tunnel {
		directory.TunnelThrough = mgr.GetConfig()
	}
	return &sql.Reconciler{Rules: compiled, Servers: directory, Recheck: cmp.Or(options.SQLRecheck, DefaultSQLRecheck)}
}

func managerOptions(ctx context.Context, options Options, kinds []schema.GroupVersionKind) manager.Options {
	return manager.Options{
		Cache:                         cacheOptions(options, kinds),
		NewCache:                      newCache(ctx),
		Logger:                        log.FromContext(ctx),
		Controller:                    config.Controller{SkipNameValidation: new(true)},
		Metrics:                       metricsserver.Options{BindAddress: "0"},
		HealthProbeBindAddress:        options.ProbeAddress,
		PprofBindAddress:              options.ProfileAddress,
		LeaderElection:                options.LeaseNamespace != "",
		LeaderElectionNamespace:       options.LeaseNamespace,
		LeaderElectionID:              "pgsteady",
		LeaderElectionReleaseOnCancel: true,
	}
}

// ownImage reads the operator's pod, so that whoever changes its image need not repeat the name.
func ownImage(ctx context.Context, reader client.Reader) (string, error) {
	name := client.ObjectKey{Namespace: os.Getenv("POD_NAMESPACE"), Name: os.Getenv("POD_NAME")}
	if name.Name == "" {
		return "", nil
	}
	var pod corev1.Pod
	if err := reader.Get(ctx, name, &pod); err != nil {
		return "", fmt.Errorf("reading the operator's own image (or give --agent-image): %w", err)
	}
	own := max(0, slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == "operator" }))
	return pod.Spec.Containers[own].Image, nil
}
