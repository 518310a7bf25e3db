package sql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
)

// initOf returns the first contents that a database asks for, or nil. Their record goes into the status.
func (r *Reconciler) initOf(pass *engine.Pass, resource *v1.PostgresDatabase) *catalog.Init {
	if len(resource.Spec.Init) == 0 {
		resource.Status.Init = nil
		return nil
	}
	if r.simulate != nil && (resource.Status.Init != nil || resource.Status.AppliedGeneration > 0) {
		return nil // Only the server knows whether it would read them.
	}
	return &catalog.Init{
		Read: func(ctx context.Context) (scripts []catalog.Script, err error) {
			resource.Status.Init = nil
			for _, source := range resource.Spec.Init {
				text, err := r.readScript(ctx, pass, resource, source)
				if err != nil {
					return nil, err
				}
				scripts = append(scripts, catalog.Script{Source: source.String(), Text: text, IsSecret: source.SecretKeyRef != nil})
			}
			return scripts, nil
		},
		Ran: func(record catalog.InitRecord) {
			resource.Status.Init = &v1.InitStatus{Time: metav1.NewTime(record.Time)}
			for _, source := range resource.Spec.Init {
				if !slices.Contains(record.Sources, source.String()) {
					resource.Status.Init.Skipped = append(resource.Status.Init.Skipped, source.String())
				}
			}
		},
	}
}

// readScript asks the API server for a ConfigMap, since the cache has only pgsteady's own. No pass does that once init has run.
func (r *Reconciler) readScript(ctx context.Context, pass *engine.Pass, resource *v1.PostgresDatabase, source v1.InitScript) (text string, err error) {
	var data map[string][]byte
	reference := source.Reference()
	name := client.ObjectKey{Namespace: resource.Namespace, Name: string(reference.Name)}
	if source.SecretKeyRef != nil {
		var secret *corev1.Secret
		if secret, err = r.Servers.Secrets.Get(ctx, name); err == nil {
			data, err = secret.Data, r.requireScriptConsent(ctx, pass, resource, secret)
		}
	} else {
		var configMap corev1.ConfigMap
		err = r.Servers.Live.Get(ctx, name, &configMap)
		if text, found := configMap.Data[reference.Key]; found {
			return text, nil
		}
		data = configMap.BinaryData
	}
	script, found := data[reference.Key]
	switch {
	case apierrors.IsNotFound(err):
		return "", &catalog.Error{Reason: catalog.WaitingForScript, Message: fmt.Sprintf("waiting for %s, which init names: there is no such object", source)}
	case err != nil:
		return "", err
	case !found:
		return "", &catalog.Error{Reason: catalog.WaitingForScript, Message: fmt.Sprintf("waiting for %s, which init names: it has no such key", source)}
	}
	return string(script), nil
}

// reportInit returns what the message of Ready says of init, and warns once of scripts that came too late.
func reportInit(ctx context.Context, pass *engine.Pass, before, now *v1.InitStatus) string {
	if now == nil {
		return ""
	}
	if len(now.Skipped) == 0 {
		return "; init has run, and no change of its scripts runs it again"
	}
	skipped := "init has run before, and so these will not: " + strings.Join(now.Skipped, "; ")
	if before == nil || !slices.Equal(before.Skipped, now.Skipped) {
		pass.Event(ctx, corev1.EventTypeWarning, "InitSkipped", skipped)
	}
	return "; " + skipped
}
