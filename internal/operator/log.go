package operator

import (
	"context"
	"errors"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// withoutLateEvents keeps client-go from logging an error for each Event that comes too late: when
// its namespace is being deleted, or the operator is stopping. The log has the Event's text anyway.
func withoutLateEvents(logger logr.Logger) logr.Logger {
	if logger.GetSink() == nil {
		return logger
	}
	return logger.WithSink(eventsFinder{logger.GetSink()})
}

type eventsFinder struct{ logr.LogSink }

func (s eventsFinder) WithName(name string) logr.LogSink {
	if name == "events" {
		return eventsSink{s.LogSink.WithName(name)}
	}
	return s.LogSink.WithName(name)
}

type eventsSink struct{ logr.LogSink }

func (s eventsSink) Error(err error, message string, keysAndValues ...any) {
	if !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) && !apierrors.IsNotFound(err) && !errors.Is(err, context.Canceled) {
		s.LogSink.Error(err, message, keysAndValues...)
	}
}
