package report

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/pgsteady/pgsteady/internal/cli/logs"
	"github.com/pgsteady/pgsteady/internal/cli/report/redact"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// logPatience ends a log that has begun to arrive, and then stalls.
const logPatience = 2 * time.Minute

func (r *Report) addLogs(ctx context.Context) {
	for _, pod := range r.ofKind(kube.PodKind) {
		r.Progress("reading the logs of " + pod.GetName())
		status := kube.Field[corev1.PodStatus](pod, "status")
		for _, container := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
			maskLastWords(pod, container.Name)
			if !isOurs(pod, container.Name) {
				r.miss("the log of "+pod.GetName()+"/"+container.Name, errors.New("it is not pgsteady's, and could hold any secret"))
				continue
			}
			r.addLog(ctx, pod, corev1.PodLogOptions{Container: container.Name, TailLines: &r.Lines})
			if container.LastTerminationState.Terminated != nil {
				r.addLog(ctx, pod, corev1.PodLogOptions{Container: container.Name, TailLines: &r.Lines, Previous: true})
			}
		}
		if len(status.ContainerStatuses) == 0 {
			r.miss("the logs of "+pod.GetName(), errors.New("it has not started"))
		}
	}
}

// maskLastWords masks a container's termination messages, unless the agent has written them. The kubelet takes the end of the log for one.
func maskLastWords(pod *unstructured.Unstructured, name string) {
	for _, entry := range slices.Concat(kube.Field[[]any](pod, "status", "initContainerStatuses"), kube.Field[[]any](pod, "status", "containerStatuses")) {
		status, _ := entry.(map[string]any)
		for _, state := range []string{"state", "lastState"} {
			if said, _, _ := unstructured.NestedString(status, state, "terminated", "message"); said != "" && !strings.HasPrefix(said, protocol.ExitPrefix) && status["name"] == name {
				_ = unstructured.SetNestedField(status, redact.Mask, state, "terminated", "message") // It has just been read.
			}
		}
	}
}

// isOurs goes by the redactor, which has left the arguments of our own programs alone.
func isOurs(pod *unstructured.Unstructured, name string) bool {
	for _, entry := range slices.Concat(kube.Field[[]any](pod, "spec", "initContainers"), kube.Field[[]any](pod, "spec", "containers")) {
		if container, _ := entry.(map[string]any); container["name"] == name {
			command, _ := container["command"].([]any)
			args, _ := container["args"].([]any)
			words := slices.Concat(command, args)
			return len(words) > 0 && words[0] != redact.Mask
		}
	}
	return false
}

func (r *Report) addLog(ctx context.Context, pod *unstructured.Unstructured, options corev1.PodLogOptions) {
	name := path.Join("logs", pod.GetName(), options.Container)
	if options.Previous {
		name += ".previous"
	}
	name += ".log"
	records, err := r.readLog(ctx, pod, options)
	if err != nil {
		r.miss(name, err)
	}
	r.redactor.Log(records)
	var text strings.Builder
	for _, record := range records {
		text.WriteString(record.JSON())
	}
	if len(records) > 0 {
		r.add(name, text.String())
	}
}

// readLog returns what it has read before an error too.
func (r *Report) readLog(ctx context.Context, pod *unstructured.Unstructured, options corev1.PodLogOptions) (records []logs.Record, err error) {
	ctx, cancel := context.WithTimeout(ctx, logPatience)
	defer cancel()
	core, err := corev1client.NewForConfig(r.Server)
	if err != nil {
		return nil, err
	}
	stream, err := logs.Open(ctx, core.Pods(pod.GetNamespace()), pod.GetName(), options)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	for count := int64(0); ; count++ {
		record, err := stream.Next()
		switch namespace := string(record.Fields["namespace"]); {
		case errors.Is(err, io.EOF) && count >= r.Lines:
			return records, fmt.Errorf("it has only the last %d lines", r.Lines)
		case errors.Is(err, io.EOF):
			return records, nil
		case err != nil:
			return records, err
		case namespace == "" || namespace == strconv.Quote(r.Cluster.Namespace):
			records = append(records, record)
		}
	}
}
