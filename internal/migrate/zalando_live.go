package migrate

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

var (
	//go:embed spilo_tidy.sql
	spiloTidy      string
	spiloLeftovers = []string{"pg_auth_mon", "pg_cron", "pg_mon", "pg_stat_kcache", "plpython3u", "set_user"}
)

// zalandoCluster takes every label and name from the StatefulSet, since that operator's configuration can change them.
type zalandoCluster struct {
	key    client.ObjectKey
	taker  string
	live   client.Reader
	writer client.Writer
}

// spilo is such a cluster's objects.
type spilo struct {
	resource *unstructured.Unstructured
	set      *appsv1.StatefulSet
	// config is the ConfigMap or the Endpoints with Patroni's configuration.
	config *unstructured.Unstructured
}

// spiloStatus is what Patroni writes on its pod. An older one gives no reasons for a restart, by which patroni.Status goes.
type spiloStatus struct {
	Pause          bool `json:"pause"`
	PendingRestart bool `json:"pending_restart"`
}

func (z zalandoCluster) get(ctx context.Context, object *unstructured.Unstructured, suffix string) error {
	return z.live.Get(ctx, client.ObjectKey{Namespace: z.key.Namespace, Name: z.key.Name + suffix}, object)
}

func (z zalandoCluster) read(ctx context.Context) (s spilo, err error) {
	resource, set := kube.Blank(ZalandoKind), kube.Blank(kube.StatefulSetKind)
	if err := z.get(ctx, resource, ""); err != nil {
		return s, err
	}
	if s.resource, err = resource, z.get(ctx, set, ""); err != nil {
		return s, err
	}
	if s.set, err = kube.Decode[appsv1.StatefulSet](set); err != nil {
		return s, err
	}
	s.config = kube.Blank(corev1.SchemeGroupVersion.WithKind("Endpoints"))
	if s.variable("KUBERNETES_USE_CONFIGMAPS").Value != "" {
		s.config = kube.Blank(kube.ConfigMapKind)
	}
	return s, z.get(ctx, s.config, "-config")
}

func isAbsent(err error) bool { return apierrors.IsNotFound(err) || meta.IsNoMatchError(err) }

func (s spilo) variable(name string) corev1.EnvVar {
	for _, variable := range s.set.Spec.Template.Spec.Containers[0].Env {
		if variable.Name == name {
			return variable
		}
	}
	return corev1.EnvVar{}
}

func (s spilo) secretOf(variable string) string {
	return cmp.Or(cmp.Or(s.variable(variable).ValueFrom, &corev1.EnvVarSource{}).SecretKeyRef, &corev1.SecretKeySelector{}).Name
}

func (s spilo) patroni() map[string]json.RawMessage {
	return protocol.DecodeOrZero[map[string]json.RawMessage](s.config.GetAnnotations()["config"])
}

func (s spilo) isPaused() bool { return string(s.patroni()["pause"]) == "true" }

func (z zalandoCluster) Observe(ctx context.Context) (Standing, error) {
	now := Standing{Leftovers: spiloLeftovers, Tidy: strings.Replace(spiloTidy, "LEFTOVERS", strings.Join(spiloLeftovers, ","), 1)}
	s, err := z.read(ctx)
	switch {
	case isAbsent(err) && s.resource == nil:
		now.IsGone, now.Obstacle = true, "the postgresql "+z.key.Name+" does not exist"
		return now, nil
	case isAbsent(err), apierrors.IsForbidden(err):
		now.Obstacle, now.IsHeld = fmt.Sprintf("the postgresql %s does not run, or cannot be read: %v", z.key.Name, err), s.resource != nil && z.holds(s)
		return now, nil
	case err != nil:
		return now, err
	}
	now.Version, _ = strconv.Atoi(fmt.Sprint(kube.Field[any](s.resource, "spec", "postgresql", "version")))
	now.Container, now.ReplicationSecret, now.SuperuserSecret = s.set.Spec.Template.Spec.Containers[0].Name, s.secretOf("PGPASSWORD_STANDBY"), s.secretOf("PGPASSWORD_SUPERUSER")
	role := cmp.Or(s.variable("KUBERNETES_ROLE_LABEL").Value, "spilo-role")
	now.Selector, now.PrimarySelector = s.set.Spec.Selector.MatchLabels, maps.Clone(s.set.Spec.Selector.MatchLabels)
	now.PrimarySelector[role] = cmp.Or(s.variable("KUBERNETES_LEADER_LABEL_VALUE").Value, "master")
	pods, err := kube.List(ctx, z.live, kube.PodKind, client.InNamespace(z.key.Namespace), client.MatchingLabels(now.Selector))
	var paused int32
	for _, pod := range pods {
		if pod.GetLabels()[role] == now.PrimarySelector[role] {
			now.Primary = pod.GetName()
		}
		status := protocol.DecodeOrZero[spiloStatus](pod.GetAnnotations()[patroni.StatusAnnotation])
		if status.Pause {
			paused++
		}
		// A pass of that operator's that has begun could restart the stopped primary.
		if status.PendingRestart || pod.GetAnnotations()["zalando-postgres-operator-rolling-update-required"] == "true" {
			now.Busy = "its operator has yet to restart " + pod.GetName()
		}
	}
	now.IsHeld, now.IsFree = z.holds(s), !z.holds(s) && !s.isPaused()
	isLetGo := now.IsHeld && s.resource.GetAnnotations()[controllerAnnotation] == takerID
	now.IsReleased = isLetGo && s.isPaused() && int(paused) == len(pods) && paused >= *s.set.Spec.Replicas
	now.IsRetired = isLetGo && *s.set.Spec.Replicas == 0 && !slices.Contains(s.resource.GetFinalizers(), holdFinalizer)
	now.Obstacle = z.obstacle(s)
	if status := kube.Field[string](s.resource, "status", "PostgresClusterStatus"); status == "Creating" || status == "Updating" {
		now.Busy = "its operator is at work on " + z.key.Name
	}
	return now, err
}

func (z zalandoCluster) obstacle(s spilo) string {
	switch taker := holdOn(s).By; {
	case taker != "" && taker != z.taker:
		return "the Postgres " + taker + " is taking " + z.key.Name + " over"
	case s.resource.GetDeletionTimestamp() != nil && taker == "":
		return z.key.Name + " is being deleted"
	case *s.set.Spec.Replicas == 0:
		return z.key.Name + " has no members"
	case s.isPaused() && taker == "":
		return "the Patroni of " + z.key.Name + " is paused; resume it first"
	case s.patroni()["standby_cluster"] != nil && string(s.patroni()["standby_cluster"]) != "null":
		return z.key.Name + " is a standby; promote it, or convert its manifest to follow the same source"
	case cmp.Or(s.variable("PGUSER_SUPERUSER").Value, "postgres") != "postgres":
		return "the superuser of " + z.key.Name + " is not named postgres"
	}
	return ""
}

func (z zalandoCluster) Names(ctx context.Context) (objects []*unstructured.Unstructured, err error) {
	s, err := z.read(ctx)
	if err != nil {
		return nil, err
	}
	// A pooler's Service has none of the other labels.
	own := client.MatchingLabels{cmp.Or(s.variable("KUBERNETES_SCOPE_LABEL").Value, "cluster-name"): z.key.Name}
	services, err := kube.List(ctx, z.live, kube.ServiceKind, client.InNamespace(z.key.Namespace), own)
	secrets, secretsErr := kube.List(ctx, z.live, kube.SecretKind, client.InNamespace(z.key.Namespace), own)
	return append(services, secrets...), cmp.Or(err, secretsErr)
}
