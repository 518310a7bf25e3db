package operator

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
)

// requiredKinds leaves out PostgresUpdate, whose CRD and rights an installation may lack.
func requiredKinds() []schema.GroupVersionKind {
	return slices.DeleteFunc(slices.Clone(v1.Kinds), func(kind schema.GroupVersionKind) bool { return kind == v1.UpdateKind })
}

// usableKinds are those of pgsteady's kinds that the operator can follow.
func usableKinds(ctx context.Context, server *rest.Config) ([]schema.GroupVersionKind, error) {
	reader, err := client.New(server, client.Options{})
	if err == nil {
		_, err = kube.List(ctx, reader, v1.UpdateKind, client.Limit(1))
	}
	switch {
	case err == nil:
		return v1.Kinds, nil
	case meta.IsNoMatchError(err), apierrors.IsNotFound(err), apierrors.IsForbidden(err):
		log.FromContext(ctx).Info("PostgresUpdates are ignored; install their CRD and rights from deploy/, and restart the operator", "cause", err.Error())
		return requiredKinds(), nil
	}
	return nil, fmt.Errorf("connecting to %s: %w", server.Host, err)
}
