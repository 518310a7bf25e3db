package sql

import (
	"cmp"
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/operator/render"
	"github.com/pgsteady/pgsteady/internal/operator/sql/desired"
	"github.com/pgsteady/pgsteady/internal/operator/sql/servers"
	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
)

// roleFacts are #Facts in rules/role/input.cue.
type roleFacts struct {
	Password string             `json:"password,omitempty"`
	Adopted  bool               `json:"adopted"`
	Kept     map[string]*string `json:"kept,omitempty"`
	Endpoint servers.Endpoint   `json:"endpoint"`
	Cluster  string             `json:"cluster,omitempty"`
}

func (r *Reconciler) reconcileRole(ctx context.Context, pass *engine.Pass) (engine.Verdict, error) {
	if pass.Deleting() {
		return r.conclude(pass, r.finalize(ctx, pass, sqlServer.DropRole), "")
	}
	resource, err := engine.Decode[v1.PostgresRole](pass)
	if err != nil {
		return engine.Verdict{}, err
	}
	resource.Status.Name = desired.Name(pass.Resource)
	err = r.convergeRole(ctx, pass, resource)
	return r.conclude(pass, cmp.Or(engine.SetStatus(pass, &resource.Status), err), fmt.Sprintf("role %q is as specified", resource.Status.Name))
}

func (r *Reconciler) convergeRole(ctx context.Context, pass *engine.Pass, resource *v1.PostgresRole) error {
	status := &resource.Status
	if err := r.followPolicy(ctx, pass, &status.SQLStatus); err != nil {
		return err
	}
	if err := r.supplyMembers(ctx, pass, resource); err != nil {
		return err
	}
	server, err := r.visit(ctx, pass, pass.Confirm)
	if err != nil {
		return err
	}
	defer server.end()
	role := desired.Role(resource, server.Privileged)
	if err := r.adoptSecret(ctx, pass, resource, server, role); err != nil {
		return err
	}
	password, err := r.choosePassword(ctx, pass, resource, role.Login)
	if err != nil {
		return err
	}
	if status.AppliedGeneration == 0 && status.SecretName == "" && !pass.HasFinalizer() {
		// An application starts when its Secret appears, so none is made for a role that cannot be.
		if status.Adopted, err = server.SQL.CheckRole(ctx, server.id, role); err != nil {
			return err
		}
	}
	facts := roleFacts{Password: password.text, Adopted: status.Adopted, Kept: password.kept, Endpoint: server.Endpoint}
	if err := r.applyRole(ctx, pass, facts); err != nil {
		return err
	}
	status.SecretName = password.secret
	if role.Login {
		if role.Password, err = password.stored(ctx, pass); err != nil {
			return err
		}
	}
	changes, err := r.unlessJustMet(pass, server, role.Password, func() (catalog.Changes, error) {
		return server.SQL.EnsureRole(ctx, server.id, role)
	})
	return record(ctx, pass, &status.SQLStatus, changes, cmp.Or(err, password.trouble))
}

// supplyMembers makes a Secret ahead of its role, if the server's own pods cannot start without it.
func (r *Reconciler) supplyMembers(ctx context.Context, pass *engine.Pass, resource *v1.PostgresRole) error {
	own, err := pass.List(ctx, kube.SecretKind)
	if err != nil || len(own) > 0 || !desired.Role(resource, false).Login {
		return err
	}
	endpoint, err := r.Servers.Awaiting(ctx, pass.Resource, secretNameOf(resource))
	if endpoint == nil {
		return err
	}
	password, err := r.choosePassword(ctx, pass, resource, true)
	if err != nil {
		return err
	}
	if err := r.applyRole(ctx, pass, roleFacts{Password: password.text, Adopted: resource.Status.Adopted, Endpoint: *endpoint}); err != nil {
		return err
	}
	return engine.Reconciling(v1.ReasonWaitingForServer, "the Secret is made, as the cluster's members need it to start")
}

// applyRole leaves no Secret behind under an earlier name: it would hold a password that works.
func (r *Reconciler) applyRole(ctx context.Context, pass *engine.Pass, facts roleFacts) error {
	if owner := metav1.GetControllerOf(pass.Resource); owner != nil && cluster.Is(owner) {
		facts.Cluster = owner.Name
	}
	redacted := facts
	redacted.Password, redacted.Kept = "", nil
	objects, err := render.Objects(ctx, r.Rules, pass, &facts, &redacted)
	if err != nil {
		return err
	}
	// The finalizer comes first, as nothing else would remove the Secret.
	if err := setFinalizer(ctx, pass, desired.Drops(pass.Resource, facts.Adopted), objects); err != nil {
		return err
	}
	if err := pass.Apply(ctx, objects); err != nil {
		return err
	}
	return pass.PruneData(ctx, kube.SecretKind, objects)
}
