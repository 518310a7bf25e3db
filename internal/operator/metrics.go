package operator

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/telemetry/export"
)

// addMetrics has the leader report each resource, and every operator answer scrapes at the address, if there is one.
func addMetrics(ctx context.Context, mgr manager.Manager, pipeline *export.Pipeline, address string, kinds []schema.GroupVersionKind) error {
	cluster.ExpectRestarts(ctx)
	gauges, err := pipeline.Recorder.Gauges(func(ctx context.Context, kind schema.GroupVersionKind) ([]*unstructured.Unstructured, error) {
		return kube.List(ctx, mgr.GetCache(), kind)
	}, kinds...)
	if err != nil {
		return fmt.Errorf("preparing the metrics of resources: %w", err)
	}
	if err := mgr.Add(gauges); err != nil || address == "" {
		return err
	}
	paths := http.NewServeMux()
	paths.Handle("GET /metrics", pipeline.Metrics)
	return mgr.Add(&manager.Server{
		Name:            "metrics",
		Server:          &http.Server{Addr: address, Handler: paths, ReadHeaderTimeout: 10 * time.Second},
		ShutdownTimeout: new(time.Second),
	})
}
