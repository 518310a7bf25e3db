// Package takeover looks at another operator's running cluster, and says what it takes to succeed it. It changes nothing.
package takeover

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/cli/review"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/migrate"
	"github.com/pgsteady/pgsteady/rules"
)

// Report is what a person has to know, with the resource that is to be committed.
type Report struct {
	Carries, Differs, Blocks []string

	resource *v1.Postgres
	old      migrate.Standing
	// replicationUser is as its Secret has it.
	replicationUser string
	poolerAddresses []string
}

// Examine amends a converted resource by what only the live cluster shows.
func Examine(ctx context.Context, api *rest.Config, live client.Reader, compiled *rules.Rules, next migrate.Successor) (*Report, error) {
	r := &Report{resource: next.Resource, Differs: next.Differs}
	old := migrate.IncumbentOf(client.ObjectKeyFromObject(r.resource), *r.resource.Spec.Source.Takeover, live, nil)
	var err error
	if r.old, err = old.Observe(ctx); err != nil {
		return nil, err
	}
	if r.old.Obstacle != "" || r.old.Primary == "" {
		r.block("%s", cmp.Or(r.old.Obstacle, "no member is the primary"))
		return r, nil
	}
	names, err := old.Names(ctx)
	if err != nil {
		return nil, err
	}
	r.examineNames(names)
	if err := r.findPoolers(ctx, live, names); err != nil {
		return nil, err
	}
	running, err := inspect(psqlIn(ctx, api, client.ObjectKey{Namespace: r.resource.Namespace, Name: r.old.Primary}, r.old.Container))
	if err != nil {
		return nil, err
	}
	r.examineServer(running)
	_, invalid, doomed := review.New(compiled, r.resource.Namespace, nil).Sort(ctx, r.Manifest())
	for _, mistake := range append(invalid, doomed...) {
		r.block("%s", mistake)
	}
	return r, r.examineQuotas(ctx, live)
}

func (r *Report) block(format string, args ...any) {
	r.Blocks = append(r.Blocks, fmt.Sprintf(format, args...))
}

// add leaves the line out if there are no names.
func add(lines *[]string, text string, names []string) {
	if len(names) > 0 {
		*lines = append(*lines, text+": "+strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", "))
	}
}

// Manifest is the resource.
func (r *Report) Manifest() *unstructured.Unstructured {
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(r.resource) // It was decoded from one.
	return &unstructured.Unstructured{Object: fields}
}

func (r *Report) examineNames(objects []*unstructured.Unstructured) {
	var services, secrets []string
	for _, alias := range migrate.Aliases(&r.resource.Spec) {
		if object := kube.Find(objects, kube.ServiceKind, alias.Name); object != nil {
			migrate.KeepExposure(alias, new(kube.Field[corev1.Service](object)))
			services = append(services, alias.Name)
		}
	}
	usernameIn := func(secret string) string {
		return string(kube.Field[map[string][]byte](kube.Find(objects, kube.SecretKind, secret), "data")["username"])
	}
	logins := map[string]string{}
	if alias := r.resource.Spec.SuperuserAlias; alias != nil {
		logins[string(alias.Name)] = "postgres"
	}
	for _, role := range r.resource.Spec.Roles {
		if role.Secret != nil {
			logins[string(role.Secret.Name)] = string(role.Name)
		}
	}
	for secret, role := range logins {
		switch username := usernameIn(secret); username {
		case role:
			secrets = append(secrets, secret)
		case "":
			r.block("%s would get a new password, since there is no Secret %s; give --zalando-secret-name, or copy it into this namespace with its labels", role, secret)
		default:
			r.block("the Secret %s has the rotated login %s in place of %s; turn that rotation off first", secret, username, role)
		}
	}
	slices.Sort(r.Blocks)
	r.replicationUser = usernameIn(r.old.ReplicationSecret)
	add(&r.Carries, "these Services, with their addresses", services)
	add(&r.Carries, "these Secrets, with their passwords", secrets)
}

func (r *Report) findPoolers(ctx context.Context, live client.Reader, objects []*unstructured.Unstructured) error {
	for _, alias := range cmp.Or(r.resource.Spec.Pooler, &v1.Pooler{}).Services.Aliases {
		selector := kube.Field[map[string]string](kube.Find(objects, kube.ServiceKind, alias.Name), "spec", "selector")
		if selector == nil {
			continue
		}
		var pods corev1.PodList
		if err := live.List(ctx, &pods, client.InNamespace(r.resource.Namespace), client.MatchingLabels(selector)); err != nil {
			return fmt.Errorf("reading the poolers: %w", err)
		}
		for _, pod := range pods.Items {
			r.poolerAddresses = append(r.poolerAddresses, pod.Status.PodIP)
		}
	}
	return nil
}

func (r *Report) examineQuotas(ctx context.Context, live client.Reader) error {
	var quotas corev1.ResourceQuotaList
	if err := live.List(ctx, &quotas, client.InNamespace(r.resource.Namespace)); err != nil {
		return fmt.Errorf("reading the quotas: %w", err)
	}
	members := int64(max(r.resource.Spec.Instances, 1))
	needs := corev1.ResourceList{
		corev1.ResourceRequestsStorage:        *resource.NewQuantity(members*r.resource.Spec.Storage.Size.Value(), resource.BinarySI),
		corev1.ResourcePersistentVolumeClaims: *resource.NewQuantity(members, resource.DecimalSI),
		corev1.ResourcePods:                   *resource.NewQuantity(members, resource.DecimalSI),
	}
	for _, quota := range quotas.Items {
		for _, name := range []corev1.ResourceName{corev1.ResourceRequestsStorage, corev1.ResourcePersistentVolumeClaims, corev1.ResourcePods} {
			left, isLimited := quota.Status.Hard[name]
			if left.Sub(quota.Status.Used[name]); isLimited && left.Cmp(needs[name]) < 0 {
				r.block("the ResourceQuota %s has %s left of %s, and the copy needs %s", quota.Name, &left, name, new(needs[name]))
			}
		}
	}
	return nil
}

// Print writes the report.
func (r *Report) Print(out io.Writer) {
	for _, part := range []struct {
		title string
		lines []string
	}{{"Carries over", r.Carries}, {"Differs", r.Differs}, {"Blocks", r.Blocks}} {
		if len(part.lines) > 0 {
			_, _ = fmt.Fprintf(out, "%s:\n  - %s\n", part.title, strings.Join(part.lines, "\n  - "))
		}
	}
}
