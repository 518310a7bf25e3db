package export

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pgsteady/pgsteady/internal/telemetry"
	"github.com/pgsteady/pgsteady/internal/testing/otlptest"
)

func clearVariables(t *testing.T) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
			require.NoError(t, os.Unsetenv(name))
		}
	}
}

// recordOnePass returns once all is sent.
func recordOnePass(t *testing.T) {
	pipeline, err := Start(t.Context(), "1.2.3")
	require.NoError(t, err)
	_, end := pipeline.Recorder.StartPass(t.Context(), "Postgres", types.NamespacedName{Namespace: "team", Name: "shop"})
	end(telemetry.Ending{Result: telemetry.Ready})
	pipeline.Stop(t.Context())
}

func TestWithoutVariablesThereIsNoExporter(t *testing.T) {
	clearVariables(t)
	spans, err := spanExporter(t.Context())
	require.NoError(t, err)
	require.Nil(t, spans)
	metrics, err := metricExporter(t.Context())
	require.NoError(t, err)
	require.Nil(t, metrics)
}

func TestTheVariablesChooseWhatIsSentAndHow(t *testing.T) {
	const webMetrics, webTraces = "metrics http/protobuf", "traces http/protobuf"
	for variables, wanted := range map[string][]string{
		"": {webMetrics, webTraces},
		"EXPORTER_OTLP_ENDPOINT=$GRPC EXPORTER_OTLP_PROTOCOL=grpc":                {"metrics grpc", "traces grpc"},
		"EXPORTER_OTLP_TRACES_ENDPOINT=$GRPC EXPORTER_OTLP_TRACES_PROTOCOL=grpc":  {webMetrics, "traces grpc"},
		"EXPORTER_OTLP_ENDPOINT= EXPORTER_OTLP_METRICS_ENDPOINT=$HTTP/v1/metrics": {webMetrics},
		"TRACES_EXPORTER=none":                {webMetrics},
		"METRICS_EXPORTER=none":               {webTraces},
		"METRICS_EXPORTER=prometheus,otlp":    {webMetrics, webTraces},
		"TRACES_EXPORTER=zipkin":              {webMetrics},
		"TRACES_SAMPLER=always_off":           {webMetrics},
		"RESOURCE_ATTRIBUTES=lacks-its-value": {webMetrics, webTraces},
		"SDK_DISABLED=TRUE":                   nil,
		"EXPORTER_OTLP_PROTOCOL=http/json":    nil,
	} {
		t.Run(variables, func(t *testing.T) {
			clearVariables(t)
			receiver := otlptest.Start(t)
			t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "authorization=Bearer%20token")
			for variable := range strings.FieldsSeq(strings.NewReplacer("$GRPC", receiver.GRPC, "$HTTP", receiver.HTTP).Replace(variables)) {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv("OTEL_"+name, value)
			}
			recordOnePass(t)
			var got []string
			for _, request := range receiver.Requests() {
				require.Equal(t, "Bearer token", request.Authorization)
				got = append(got, request.Signal+" "+request.Protocol)
			}
			slices.Sort(got)
			require.Equal(t, wanted, slices.Compact(got))
		})
	}
}

func TestTheVariablesNameTheService(t *testing.T) {
	clearVariables(t)
	receiver := otlptest.Start(t)
	t.Setenv("OTEL_SERVICE_NAME", "databases")
	t.Setenv("OTEL_RESOURCE_ATTRIBUTES", "region=north")
	recordOnePass(t)
	for _, signal := range []string{"traces", "metrics"} {
		for key, value := range map[string]string{"service.name": "databases", "service.version": "1.2.3", "region": "north"} {
			require.Regexp(t, fmt.Sprintf(`%q\s+value:\s+{\s+string_value:\s+%q`, key, value), receiver.Text(signal))
		}
	}
}
