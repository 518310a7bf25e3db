package rules_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/rules"
)

func TestDefaultImagesComeFromTheSettingsAndFromExtraRules(t *testing.T) {
	compiled, err := rules.Compile(rules.Settings{Images: map[string]string{"15": "set"}},
		map[string]string{"images.cue": "package postgres\nsettings: images: \"16\": \"ruled\""})
	require.NoError(t, err)
	images, err := compiled.DefaultImages()
	require.NoError(t, err)
	require.Subset(t, images, map[string]string{"15": "set", "16": "ruled", "17": "localhost/pgsteady-postgres:17"})
}
