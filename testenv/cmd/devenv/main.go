// Command devenv does the work behind the Makefile's targets. It runs in the repository's root.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/pgsteady/pgsteady/testenv"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := newRootCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "devenv:", err)
		os.Exit(1)
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{Use: "devenv", SilenceUsage: true, SilenceErrors: true}
	var images testenv.ImageOptions
	root.AddCommand(
		command("demo", "Start a cluster with the operator and an example database", demo),
		command("demo-down", "Remove what demo made", demoDown),
		command("test-down", "Remove the tests' cluster", func(ctx context.Context) error {
			return testenv.DestroyCluster(ctx, testenv.ClusterOptions{})
		}),
		command("prepare", "Install the tests' programs and build the database images", func(ctx context.Context) error {
			return testenv.Prepare(ctx, ".")
		}),
		withImageFlags(&images, command("images", "Build the images", func(ctx context.Context) error {
			if len(images.PostgresTags) == 0 {
				images.PostgresTags = allTags(images)
			}
			return testenv.BuildImages(ctx, ".", images)
		})),
		withImageFlags(&images, command("deploy", "Install the operator into kubectl's current cluster", func(ctx context.Context) error {
			return deploy(ctx, images)
		})),
	)
	return root
}

// majors are the versions that have a default image.
var majors = []string{"14", "15", "16", "17", "18"}

func allTags(images testenv.ImageOptions) (tags []string) {
	if images.Base == "" {
		return testenv.PostgresTags()
	}
	for _, major := range majors {
		tags = append(tags, major, major+"-extended")
	}
	return tags
}

func command(name, summary string, run func(context.Context) error) *cobra.Command {
	return &cobra.Command{
		Use: name, Short: summary, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return run(cmd.Context()) },
	}
}

func withImageFlags(images *testenv.ImageOptions, cmd *cobra.Command) *cobra.Command {
	flags := cmd.Flags()
	flags.StringVar(&images.Operator, "operator-image", testenv.OperatorImage, "the operator image's name")
	flags.StringVar(&images.Version, "version", "dev", "the version that the operator reports")
	flags.StringVar(&images.Postgres, "postgres-repository", testenv.PostgresRepository, "the database images' name, without a tag")
	flags.StringSliceVar(&images.PostgresTags, "postgres-tags", nil, "the database images, such as 18 and 18-extended; all by default")
	flags.StringVar(&images.Base, "base-image", "", "a Debian 13 image, to build on as a release does")
	return cmd
}
