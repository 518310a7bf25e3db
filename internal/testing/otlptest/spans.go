package otlptest

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	traces "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	common "go.opentelemetry.io/proto/otlp/common/v1"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"
)

// Trace returns the id of a trace that has a span for each pattern. A pattern is a span's name, then
// some of its attributes, as in "sql, db.operation.name=CREATE". A span with no parent has "root", and
// a failed one "failed".
func (r *Receiver) Trace(patterns ...string) (id string, err error) {
	all := r.spansByTrace()
	for id, spans := range all {
		if !slices.ContainsFunc(patterns, func(pattern string) bool { return !hasMatch(spans, strings.Split(pattern, ", ")) }) {
			return id, nil
		}
	}
	return "", fmt.Errorf("no trace has %q; there are %v", patterns, all)
}

func hasMatch(spans [][]string, wanted []string) bool {
	return slices.ContainsFunc(spans, func(span []string) bool {
		return !slices.ContainsFunc(wanted, func(word string) bool { return !slices.Contains(span, word) })
	})
}

func (r *Receiver) spansByTrace() map[string][][]string {
	all := map[string][][]string{}
	for _, request := range r.Requests() {
		message, _ := request.Message.(*traces.ExportTraceServiceRequest)
		for _, resource := range message.GetResourceSpans() {
			for _, scope := range resource.GetScopeSpans() {
				for _, span := range scope.GetSpans() {
					id := hex.EncodeToString(span.GetTraceId())
					all[id] = append(all[id], describe(span))
				}
			}
		}
	}
	return all
}

func describe(span *trace.Span) []string {
	words := []string{span.GetName()}
	if len(span.GetParentSpanId()) == 0 {
		words = append(words, "root")
	}
	if span.GetStatus().GetCode() == trace.Status_STATUS_CODE_ERROR {
		words = append(words, "failed")
	}
	for _, attribute := range span.GetAttributes() {
		value := attribute.GetValue().GetStringValue()
		if number, ok := attribute.GetValue().GetValue().(*common.AnyValue_IntValue); ok {
			value = strconv.FormatInt(number.IntValue, 10)
		}
		words = append(words, attribute.GetKey()+"="+value)
	}
	return words
}
