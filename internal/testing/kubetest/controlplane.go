package kubetest

import (
	"context"
	"flag"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/pgsteady/pgsteady/testenv"
)

var shared struct {
	extraCRDs []string
	once      sync.Once
	plane     *testenv.ControlPlane
	err       error
}

// disposable holds the API of each control plane that ends with its tests. Deleting a namespace
// there would cost more than most tests do.
var disposable sync.Map

func isDisposable(api *testenv.API) bool {
	_, found := disposable.Load(api)
	return found
}

// Main is the body of TestMain in a package that calls ControlPlane. The CRDs at these paths are
// installed beside pgsteady's.
func Main(m *testing.M, extraCRDs ...string) {
	// Each Operator has a log of its own.
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	// These tests mostly wait, so more of them than cores can run. The command line still wins.
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	// A developer's own collector is to get nothing.
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OTEL_") {
			_ = os.Unsetenv(name)
		}
	}
	shared.extraCRDs = extraCRDs
	m.Run()
	if shared.plane != nil {
		shared.plane.Stop()
	}
}

// ControlPlane returns the one control plane of this test binary, with all of deploy/ installed.
// The first call starts it. No pod runs there, so no operator does until a test starts one.
func ControlPlane(t testing.TB) *testenv.API {
	t.Helper()
	shared.once.Do(func() { shared.plane, shared.err = startInstalled(context.Background()) })
	testenv.Require(t, shared.err)
	return &shared.plane.API
}

// PrivateControlPlane is ControlPlane for a test that would disturb all others.
func PrivateControlPlane(t *testing.T) *testenv.API {
	t.Helper()
	plane, err := startInstalled(t.Context())
	testenv.Require(t, err)
	t.Cleanup(plane.Stop)
	return &plane.API
}

func startInstalled(ctx context.Context) (*testenv.ControlPlane, error) {
	crds := append([]string{Root("deploy", "crds")}, shared.extraCRDs...)
	plane, err := testenv.StartControlPlane(ctx, testenv.ControlPlaneOptions{CRDPaths: crds})
	if err != nil {
		return nil, err
	}
	_, err = plane.Kubectl(ctx, "", "apply", "--server-side",
		"--filename", Root("deploy", "operator.yaml"), "--filename", Root("deploy", "rbac.yaml"))
	if err != nil {
		plane.Stop()
		return nil, err
	}
	disposable.Store(&plane.API, true)
	return plane, nil
}
