package engine

import (
	"context"
	"errors"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/record/util"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const (
	mostUnsentEvents = 1024
	rememberedEvents = 512
)

// recorder stores Events in the background. That of client-go keeps every Event in memory for six
// minutes or more, and takes two that differ only in their notes for one.
type recorder struct {
	running  context.Context
	client   client.Writer
	instance string
	unsent   chan struct{}
	recent   *lru.Cache
}

func newRecorder(running context.Context, writer client.Writer) *recorder {
	host, _ := os.Hostname()
	return &recorder{running, writer, shorten(FieldManager+"-"+host, 128), make(chan struct{}, mostUnsentEvents), lru.New(rememberedEvents)}
}

// record drops what it has just told of the same state of a resource, and all that comes in a backlog. The log has both.
func (r *recorder) record(resource *unstructured.Unstructured, eventType, reason, note string) {
	type eventKey struct {
		uid                   types.UID
		version, reason, note string
	}
	key := eventKey{resource.GetUID(), resource.GetResourceVersion(), reason, note}
	if _, isTold := r.recent.Get(key); isTold {
		return
	}
	select {
	case r.unsent <- struct{}{}:
		r.recent.Add(key, nil)
	default:
		return
	}
	event := &eventsv1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespaceOfEvents(resource), Name: util.GenerateEventName(resource.GetName(), time.Now().UnixNano())},
		Regarding: corev1.ObjectReference{
			APIVersion: resource.GetAPIVersion(), Kind: resource.GetKind(), Namespace: resource.GetNamespace(), Name: resource.GetName(),
			UID: key.uid, ResourceVersion: key.version,
		},
		EventTime: metav1.NowMicro(), ReportingController: FieldManager, ReportingInstance: r.instance,
		Type: eventType, Reason: reason, Action: reason, Note: note,
	}
	go func() {
		defer func() { <-r.unsent }()
		if err := r.store(event); err != nil && r.running.Err() == nil {
			log.FromContext(r.running).Error(err, "An Event was lost", "namespace", event.Namespace, "name", event.Regarding.Name, "reason", reason)
		}
	}()
}

func namespaceOfEvents(resource *unstructured.Unstructured) string {
	if resource.GetNamespace() == "" {
		return metav1.NamespaceDefault
	}
	return resource.GetNamespace()
}

// store tries for two minutes to get an answer.
func (r *recorder) store(event *eventsv1.Event) (err error) {
	_ = wait.ExponentialBackoffWithContext(r.running, wait.Backoff{Duration: time.Second, Factor: 2, Jitter: 0.25, Steps: 8}, func(ctx context.Context) (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, reportTimeout)
		defer cancel()
		err = r.client.Create(ctx, event)
		_, isRefusal := errors.AsType[*apierrors.StatusError](err)
		return err == nil || isRefusal, nil
	})
	if isTooLate := apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause); isTooLate {
		return nil
	}
	return client.IgnoreAlreadyExists(err)
}
