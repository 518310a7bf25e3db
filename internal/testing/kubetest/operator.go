package kubetest

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"github.com/pgsteady/pgsteady/internal/operator"
)

const operatorNamespace, operatorAccount = "pgsteady-system", "pgsteady"

// Operator runs in the test's process, as the service account of deploy/. Its fields count from the
// next Start.
type Operator struct {
	// Options at first limit it to the namespace of its Space.
	Options operator.Options
	// Faults disturb its requests. They can change at any time, and outlast a restart.
	Faults Faults
	// Wrap, if set, sees each request before Faults do.
	Wrap transport.WrapperFunc
	// Run is operator.Run, unless a test brings a controller of its own.
	Run func(context.Context, *rest.Config, operator.Options) error

	space *Space
	log   lines
	stop  func()
}

// NewOperator returns an operator for this namespace that does not run yet. It stops with the test.
func (s *Space) NewOperator() *Operator {
	o := &Operator{Options: operator.Options{Namespaces: []string{s.Name}}, Run: operator.Run, space: s}
	s.T.Cleanup(func() {
		o.Stop()
		if s.T.Failed() {
			s.T.Logf("the operator's log:\n%s", strings.Join(o.Logs(), "\n"))
		}
	})
	return o
}

// StartOperator is NewOperator and Start.
func (s *Space) StartOperator() *Operator {
	s.T.Helper()
	o := s.NewOperator()
	o.Start()
	return o
}

// Start starts the operator and does not wait for it. The test fails if it ends before Stop.
func (o *Operator) Start() {
	t := o.space.T
	t.Helper()
	require.Nil(t, o.stop, "the operator runs already")
	server := o.space.OperatorConfig()
	server.Wrap(o.Faults.wrap)
	server.Wrap(o.Wrap)
	logger := logr.FromSlogHandler(slog.NewTextHandler(&o.log, nil))
	ctx, cancel := context.WithCancel(logr.NewContext(context.Background(), logger))
	run, options := o.Run, o.Options
	var running sync.WaitGroup
	running.Go(func() {
		assert.NoError(t, run(ctx, server, options), "running the operator")
		assert.Error(t, ctx.Err(), "the operator ended by itself")
	})
	o.stop = func() {
		cancel()
		running.Wait()
	}
}

// Stop waits until the operator has ended, if it runs.
func (o *Operator) Stop() {
	if o.stop != nil {
		o.stop()
		o.stop = nil
	}
}

// Restart replaces the operator with one that remembers nothing.
func (o *Operator) Restart() {
	o.space.T.Helper()
	o.Stop()
	o.Start()
}

// SetRules makes this CUE file the extra rules from the next Start, or removes them if it is empty.
func (o *Operator) SetRules(source string) {
	o.space.T.Helper()
	o.Options.RulesDir = ""
	if source != "" {
		o.Options.RulesDir = o.space.T.TempDir()
		require.NoError(o.space.T, os.WriteFile(filepath.Join(o.Options.RulesDir, "extra.cue"), []byte(source), 0o600))
	}
}

// Logs returns the lines of all its runs that contain all these texts, such as "level=ERROR".
func (o *Operator) Logs(texts ...string) []string { return o.log.containing(texts) }

// AwaitLog waits for a line that contains all these texts.
func (o *Operator) AwaitLog(texts ...string) {
	o.space.T.Helper()
	o.space.Await("the operator's log", func() error {
		if len(o.Logs(texts...)) == 0 {
			return fmt.Errorf("no line has %q", texts)
		}
		return nil
	})
}

// OperatorConfig returns credentials of the operator's service account.
func (s *Space) OperatorConfig() *rest.Config {
	s.T.Helper()
	server, err := s.API.ServiceAccountConfig(s.T.Context(), operatorNamespace, operatorAccount)
	require.NoError(s.T, err)
	return server
}

// Grant gives the operator every right on further resources of one API group, in this namespace.
func (s *Space) Grant(group string, resources ...string) {
	s.T.Helper()
	role := &rbacv1.Role{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "granted-"},
		Rules:      []rbacv1.PolicyRule{{APIGroups: []string{group}, Resources: resources, Verbs: []string{rbacv1.VerbAll}}},
	}
	require.NoError(s.T, s.Client.Create(s.T.Context(), role))
	require.NoError(s.T, s.Client.Create(s.T.Context(), &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: role.Name},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: role.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: operatorNamespace, Name: operatorAccount}},
	}))
}
