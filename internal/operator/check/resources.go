package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
)

// The API server takes a StatefulSet with these mistakes, and then its pods are refused, never scheduled or killed at once.

// amount is a request or a limit, and the field that gives it.
type amount struct {
	resource.Quantity

	field string
}

// container has what each of a container's sources says, of which a later one wins.
type container struct {
	requests, limits map[corev1.ResourceName]amount
}

type pod map[string]container

func (p pod) add(name, field string, given corev1.ResourceRequirements) {
	if p[name].requests == nil {
		p[name] = container{map[corev1.ResourceName]amount{}, map[corev1.ResourceName]amount{}}
	}
	for kind, quantity := range given.Requests {
		p[name].requests[kind] = amount{quantity, field + ".resources.requests." + string(kind)}
	}
	for kind, quantity := range given.Limits {
		p[name].limits[kind] = amount{quantity, field + ".resources.limits." + string(kind)}
	}
}

func (p pod) addAll(field string, containers []corev1.Container) {
	for i, c := range containers {
		p.add(c.Name, fmt.Sprintf("%s[%d]", field, i), c.Resources)
	}
}

func memberOf(spec *v1.PostgresSpec) pod {
	member := pod{}
	member.add("postgres", "spec", spec.Resources)
	member.addAll("spec.sidecars", spec.Sidecars)
	if template := cmp.Or(spec.PodTemplate, &v1.PodTemplate{}).Spec; template != nil {
		member.addAll("spec.podTemplate.spec.containers", template.Containers)
		member.addAll("spec.podTemplate.spec.initContainers", template.InitContainers)
	}
	return member
}

func resources(spec *v1.PostgresSpec) (mistakes kube.Mistakes) {
	pooler := pod{}
	pooler.add("pgbouncer", "spec.pooler", cmp.Or(spec.Pooler, &v1.Pooler{}).Resources)
	for _, c := range slices.AppendSeq(slices.Collect(maps.Values(memberOf(spec))), maps.Values(pooler)) {
		mistakes = append(mistakes, c.mistakes()...)
	}
	return mistakes.Sorted()
}

func (c container) mistakes() (mistakes kube.Mistakes) {
	for _, amounts := range []map[corev1.ResourceName]amount{c.requests, c.limits} {
		for kind, given := range amounts {
			if problem := implausible(kind, given.Quantity); problem != "" {
				mistakes.Add(given.field, "%s", problem)
			}
		}
	}
	for kind, request := range c.requests {
		if limit, isLimited := c.limits[kind]; isLimited && request.Cmp(limit.Quantity) > 0 && !mistakes.Has(request.field) && !mistakes.Has(limit.field) {
			mistakes.Add(request.field, "is %s, above the limit of %s; lower it, or raise %s", &request.Quantity, &limit.Quantity, limit.field)
		}
	}
	return mistakes
}

// mostCores is beyond every machine.
const mostCores = 4096

func implausible(kind corev1.ResourceName, given resource.Quantity) string {
	name, text := string(kind), given.String()
	standard := []string{"cpu", "memory", "ephemeral-storage"}
	switch isBytes := name == "memory" || name == "ephemeral-storage"; {
	case !slices.Contains(standard, name) && !strings.HasPrefix(name, corev1.ResourceHugePagesPrefix) && !strings.Contains(name, "/"):
		return "is no resource of a container" + kube.DidYouMean(kube.Nearest(name, standard))
	case given.Sign() < 0:
		return fmt.Sprintf("is %s, and must not be negative", text)
	case isBytes && strings.HasSuffix(text, "m") && given.CmpInt64(1<<20) < 0:
		return fmt.Sprintf("is %s, where m means thousandths of a byte%s", text, kube.DidYouMean(strings.TrimSuffix(text, "m")+"Mi"))
	case isBytes && !given.IsZero() && given.CmpInt64(1<<20) < 0:
		return fmt.Sprintf("is %d bytes, which is too little for any program; give a unit such as Mi or Gi", given.Value())
	case name == "cpu" && given.CmpInt64(mostCores) > 0:
		digits, isMega := strings.CutSuffix(strings.TrimSuffix(text, "i"), "M")
		return fmt.Sprintf("is %s, which is more cores than any node has%s", text, kube.DidYouMean(map[bool]string{true: digits + "m"}[isMega]))
	}
	return ""
}

// memoryLimit is all that PostgreSQL may use, in bytes, or zero without a plausible limit.
func memoryLimit(spec *v1.PostgresSpec) (bytes int64) {
	limits := memberOf(spec)["postgres"].limits
	if memory := limits[corev1.ResourceMemory].Quantity; memory.IsZero() || implausible(corev1.ResourceMemory, memory) != "" {
		return 0
	}
	for kind, limit := range limits {
		if kind == corev1.ResourceMemory || strings.HasPrefix(string(kind), corev1.ResourceHugePagesPrefix) {
			bytes += limit.Value()
		}
	}
	return bytes
}
