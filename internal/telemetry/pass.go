package telemetry

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
)

// Result is how a pass ended.
type Result string

// The results. The first three are the verdicts.
const (
	Ready       Result = "ready"
	Reconciling Result = "reconciling"
	Stalled     Result = "stalled"
	// Failed met an error, and is tried again.
	Failed Result = "failed"
	// Deferred left its work to the next pass: the cache was behind, or its server was busy with other passes.
	Deferred Result = "deferred"
	// Released let a deleted resource go.
	Released Result = "released"
)

// Outcome is what became of an object in a pass.
type Outcome string

// The outcomes.
const (
	Applied Outcome = "applied"
	Skipped Outcome = "skipped"
	Pruned  Outcome = "pruned"
)

// Ending is what is recorded of a finished pass.
type Ending struct {
	Result Result
	// Verdict and Reason are the condition that holds and its reason, if the pass found one.
	Verdict, Reason string
	Err             error
}

func ofKind(kind string, more ...attribute.KeyValue) metric.MeasurementOption {
	return metric.WithAttributes(append(more, attribute.String("kind", kind))...)
}

// Expect starts the counters of a kind at zero. Prometheus sees no increase in a series' first sample.
func (r *Recorder) Expect(ctx context.Context, kind string) {
	for _, result := range []Result{Ready, Reconciling, Stalled, Failed, Deferred, Released} {
		r.passes.Add(ctx, 0, ofKind(kind, attribute.String("result", string(result))))
	}
	for _, outcome := range []Outcome{Applied, Skipped, Pruned} {
		r.objects.Add(ctx, 0, ofKind(kind, attribute.String("outcome", string(outcome))))
	}
}

// StartPass begins a trace. The returned context records to r, and its logger names the trace.
func (r *Recorder) StartPass(ctx context.Context, kind string, name types.NamespacedName) (context.Context, func(Ending)) {
	started := time.Now()
	ctx, span := r.tracer.Start(NewContext(ctx, r), "pass "+kind, trace.WithNewRoot(), trace.WithAttributes(
		attribute.String("pgsteady.kind", kind), attribute.String("pgsteady.namespace", name.Namespace), attribute.String("pgsteady.name", name.Name)))
	return withTraceInLog(ctx), func(ending Ending) {
		r.passes.Add(ctx, 1, ofKind(kind, attribute.String("result", string(ending.Result))))
		r.passTime.Record(ctx, time.Since(started).Seconds(), ofKind(kind))
		span.SetAttributes(attribute.String("pgsteady.result", string(ending.Result)))
		if ending.Verdict != "" {
			span.SetAttributes(attribute.String("pgsteady.verdict", ending.Verdict), attribute.String("pgsteady.reason", ending.Reason))
		}
		end(span, ending.Err)
	}
}

// StartRender is Start for the render of a resource of this kind, which is also timed.
func StartRender(ctx context.Context, kind string) func(error) {
	started := time.Now()
	ctx, end := Start(ctx, "render")
	return func(err error) {
		FromContext(ctx).renderTime.Record(ctx, time.Since(started).Seconds(), ofKind(kind))
		end(err)
	}
}

// CountObjects counts objects of a resource of this kind, and notes their number on the context's span.
func CountObjects(ctx context.Context, kind string, outcome Outcome, count int) {
	FromContext(ctx).objects.Add(ctx, int64(count), ofKind(kind, attribute.String("outcome", string(outcome))))
	trace.SpanFromContext(ctx).SetAttributes(attribute.Int("pgsteady.objects."+string(outcome), count))
}

// CountRestarts counts steps that disrupt a member.
func CountRestarts(ctx context.Context, action, goal string, count int) {
	FromContext(ctx).restarts.Add(ctx, int64(count), metric.WithAttributes(attribute.String("action", action), attribute.String("goal", goal)))
}

// Start begins a span within the context's pass. The returned function ends it.
func Start(ctx context.Context, name string, attributes ...attribute.KeyValue) (context.Context, func(error)) {
	ctx, span := FromContext(ctx).tracer.Start(ctx, name, trace.WithAttributes(attributes...))
	return ctx, func(err error) { end(span, err) }
}

func end(span trace.Span, err error) {
	if err != nil {
		span.SetStatus(codes.Error, "")
		span.SetAttributes(attribute.String("error.type", errorType(err)))
	}
	span.End()
}

// errorType is a code and never a message. The log has that, under the trace's id.
func errorType(err error) string {
	var fromServer interface{ SQLState() string }
	switch {
	case errors.As(err, &fromServer):
		return fromServer.SQLState()
	case apierrors.ReasonForError(err) != "":
		return string(apierrors.ReasonForError(err))
	case errors.Is(err, context.DeadlineExceeded):
		return "Timeout"
	case errors.Is(err, context.Canceled):
		return "Canceled"
	}
	return "_OTHER"
}
