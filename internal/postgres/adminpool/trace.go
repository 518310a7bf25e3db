package adminpool

import (
	"context"
	"errors"
	"regexp"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
)

// startSpan begins a child of the context's span. It records no error's text, which can hold a verifier.
func startSpan(ctx context.Context, name string, attributes ...attribute.KeyValue) (context.Context, func(error)) {
	tracer := trace.SpanFromContext(ctx).TracerProvider().Tracer("github.com/pgsteady/pgsteady")
	ctx, span := tracer.Start(ctx, name, trace.WithAttributes(attributes...))
	return ctx, func(err error) {
		if err != nil {
			span.SetStatus(codes.Error, "")
			span.SetAttributes(attribute.String("error.type", errorType(err)))
		}
		span.End()
	}
}

func errorType(err error) string {
	switch fromServer, ok := errors.AsType[*pgconn.PgError](err); {
	case ok:
		return fromServer.Code
	case errors.Is(err, context.DeadlineExceeded):
		return "Timeout"
	}
	return "_OTHER"
}

var firstKeyword = regexp.MustCompile(`[A-Za-z]+`)

// StartSQL begins a span for statements that are sent together. It has only the first keyword of the
// first statement, since the rest can hold a verifier.
func StartSQL(ctx context.Context, first string, statements int) (context.Context, func(error)) {
	attributes := []attribute.KeyValue{
		attribute.String("db.system.name", "postgresql"), attribute.String("db.operation.name", firstKeyword.FindString(first)),
	}
	if statements > 1 {
		attributes = append(attributes, attribute.Int("db.operation.batch.size", statements))
	}
	return startSpan(ctx, "sql", attributes...)
}

// startConnecting begins a span for the wait for a connection and for its login.
func (p *Pool) startConnecting(ctx context.Context, database string) func(error) {
	_, end := startSpan(ctx, "connect", attribute.String("db.namespace", database),
		attribute.String("server.address", p.config.Host), attribute.Int("server.port", int(p.config.Port)))
	return end
}

// statementSpans gives each statement a span, around what another tracer does.
type statementSpans struct{ next pgx.QueryTracer }

type endKey struct{}

func (s statementSpans) TraceQueryStart(ctx context.Context, conn *pgx.Conn, data pgx.TraceQueryStartData) context.Context {
	ctx, end := StartSQL(ctx, data.SQL, 1)
	return s.next.TraceQueryStart(context.WithValue(ctx, endKey{}, end), conn, data)
}

func (s statementSpans) TraceQueryEnd(ctx context.Context, conn *pgx.Conn, data pgx.TraceQueryEndData) {
	s.next.TraceQueryEnd(ctx, conn, data)
	if end, ok := ctx.Value(endKey{}).(func(error)); ok {
		end(data.Err)
	}
}
