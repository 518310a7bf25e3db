package cluster_test

import (
	"testing"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

func TestMain(m *testing.M) { kubetest.Main(m, kubetest.Root("deploy", "predecessors")) }
