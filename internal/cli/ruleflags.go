package cli

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pgsteady/pgsteady/internal/kube/manifest"
	"github.com/pgsteady/pgsteady/rules"
)

// ruleFlags are shared by the operator and the preview, so that both can render the same.
type ruleFlags struct {
	settings rules.Settings
	dir      string
}

func (f *ruleFlags) addTo(flags *pflag.FlagSet) {
	flags.StringVar(&f.dir, "rules", "", "a `directory` of extra CUE rules")
	flags.StringVar(&f.settings.AgentImage, "agent-image", "", "the `image` that puts pgsteady into members, poolers and Jobs (default: the operator's own)")
	flags.StringToStringVar(&f.settings.Images, "postgres-image", nil, "the default image of a major version, as `VERSION=IMAGE`; can be repeated")
}

func (f *ruleFlags) check() error {
	for version, image := range f.settings.Images {
		// The rules look an image up by this text, so 017 would go unused.
		if major, err := strconv.Atoi(version); err != nil || strconv.Itoa(major) != version || image == "" {
			return fmt.Errorf("--postgres-image %s=%s: give a major version and an image, as in 17=IMAGE", version, image)
		}
	}
	return nil
}

// load reads the manifests of -f, and compiles the rules for them.
func (f *ruleFlags) load(command *cobra.Command, files []string) ([]manifest.Document, *rules.Rules, error) {
	if len(files) == 0 {
		return nil, nil, errors.New("give a manifest with -f FILE, or -f - for standard input")
	}
	if err := f.check(); err != nil {
		return nil, nil, err
	}
	documents, err := manifest.Read(files, inputOf(command))
	if err != nil {
		return nil, nil, err
	}
	compiled, err := rules.Load(f.settings, f.dir)
	return documents, compiled, err
}
