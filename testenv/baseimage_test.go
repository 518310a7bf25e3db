package testenv

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBaseImageUsesTheMachinesMirrors(t *testing.T) {
	sources := debianSources("URIs: https://mirror.example/debian-security\n\nURIs: https://mirror.example/debian\n", "trixie")
	require.Contains(t, sources, "URIs: https://mirror.example/debian\nSuites: trixie\n")
	require.Contains(t, sources, "URIs: https://mirror.example/debian-security\nSuites: trixie-security\n")

	// A list of mirrors is a file, which the image would lack.
	sources = debianSources("URIs: mirror+file:///etc/apt/mirrors/debian.list\n", "forky")
	require.Contains(t, sources, "URIs: http://deb.debian.org/debian\nSuites: forky\n")
}
