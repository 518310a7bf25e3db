package testenv

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBaseImageUsesTheMachinesMirrors(t *testing.T) {
	sources := trixieSources("URIs: https://mirror.example/debian-security\n\nURIs: https://mirror.example/debian\n")
	require.Contains(t, sources, "URIs: https://mirror.example/debian\nSuites: trixie\n")
	require.Contains(t, sources, "URIs: https://mirror.example/debian-security\nSuites: trixie-security\n")

	// A list of mirrors is a file, which the image would lack.
	sources = trixieSources("URIs: mirror+file:///etc/apt/mirrors/debian.list\n")
	require.Contains(t, sources, "URIs: http://deb.debian.org/debian\nSuites: trixie\n")
}
