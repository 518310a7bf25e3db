package cli

import (
	"fmt"
	"strconv"

	"github.com/spf13/pflag"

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

func (f *ruleFlags) compile() (*rules.Rules, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	return rules.Load(f.settings, f.dir)
}
