package rules_test

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAQuantityMayBeAnyNumber(t *testing.T) {
	numbers := render(t, "resources: {requests: {cpu: 0.5}, limits: {cpu: 1.5, memory: 1073741824.5}}")
	resources := numbers.pod().Spec.Containers[0].Resources
	require.Equal(t, "500m", resources.Requests.Cpu().String())
	require.Equal(t, "1500m", resources.Limits.Cpu().String())
	require.Equal(t, render(t, "resources: {limits: {memory: 1Gi}}").patroni(), numbers.patroni())
}
