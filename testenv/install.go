package testenv

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"
)

const (
	operatorNamespace  = "--namespace=pgsteady-system"
	operatorDeployment = "deployment/pgsteady"
)

// StartInstalled is StartCluster, followed by all that makes the operator run:
// it builds and loads the images of the repository at root, applies deploy/,
// and waits for the Deployment. On a running cluster it redoes only what changed.
func StartInstalled(ctx context.Context, root string, opts ClusterOptions) (*Cluster, error) {
	if err := checkHost(); err != nil {
		return nil, err
	}
	var c *Cluster
	var group errgroup.Group
	group.Go(func() (err error) {
		c, err = StartCluster(ctx, opts)
		return err
	})
	group.Go(func() error { return BuildImages(ctx, root, ImageOptions{PostgresTags: opts.PostgresTags}) })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if err := c.LoadImage(ctx, OperatorImage); err != nil {
		return nil, err
	}
	// The operator starts while the far larger database images load.
	group.Go(func() error { return c.InstallOperator(ctx, root) })
	group.Go(func() error { return c.LoadPostgresImages(ctx, root, opts.PostgresTags...) })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return c, nil
}

// Prepare installs every program that the tests use and builds the database
// images. That is optional: it lets CI download while it compiles.
func Prepare(ctx context.Context, root string) error {
	if _, err := installClusterTools(ctx); err != nil {
		return err
	}
	if _, err := installPrometheus(ctx); err != nil {
		return err
	}
	for _, major := range []int{15, 18} {
		if _, err := PostgresBinDir(ctx, major); err != nil {
			return err
		}
	}
	if _, err := storeTools.find(ctx, "minio"); err != nil {
		return err
	}
	if _, err := FindHelm(ctx); err != nil {
		return err
	}
	if err := InstallPgBackRest(ctx); err != nil {
		return err
	}
	return BuildPostgresImages(ctx, root, ImageOptions{})
}

// InstallOperator applies deploy/ of the repository at root, and waits for the Deployment. StartInstalled
// has loaded its image.
func (c *Cluster) InstallOperator(ctx context.Context, root string) error {
	image, err := inspectImage(ctx, OperatorImage)
	if err != nil {
		return err
	}
	existing, err := c.Kubectl(ctx, "", "get", operatorNamespace, operatorDeployment, "--ignore-not-found", "--output=name")
	if err != nil {
		return err
	}
	// A rebuilt image keeps its name, so the apply alone would leave the old pod running.
	note := c.path("operator.running")
	if err := c.deploy(ctx, filepath.Join(root, "deploy"), existing != "" && !fileHolds(note, image.FromImageID)); err != nil {
		return err
	}
	return os.WriteFile(note, []byte(image.FromImageID), 0o600)
}

func (c *Cluster) deploy(ctx context.Context, kustomization string, restart bool) error {
	progress("Installing the operator")
	commands := [][]string{
		// Forced, to undo what an earlier test did to the Deployment.
		{"apply", "--server-side", "--force-conflicts", "--kustomize", kustomization},
		{"wait", "--for=condition=Established", "--timeout=1m", "customresourcedefinitions", "--all"},
	}
	if restart {
		commands = append(commands, []string{"rollout", "restart", operatorNamespace, operatorDeployment})
	}
	commands = append(commands, []string{"rollout", "status", "--timeout=3m", operatorNamespace, operatorDeployment})
	for _, args := range commands {
		if _, err := c.Kubectl(ctx, "", args...); err != nil {
			return fmt.Errorf("installing the operator: %w\n%s", err, c.describeOperator(ctx))
		}
	}
	return nil
}

// describeOperator gathers what it can about an operator that did not start.
func (c *Cluster) describeOperator(ctx context.Context) string {
	events, _ := c.Kubectl(ctx, "", "events", operatorNamespace, "--types=Warning")
	logs, _ := c.Kubectl(ctx, "", "logs", operatorNamespace, operatorDeployment, "--all-pods", "--tail=20")
	return events + logs
}
