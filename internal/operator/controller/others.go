package controller

import (
	"context"
	"slices"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
)

// yieldToOthers lets a new cluster make nothing at all while another operator has one of its name.
func yieldToOthers(ctx context.Context, pass *engine.Pass, observed *cluster.Observed) error {
	if len(observed.Claims) > 0 || observed.StatefulSet != nil {
		return nil
	}
	name, spec := observed.Resource.Name, observed.Resource.Spec
	if err := pass.RequireFree(ctx, cluster.StatefulSetKind, name); err != nil {
		return err
	}
	// Zalando's clients would find an empty database under the name at which their data was.
	if spec.Source == nil && slices.ContainsFunc(spec.Services.Aliases, func(alias v1.ServiceAlias) bool { return alias.Name == name }) {
		return pass.RequireFree(ctx, cluster.ClaimKind, "pgdata-"+name+"-0")
	}
	return nil
}
