package sqltest

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/internal/testing/otlptest"
	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
)

func TestATraceShowsEachStatementAndNoPasswordOrVerifier(t *testing.T) {
	receiver := otlptest.Start(t)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", receiver.GRPC)
	t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")
	w := newWorld(t, kubetest.ControlPlane(t), targets[1].administrator(t))
	w.operator.Options.MetricsAddress = w.FreeAddress()
	w.start()
	w.establish(w.role("app"))
	id := w.AwaitTrace(receiver, "pass PostgresRole, root, pgsteady.name=app", "render", "apply", "prune",
		"connect, db.namespace=postgres", "sql, db.operation.name=SELECT", "sql, db.operation.name=CREATE")
	w.operator.AwaitLog("reason=Applied", "trace_id="+id)

	// The server quotes a value that it refuses.
	w.apply(w.role("other", "parameters: {work_mem: confidential}"))
	w.AwaitTrace(receiver, "pass PostgresRole, pgsteady.name=other, pgsteady.verdict=Stalled", "sql, failed, error.type=22023")
	exported := w.operator.Scrape()
	w.operator.Stop()
	require.Contains(t, receiver.Text("metrics"), "pgsteady.passes")
	exported += receiver.Text("traces") + receiver.Text("metrics")
	for _, secret := range []string{
		string(kubetest.Get[corev1.Secret](w.Space, "app").Data["password"]), pgtest.Password, "SCRAM-SHA-256", "confidential",
	} {
		require.NotContains(t, exported, secret)
	}
}
