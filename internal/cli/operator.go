package cli

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"go.opentelemetry.io/otel"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/pgsteady/pgsteady/internal/migrate"
	"github.com/pgsteady/pgsteady/internal/operator"
	"github.com/pgsteady/pgsteady/internal/operator/settings"
)

type operatorFlags struct {
	ruleFlags

	options   operator.Options
	files     *clientcmd.ClientConfigLoadingRules
	overrides clientcmd.ConfigOverrides
	logLevel  slog.Level

	predecessors migrate.Predecessors
	serve        []string
}

func operatorCommand(version string) *cobra.Command {
	f := operatorFlags{options: operator.Options{Version: version}, files: clientcmd.NewDefaultClientConfigLoadingRules(), predecessors: migrate.All()}
	command := &cobra.Command{
		Use:   "operator",
		Short: "Run the operator, in a pod or from KUBECONFIG",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return f.run(command) },
	}
	flags := command.Flags()
	f.addTo(flags)
	flags.StringVar(&f.files.ExplicitPath, "kubeconfig", "", "the kubeconfig `file` (default: KUBECONFIG, else the pod's account)")
	flags.StringVar(&f.overrides.CurrentContext, "context", "", "the kubeconfig context")
	flags.StringSliceVar(&f.options.Namespaces, "namespaces", nil, "the namespaces to serve (default: all)")
	flags.StringVar(&f.options.LeaseNamespace, "leader-election-namespace", "", "elect a leader with a lease in this `namespace` (default: no election)")
	flags.StringVar(&f.options.ProbeAddress, "probe-address", "", "serve /healthz and /readyz on this `address`, such as :8081")
	flags.StringVar(&f.options.MetricsAddress, "metrics-address", "", "serve /metrics on this `address`, such as :8080")
	flags.StringVar(&f.options.ProfileAddress, "profile-address", "", "serve /debug/pprof on this `address`, such as localhost:6060")
	flags.DurationVar(&f.options.Resync, "resync", operator.DefaultResync, "how often each resource gets a pass though nothing has changed")
	flags.DurationVar(&f.options.SQLRecheck, "sql-recheck", operator.DefaultSQLRecheck, "how often each database and role is compared with its server")
	flags.StringSliceVar(&f.serve, "serve", nil, "also run the resources of these `operators`: zalando, movetokube")
	f.predecessors.AddFlags(flags)
	flags.TextVar(&f.logLevel, "log-level", slog.LevelInfo, "the `level`: debug, info, warn or error")
	return command
}

func (f *operatorFlags) run(command *cobra.Command) error {
	if err := f.check(); err != nil {
		return err
	}
	for flag, period := range map[string]time.Duration{"sql-recheck": f.options.SQLRecheck, "resync": f.options.Resync} {
		if period < time.Second {
			return fmt.Errorf("--%s %s: give at least 1s", flag, period)
		}
	}
	var err error
	if f.options.Serve, err = f.predecessors.Named(f.serve); err != nil {
		return fmt.Errorf("--serve: %w", err)
	}
	logger := logr.FromSlogHandler(slog.NewJSONHandler(command.ErrOrStderr(), &slog.HandlerOptions{Level: f.logLevel}))
	log.SetLogger(logger)
	klog.SetLogger(logger)
	otel.SetLogger(logger)
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { logger.Error(err, "Telemetry was lost") }))
	server, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(f.files, &f.overrides).ClientConfig()
	if err != nil {
		return fmt.Errorf("finding a Kubernetes cluster (set KUBECONFIG): %w", err)
	}
	logger.Info("starting", "version", f.options.Version, "server", server.Host)
	f.options.Settings, f.options.RulesDir = f.settings, f.dir
	f.options.Tunnel = os.Getenv("KUBERNETES_SERVICE_HOST") == "" // Only a pod has a route to Services.
	f.options.PublishIn = settings.Places(cmp.Or(os.Getenv("POD_NAMESPACE"), f.options.LeaseNamespace))
	return operator.Run(command.Context(), server, f.options)
}
