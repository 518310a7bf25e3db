package sql

import (
	"cmp"
	"context"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/sql/desired"
	"github.com/pgsteady/pgsteady/internal/operator/sql/servers"
)

// dependsOn indexes resources by what they may wait for, so that they go on as soon as it arrives.
const dependsOn = "depends on"

func dependencies(object client.Object) []string {
	resource := object.(*unstructured.Unstructured)
	text := func(path ...string) string { return kube.Field[string](resource, path...) }
	if resource.GroupVersionKind() == v1.ServerKind {
		return []string{kube.Key(kube.SecretKind.Kind, text("spec", "adminSecret", "namespace"), text("spec", "adminSecret", "name"))}
	}
	namespace, server := resource.GetNamespace(), servers.ReferenceIn(resource)
	keys := []string{kube.Key(server.Kind, server.Namespace, server.Name), kube.Key(kube.NamespaceKind.Kind, "", namespace)}
	if secret := text("spec", "password", "secretKeyRef", "name"); secret != "" {
		keys = append(keys, kube.Key(kube.SecretKind.Kind, namespace, secret))
	}
	if text("spec", "secret", "passwordKey") != "" && text("status", "secretName") == "" {
		keys = append(keys, kube.Key(kube.SecretKind.Kind, namespace, cmp.Or(text("spec", "secret", "name"), resource.GetName())))
	}
	for _, script := range kube.Field[v1.DatabaseSettings](resource, "spec").Init {
		if script.SecretKeyRef != nil {
			keys = append(keys, kube.Key(kube.SecretKind.Kind, namespace, string(script.SecretKeyRef.Name)))
		}
	}
	access, _, _ := unstructured.NestedSlice(resource.Object, "spec", "access")
	for _, entry := range access {
		fields, _ := entry.(map[string]any)
		database, _ := fields["database"].(string)
		keys = append(keys, kube.Key(v1.DatabaseKind.Kind, namespace, database))
	}
	groups, _, _ := unstructured.NestedStringSlice(resource.Object, "spec", "memberOf")
	for _, group := range groups {
		keys = append(keys, kube.Key(v1.RoleKind.Kind, namespace, group))
	}
	return keys
}

// provides is the key under which others depend on an object. Databases and roles go by their names in SQL.
func provides(kind schema.GroupVersionKind, object client.Object) string {
	if kind == v1.DatabaseKind || kind == v1.RoleKind {
		return kube.Key(kind.Kind, object.GetNamespace(), desired.Name(object.(*unstructured.Unstructured)))
	}
	return kube.Key(kind.Kind, object.GetNamespace(), object.GetName())
}

// matters keeps a cluster's own bookkeeping from sending all its databases and roles to the server.
func matters(update event.UpdateEvent) bool {
	before, isWhole := update.ObjectOld.(*unstructured.Unstructured)
	if !isWhole || before.GroupVersionKind() != v1.PostgresKind {
		return update.ObjectOld.GetResourceVersion() != update.ObjectNew.GetResourceVersion()
	}
	essence := func(object client.Object) []any {
		status, _ := object.(*unstructured.Unstructured).Object["status"].(map[string]any)
		return []any{
			object.GetUID(), object.GetGeneration(), status["primary"], status["readyInstances"], status["certificates"], status["standby"] == nil,
			status["hadTenants"], status["version"], status["extensions"],
		}
	}
	return !reflect.DeepEqual(essence(before), essence(update.ObjectNew))
}

func (r *Reconciler) followDependencies(ctx context.Context, informers cache.Cache, dependant controller.Controller, kind schema.GroupVersionKind) error {
	if err := informers.IndexField(ctx, kube.Blank(kind), dependsOn, dependencies); err != nil {
		return err
	}
	for _, provider := range map[schema.GroupVersionKind][]schema.GroupVersionKind{
		v1.ServerKind:   {kube.SecretKind},
		v1.DatabaseKind: {v1.PostgresKind, v1.ServerKind, kube.NamespaceKind, kube.SecretKind},
		v1.RoleKind:     {v1.PostgresKind, v1.ServerKind, kube.NamespaceKind, kube.SecretKind, v1.DatabaseKind, v1.RoleKind},
	}[kind] {
		informer, err := r.Servers.Secrets.Informer, error(nil)
		if provider != kube.SecretKind {
			informer, err = informers.GetInformer(ctx, kube.Blank(provider))
		}
		if err == nil {
			err = dependant.Watch(&source.Informer{
				Informer:   informer,
				Handler:    handler.EnqueueRequestsFromMapFunc(r.dependantsOf(informers, kind, provider)),
				Predicates: []predicate.Predicate{predicate.Funcs{UpdateFunc: matters}},
			})
		}
		if err != nil {
			return err
		}
	}
	return dependant.Watch(r.wake.source(kind.Kind))
}

func (r *Reconciler) dependantsOf(informers cache.Cache, kind, provider schema.GroupVersionKind) handler.MapFunc {
	return func(ctx context.Context, object client.Object) []reconcile.Request {
		requests := kube.Requests(ctx, informers, kind, client.MatchingFields{dependsOn: provides(provider, object)})
		for _, request := range requests {
			r.justMet.Delete(waiter{kind.Kind, request.NamespacedName})
		}
		return requests
	}
}

// closePools ends the connections to a server when its resource goes, and all when the operator does.
func (r *Reconciler) closePools(ctx context.Context, mgr manager.Manager) error {
	for _, kind := range []schema.GroupVersionKind{v1.PostgresKind, v1.ServerKind} {
		informer, err := mgr.GetCache().GetInformer(ctx, kube.Blank(kind))
		if err == nil {
			_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{DeleteFunc: func(deleted any) {
				if name, err := toolscache.DeletionHandlingObjectToName(deleted); err == nil {
					r.Servers.Forget(servers.Reference{Kind: kind.Kind, ObjectKey: name.AsNamespacedName()})
				}
			}})
		}
		if err != nil {
			return err
		}
	}
	context.AfterFunc(ctx, r.Servers.Close)
	return nil
}
