package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/protocol"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

// stage is a namespace with an operator and a cluster named shop. The test plays kubelets, agents and Patroni.
type stage struct {
	*kubetest.Space

	t        *testing.T
	operator *kubetest.Operator
	members  []string
	terms    int
}

func newStage(t *testing.T, instances int, spec ...string) *stage {
	t.Helper()
	s := &stage{Space: kubetest.NewSpace(t, kubetest.ControlPlane(t)), t: t}
	s.operator = s.StartOperator()
	s.Apply(kubetest.Cluster("shop", append(spec, "instances: "+strconv.Itoa(instances))...))
	for ordinal := range instances {
		s.members = append(s.members, "shop-"+strconv.Itoa(ordinal))
		s.awaitPod(s.members[ordinal], "")
		s.Merge(&corev1.PersistentVolumeClaim{}, "pgsteady-"+s.members[ordinal], "spec: {volumeName: "+s.members[ordinal]+"}")
	}
	s.lead("shop-0")
	if slices.Contains(spec, someBackup) {
		const at = `"2026-01-31T12:00:00Z"`
		s.post("shop-0", `{"backups": {"surveyed": true, "from": `+at+`, "last": {"label": "F", "type": "full", "start": `+at+`, "stop": `+at+`}}}`)
	}
	s.awaitReady()
	return s
}

func (s *stage) awaitReady() {
	s.t.Helper()
	s.AwaitCondition("shop", v1.ConditionReady, metav1.ConditionTrue, "Ready")
}

// awaitPod waits for a pod other than a former one.
func (s *stage) awaitPod(name string, former types.UID) *corev1.Pod {
	s.t.Helper()
	return kubetest.AwaitObject(s.Space, name, "to be new", func(pod *corev1.Pod) bool { return pod.UID != former })
}

// lead begins a term, in which all others follow and have caught up.
func (s *stage) lead(primary string) {
	s.t.Helper()
	s.terms++
	s.Merge(&corev1.ConfigMap{}, "shop-patroni-leader", fmt.Sprintf("metadata: {annotations: {leader: %s, acquireTime: term-%d}}", primary, s.terms))
	replicas := slices.DeleteFunc(slices.Clone(s.members), func(name string) bool { return name == primary })
	for _, name := range replicas {
		s.follow(name)
	}
	s.Merge(&corev1.ConfigMap{}, "shop-patroni-sync", fmt.Sprintf("metadata: {annotations: {leader: %s, sync_standby: '%s', quorum: '%d'}}",
		primary, strings.Join(replicas, ","), max(len(replicas)-1, 0)))
	s.post(primary, `{"caughtUp": ["`+strings.Join(replicas, `", "`)+`"]}`)
	s.serve(primary, "primary", `{"state": "running", "role": "primary", "xlog_location": 2536}`)
}

func (s *stage) follow(name string) {
	s.t.Helper()
	s.serve(name, "replica", `{"state": "running", "role": "replica", "replication_state": "streaming", "xlog_location": 1000}`)
}

func (s *stage) serve(name, role, status string) {
	s.t.Helper()
	s.Merge(&corev1.Pod{}, name, `metadata: {labels: {pgsteady.io/role: `+role+`}, annotations: `+
		`{pgsteady.io/order: null, pgsteady.io/volume: '{"started": true}', status: '`+status+`'}}`)
	s.setReady(name, "True")
}

func (s *stage) setReady(name, status string) {
	s.t.Helper()
	patch := client.RawPatch(types.MergePatchType, []byte(`{"status": {"conditions": [{"type": "Ready", "status": "`+status+`"}]}}`))
	require.NoError(s.t, s.Client.Status().Patch(s.t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}}, patch))
}

func (s *stage) post(name, news string) {
	s.t.Helper()
	s.Merge(&corev1.Pod{}, name, `metadata: {annotations: {pgsteady.io/bulletin: '`+news+`'}}`)
}

func (s *stage) awaitOrder(name string) protocol.Order {
	s.t.Helper()
	pod := kubetest.AwaitObject(s.Space, name, "to get an order", func(pod *corev1.Pod) bool { return pod.Annotations[protocol.OrderAnnotation] != "" })
	return protocol.OrderIn(pod.Annotations)
}

// reading is what docs/commands.md calls so.
var reading = []string{"get postgreses", "list statefulsets", "list pods", "list configmaps", "list persistentvolumeclaims"}

// as returns the flag for an account that has just these rights, each a verb and a resource.
func (s *stage) as(rights ...string) string {
	s.t.Helper()
	role := &rbacv1.Role{ObjectMeta: metav1.ObjectMeta{GenerateName: "person-"}}
	for _, right := range rights {
		verb, resource, _ := strings.Cut(right, " ")
		role.Rules = append(role.Rules, rbacv1.PolicyRule{APIGroups: []string{"*"}, Resources: []string{resource}, Verbs: []string{verb}})
	}
	require.NoError(s.t, s.Client.Create(s.t.Context(), role))
	named := metav1.ObjectMeta{Name: role.Name}
	require.NoError(s.t, s.Client.Create(s.t.Context(), &corev1.ServiceAccount{ObjectMeta: named}))
	require.NoError(s.t, s.Client.Create(s.t.Context(), &rbacv1.RoleBinding{
		ObjectMeta: named, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: role.Name},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: role.Name}},
	}))
	kubeconfig, err := s.API.ServiceAccountKubeconfig(s.t.Context(), s.Name, role.Name)
	require.NoError(s.t, err)
	s.Await("the rights", func() error {
		_, err := s.Try("", "auth", "can-i", "get", "postgreses.pgsteady.io", "--kubeconfig="+kubeconfig)
		return err
	})
	return "--kubeconfig=" + kubeconfig
}

// asReader has further rights besides reading.
func (s *stage) asReader(rights ...string) string {
	s.t.Helper()
	return s.as(slices.Concat(reading, rights)...)
}

// running is a command that may not have ended.
type running struct {
	stage          *stage
	stdout, stderr sharedText
	interrupt      context.CancelFunc
	ended          chan error
}

type sharedText struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (s *sharedText) Write(text []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.text.Write(text)
}

func (s *sharedText) String() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.text.String()
}

func (s *stage) start(args ...string) *running { return s.startOn(strings.NewReader(""), args...) }

func (s *stage) startOn(stdin io.Reader, args ...string) *running {
	return s.startWith(stdin, nil, args...)
}

// startWith keeps the standard output, unless it is given a screen.
func (s *stage) startWith(stdin io.Reader, screen io.Writer, args ...string) *running {
	ctx, cancel := context.WithCancel(s.t.Context())
	r, command := &running{stage: s, interrupt: cancel, ended: make(chan error, 1)}, rootCommand(testVersion)
	command.SetArgs(slices.Insert(args, 1, "--kubeconfig="+s.API.Kubeconfig, "--namespace="+s.Name))
	command.SetIn(stdin)
	command.SetOut(&r.stdout)
	if screen != nil {
		command.SetOut(screen)
	}
	command.SetErr(&r.stderr)
	go func() { r.ended <- command.ExecuteContext(ctx) }()
	return r
}

// awaitSaid also requires that it goes on after that.
func (r *running) awaitSaid(text string) {
	r.stage.t.Helper()
	r.awaitIn(&r.stderr, text)
}

func (r *running) awaitIn(stream *sharedText, text string) {
	r.stage.t.Helper()
	r.stage.Await("the command to say "+text, func() error {
		require.Empty(r.stage.t, r.ended, "it has ended: %s%s", &r.stderr, &r.stdout)
		if !strings.Contains(stream.String(), text) {
			return fmt.Errorf("it has said %q", stream)
		}
		return nil
	})
}

func (r *running) end() result {
	err := <-r.ended
	return result{r.stdout.String(), r.stderr.String(), err != nil}
}

func (r *running) succeeds() string {
	r.stage.t.Helper()
	got := r.end()
	require.False(r.stage.t, got.failed, got.stderr)
	return got.stdout
}

func (r *running) fails(causes ...string) {
	r.stage.t.Helper()
	got := r.end()
	require.True(r.stage.t, got.failed, "it printed %s", got.stdout)
	require.Empty(r.stage.t, got.stdout)
	_, said, _ := strings.Cut(got.stderr, "Error: ")
	for _, cause := range causes {
		require.Contains(r.stage.t, said, cause)
	}
}
