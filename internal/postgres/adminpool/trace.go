package adminpool

import (
	"context"

	"github.com/jackc/pgx/v5"
	"go.opentelemetry.io/otel/attribute"

	"github.com/pgsteady/pgsteady/internal/telemetry"
)

// startConnecting begins a span for the wait for a connection and for its login.
func (p *Pool) startConnecting(ctx context.Context, database string) func(error) {
	_, end := telemetry.Start(ctx, "connect", attribute.String("db.namespace", database),
		attribute.String("server.address", p.config.Host), attribute.Int("server.port", int(p.config.Port)))
	return end
}

// statementSpans gives each statement a span, around what another tracer does.
type statementSpans struct{ next pgx.QueryTracer }

type endKey struct{}

func (s statementSpans) TraceQueryStart(ctx context.Context, conn *pgx.Conn, data pgx.TraceQueryStartData) context.Context {
	ctx, end := telemetry.StartSQL(ctx, data.SQL, 1)
	return s.next.TraceQueryStart(context.WithValue(ctx, endKey{}, end), conn, data)
}

func (s statementSpans) TraceQueryEnd(ctx context.Context, conn *pgx.Conn, data pgx.TraceQueryEndData) {
	s.next.TraceQueryEnd(ctx, conn, data)
	if end, ok := ctx.Value(endKey{}).(func(error)); ok {
		end(data.Err)
	}
}
