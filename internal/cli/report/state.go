package report

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pgsteady/pgsteady/internal/cli/colour"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/operator/settings"
)

func (r *Report) addStatus(ctx context.Context) {
	summary, err := r.Overview(ctx)
	var fields map[string]any
	if err == nil {
		text, _ := json.Marshal(summary) // pgsteady status does the same.
		err = json.Unmarshal(text, &fields)
	}
	if err != nil {
		r.miss("the status", err)
		return
	}
	r.Missing = append(r.Missing, slices.DeleteFunc(summary.Unread, func(line string) bool { return slices.Contains(r.Missing, line) })...)
	r.addYAML("status.yaml", fields)
	r.addLines("status.txt", strings.Split(strings.TrimSpace(summary.Text(colour.Palette{})), "\n"))
}

func (r *Report) addVersions(ctx context.Context, operators []settings.Operator) {
	lines := []string{fmt.Sprintf("command: %s (%s/%s), at %s", r.Version, runtime.GOOS, runtime.GOARCH, time.Now().UTC().Format(time.RFC3339))}
	if version, err := r.serverVersion(ctx); err != nil {
		r.miss("the version of Kubernetes", err)
	} else {
		lines = append(lines, "Kubernetes: "+version)
	}
	for _, operator := range operators {
		lines = append(lines, fmt.Sprintf("operator in %s: %s, with %+v", operator.Home, operator.Version, operator.Settings))
	}
	for _, pod := range r.ofKind(kube.PodKind) {
		if pod.GetLabels()["pgsteady.io/component"] != "postgres" {
			continue
		}
		asking, cancel := context.WithTimeout(ctx, 10*time.Second)
		out, _, err := kube.Exec{
			Pod: client.ObjectKeyFromObject(pod), Container: members.Container, Args: []string{"sh", "-c", "postgres --version; patroni --version; pgbackrest version"},
		}.Output(asking, r.Server)
		cancel()
		if err != nil {
			r.miss("the versions in "+pod.GetName(), err)
		}
		for line := range strings.Lines(out) {
			lines = append(lines, pod.GetName()+": "+strings.TrimSpace(line))
		}
	}
	r.addLines("versions.txt", lines)
}

func (r *Report) serverVersion(ctx context.Context) (string, error) {
	server, err := discovery.NewDiscoveryClientForConfig(r.Server)
	if err != nil {
		return "", err
	}
	version, err := server.ServerVersionWithContext(ctx)
	if err != nil {
		return "", err
	}
	return version.String(), nil
}

// addEvents goes by names, so that it has those of a member's earlier pods too.
func (r *Report) addEvents(ctx context.Context) {
	var events corev1.EventList
	if err := r.Client.List(ctx, &events, client.InNamespace(r.Cluster.Namespace)); err != nil {
		r.miss("the events", err)
		return
	}
	var lines []string
	for _, event := range events.Items {
		about := event.InvolvedObject
		isIt := func(object *unstructured.Unstructured) bool {
			return object.GetKind() == about.Kind && object.GetName() == about.Name
		}
		if slices.ContainsFunc(r.objects, isIt) || about.Kind == kube.PodKind.Kind && members.Ordinal(about.Name, r.Cluster.Name+"-") >= 0 {
			series := cmp.Or(event.Series, &corev1.EventSeries{Count: max(event.Count, 1)})
			last := cmp.Or(series.LastObservedTime.Time, event.LastTimestamp.Time, event.CreationTimestamp.Time)
			lines = append(lines, fmt.Sprintf("%s %s %s %s/%s (%d times): %s",
				last.UTC().Format(time.RFC3339), event.Type, event.Reason, about.Kind, about.Name, series.Count, event.Message))
		}
	}
	slices.Sort(lines)
	r.addLines("events.txt", lines)
}
