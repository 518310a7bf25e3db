package sql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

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
	Username string             `json:"username,omitempty"`
	Password string             `json:"password,omitempty"`
	Rotation string             `json:"rotation,omitempty"`
	Kept     map[string]*string `json:"kept,omitempty"`
	Endpoint servers.Endpoint   `json:"endpoint"`
	Cluster  string             `json:"cluster,omitempty"`
}

func (r *Reconciler) reconcileRole(ctx context.Context, pass *engine.Pass) (engine.Verdict, error) {
	if pass.Deleting() {
		end := sqlServer.DropRole
		if desired.IsOnlyRevoked(pass.Resource) {
			end = sqlServer.RevokeRole
		}
		return r.conclude(pass, r.finalize(ctx, pass, end), "")
	}
	resource, err := engine.Decode[v1.PostgresRole](pass)
	if err != nil {
		return engine.Verdict{}, err
	}
	resource.Status.Name = desired.Name(pass.Resource)
	wait, err := r.convergeRole(ctx, pass, resource)
	verdict, err := r.conclude(pass, cmp.Or(engine.SetStatus(pass, &resource.Status), err), fmt.Sprintf("role %q is as specified", resource.Status.Name))
	return verdict.After(wait), err
}

// convergeRole also says how long until its password needs another pass.
func (r *Reconciler) convergeRole(ctx context.Context, pass *engine.Pass, resource *v1.PostgresRole) (time.Duration, error) {
	if err := r.followPolicy(ctx, pass, &resource.Status.SQLStatus); err != nil {
		return 0, err
	}
	if err := r.supplyMembers(ctx, pass, resource); err != nil {
		return 0, err
	}
	if err := r.suspendIfExcluded(ctx, pass, &resource.Status); err != nil {
		return 0, err
	}
	guard := &secretGuard{pass: pass, live: r.Servers.Live}
	server, err := r.visit(ctx, pass, r.Servers.Find, guard.confirm)
	if err != nil {
		return 0, err
	}
	defer server.end()
	role := desired.Role(resource, server.Privileged)
	if err := r.adoptSecret(ctx, pass, resource, server, role); err != nil {
		return 0, err
	}
	password, err := r.choosePassword(ctx, pass, resource, role.Login)
	if err != nil {
		return 0, err
	}
	// Each attempt at a second login changes the server, so none is made while the role has trouble. A password that has leaked goes anyway.
	err = r.establish(ctx, pass, &resource.Status, server, role, password, guard)
	_, isTrouble := errors.AsType[*catalog.Error](err)
	if !password.rotation.IsDue() || err != nil && (!isTrouble || password.rotation.Grace() > 0) {
		return password.rotation.Wait(), err
	}
	if password, err = rotate(ctx, pass, resource, server, role, password); err != nil {
		return 0, err
	}
	return password.rotation.Wait(), r.establish(ctx, pass, &resource.Status, server, role, password, guard)
}

// establish writes the Secret, and then gives the server its password.
func (r *Reconciler) establish(ctx context.Context, pass *engine.Pass, status *v1.PostgresRoleStatus, server *visit, role catalog.Role, password password, guard *secretGuard) (err error) {
	if status.AppliedGeneration == 0 && status.SecretName == "" && !pass.HasFinalizer() {
		// An application starts when its Secret appears, so none is made for a role that cannot be.
		if status.Adopted, err = server.SQL.CheckRole(ctx, server.id, role); err != nil {
			return err
		}
	}
	if err := r.applyRole(ctx, pass, password.facts(role.Name, server.Endpoint)); err != nil {
		return err
	}
	guard.relyOn(password.secret, password.rotation)
	// A rotation, the end of its grace and the return of a tenant change the role, and no spec.
	expected := password.rotation.IsDue() || status.Rotation != nil && status.Rotation.PreviousUntil != nil || pass.Condition(v1.ConditionReady).Reason == v1.ReasonNotATenant
	status.SecretName, status.Rotation = password.secret, password.rotation.Status()
	role.UseAlternate, role.KeepPrevious = password.rotation.Alternate, password.rotation.InGrace()
	if role.Login {
		if role.Password, err = password.stored(ctx, pass); err != nil {
			return err
		}
	}
	changes, err := r.unlessJustMet(pass, server, role, func() (catalog.Changes, error) {
		return server.SQL.EnsureRole(ctx, server.id, role)
	})
	return record(ctx, pass, &status.SQLStatus, changes, expected, cmp.Or(err, password.trouble))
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
	if err := r.applyRole(ctx, pass, password.facts(resource.Status.Name, *endpoint)); err != nil {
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
	if err := setFinalizer(ctx, pass, objects); err != nil {
		return err
	}
	if err := pass.Apply(ctx, objects); err != nil {
		return err
	}
	return pass.PruneData(ctx, kube.SecretKind, objects)
}
