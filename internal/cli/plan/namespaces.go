package plan

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/cli/plan/dryrun"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
)

// emptyNamespaces deletes the resources that go with their namespace.
func (p *planning) emptyNamespaces(ctx context.Context) error {
	for _, namespace := range p.doomed {
		for _, kind := range []schema.GroupVersionKind{v1.PostgresKind, v1.DatabaseKind, v1.RoleKind} {
			resources, err := kube.List(ctx, p.dryRun, kind, client.InNamespace(namespace))
			if err != nil {
				return err
			}
			for _, resource := range resources {
				s := p.subject(dryrun.KeyOf(resource))
				if err := p.blame(s, p.dryRun.Delete(ctx, resource)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// describeNamespaces counts the volumes that no policy can keep from a namespace's deletion.
func (p *planning) describeNamespaces(ctx context.Context) error {
	for _, namespace := range p.doomed {
		claims, err := kube.List(ctx, p.dryRun, kube.ClaimKind, client.InNamespace(namespace))
		if err != nil {
			return err
		}
		lost := Resource{Object: Object{Kind: kube.NamespaceKind.Kind, Name: namespace, Action: Delete}}
		for _, claim := range claims {
			if claim.GetLabels()[cluster.Label] != "" {
				lost.DataLoss = append(lost.DataLoss, "the volume "+claim.GetName()+" is deleted with its namespace")
			}
		}
		if len(lost.DataLoss) > 0 {
			p.report.Resources, p.report.Changes, p.report.DataLoss = append(p.report.Resources, lost), true, true
		}
	}
	return nil
}
