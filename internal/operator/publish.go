package operator

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/pgsteady/pgsteady/internal/operator/settings"
)

// publish has the leader tell pgsteady plan what it renders with. A failure stops nothing else.
func publish(mgr manager.Manager, options Options, extra map[string]string, assignedIDs bool) error {
	if len(options.PublishIn) == 0 {
		return nil
	}
	own := settings.Operator{Version: options.Version, Settings: options.Settings, Rules: extra, Namespaces: options.Namespaces, AssignedIDs: assignedIDs}
	for _, predecessor := range options.Serve {
		for _, kind := range predecessor.Kinds() {
			own.Translates = append(own.Translates, kind.GroupKind().String())
		}
	}
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		// It ends only with success, or with the operator.
		_ = wait.PollUntilContextCancel(ctx, time.Minute, true, func(ctx context.Context) (bool, error) {
			err := own.Publish(ctx, mgr.GetAPIReader(), mgr.GetClient(), options.PublishIn)
			if err != nil && ctx.Err() == nil {
				mgr.GetLogger().Error(err, "Publishing the settings for pgsteady plan", "configMap", settings.Name)
			}
			return err == nil, nil
		})
		return nil
	}))
}
