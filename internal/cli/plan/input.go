package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/cli/plan/dryrun"
	"github.com/pgsteady/pgsteady/internal/cli/review"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/kube/manifest"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/operator/sql/servers"
)

func (p *planning) enterAll(ctx context.Context) error {
	for _, kind := range []schema.GroupVersionKind{v1.PostgresKind, v1.DatabaseKind, v1.RoleKind} {
		resources, err := kube.List(ctx, p.dryRun, kind, client.InNamespace(p.Namespace))
		if err != nil {
			return err
		}
		for _, resource := range resources {
			p.subject(dryrun.KeyOf(resource)).asked = true
		}
	}
	return nil
}

func (p *planning) enterDocuments(ctx context.Context) error {
	var ours []manifest.Document
	for _, document := range p.Documents {
		object := document.Object.DeepCopy()
		object.SetNamespace(cmp.Or(object.GetNamespace(), p.Namespace))
		if kind := object.GroupVersionKind(); kind == v1.ServerKind || kind == v1.UpdateKind || slices.Contains(clusterScoped, kind) {
			object.SetNamespace("")
		}
		if document.Object = object; review.IsOurs(object) {
			ours = append(ours, document)
			continue
		}
		if p.translates(object) {
			// Skipping it would pass for "nothing restarts".
			return fmt.Errorf("%s is run by the operator, and cannot be planned: convert it first", document)
		}
		if p.Delete && object.GroupVersionKind() == kube.NamespaceKind {
			p.doomed = append(p.doomed, object.GetName())
			continue
		}
		p.report.Skipped = append(p.report.Skipped, fmt.Sprintf("%s: %s %s", document.Source, object.GetKind(), object.GetName()))
		if err := p.assume(ctx, object); err != nil {
			return err
		}
	}
	if len(ours)+len(p.doomed) == 0 {
		p.warn("the input holds no resource with apiVersion %s", v1.GroupVersion)
	}
	for _, document := range ours {
		s := p.subject(dryrun.KeyOf(document.Object))
		if err := p.blame(s, p.enter(ctx, s, document)); err != nil {
			return err
		}
		// As kubectl does, so a database that comes before its cluster is dropped first.
		if p.Delete {
			if err := p.settle(ctx); err != nil {
				return err
			}
		}
	}
	return p.emptyNamespaces(ctx)
}

func (p *planning) enter(ctx context.Context, s *subject, document manifest.Document) error {
	earlier := s.document
	s.asked, s.document, s.mistakes = true, &document, append(s.mistakes, document.RepeatedKeys()...)
	switch {
	case earlier != nil:
		return fmt.Errorf("the input has it twice, from %s and from %s; plan each environment by itself", earlier.Source, document.Source)
	case !isResource(s.key.Kind):
		return manifest.Misnamed(document.Object)
	case s.key.Name == "":
		return kube.Mistakes{{Field: "metadata.name", Message: "is missing"}}
	}
	before, err := p.dryRun.Current(ctx, s.key)
	if err != nil {
		return err
	}
	if p.Delete {
		if before == nil {
			return nil
		}
		// Only a dry run shows whether spec.deletionProtection or another policy refuses.
		if err := p.dryRun.Client.Delete(ctx, before.DeepCopy()); err != nil {
			return err
		}
		return cmp.Or(p.dryRun.Delete(ctx, before.DeepCopy()), p.enterDependants(ctx, before))
	}
	after, err := p.admitCorrected(ctx, s, before)
	if err != nil {
		return err
	}
	if err := p.dryRun.Put(after); err != nil || before != nil && before.GetGeneration() == after.GetGeneration() {
		return err
	}
	return p.enterDependants(ctx, cmp.Or(before, after), after)
}

// enterDependants follows the databases and roles on a server: a role's Secret has the address of the pooler, for one.
// It also follows the cluster whose members a database's extensions concern.
func (p *planning) enterDependants(ctx context.Context, versions ...*unstructured.Unstructured) error {
	for _, version := range versions {
		if version.GroupVersionKind() == v1.DatabaseKind && len(cluster.ExtendedCluster(version)) > 0 {
			p.subject(keyOf(servers.ReferenceIn(version)))
		}
	}
	server := servers.Reference{Kind: versions[0].GetKind(), ObjectKey: client.ObjectKeyFromObject(versions[0])}
	if kind := versions[0].GroupVersionKind(); kind != v1.PostgresKind && kind != v1.ServerKind {
		return nil
	}
	namespace := server.Namespace
	if slices.ContainsFunc(versions, hasTenants) {
		namespace = ""
	}
	for _, kind := range []schema.GroupVersionKind{v1.DatabaseKind, v1.RoleKind} {
		resources, err := kube.List(ctx, p.dryRun, kind, client.InNamespace(namespace))
		if err != nil {
			return err
		}
		for _, resource := range resources {
			if servers.ReferenceIn(resource) == server {
				p.subject(dryrun.KeyOf(resource))
			}
		}
	}
	return nil
}

func hasTenants(server *unstructured.Unstructured) bool {
	return len(kube.Field[[]any](server, "spec", "tenants")) > 0
}
