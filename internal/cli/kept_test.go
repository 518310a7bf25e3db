package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/cli/kept"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

const rescuePod = `
apiVersion: v1
kind: Pod
metadata: {name: rescue}
spec:
  securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
  containers: [{name: rescue, image: none, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}, %s}]
  volumes: [%s]
`

// leave stores a Secret as the operator does for a resource, or as a person's copy of that.
func (s *stage) leave(name, author, resource, parent string) {
	s.t.Helper()
	require.NoError(s.t, s.Client.Create(s.t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{
		Name: name, Labels: map[string]string{engine.DataLabel: "true", "app.kubernetes.io/managed-by": "pgsteady"},
		Annotations: map[string]string{"pgsteady.io/resource": resource, "pgsteady.io/parent": parent},
	}}, client.FieldOwner(author)))
}

func (s *stage) deleteCluster() {
	s.t.Helper()
	s.Kubectl("delete", "pgs/shop")
	s.AwaitObjects("shop", kubetest.Kept("shop", len(s.members)))
}

// confirming returns a removal that waits for its answer, and the keyboard.
func (s *stage) confirming(args ...string) (*running, *os.File) {
	s.t.Helper()
	keyboard, terminal, err := pty.Open()
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _, _ = keyboard.Close(), terminal.Close() })
	command := s.startOn(terminal, append([]string{"kept", "remove", "shop"}, args...)...)
	command.awaitSaid("Type shop to delete them")
	return command, keyboard
}

func typeIn(t *testing.T, keyboard *os.File, line string) {
	t.Helper()
	_, err := fmt.Fprintln(keyboard, line)
	require.NoError(t, err)
}

func TestKeptDataStaysWhileAnythingNeedsIt(t *testing.T) {
	t.Parallel()
	s := newStage(t, 1)
	require.Equal(t, result{stderr: "Nothing is kept in the namespace " + s.Name + ".\n"}, s.start("kept").end())
	s.leave("of-a-removed-entry", engine.FieldManager, "PostgresRole/shop-app", "Postgres/shop")
	require.Contains(t, s.start("kept").succeeds(), "PostgresRole/shop-app in "+s.Name+" was not revoked")
	s.start("kept", "remove", "shop", "--yes").fails("Postgres/shop exists")

	s.Kubectl("delete", "pgs/shop", "--cascade=orphan")
	s.start("kept", "remove", "shop", "--yes").fails("StatefulSet shop is still there")
	s.Kubectl("delete", "statefulset/shop", "--cascade=orphan")
	s.start("kept", "remove", "shop", "--yes").fails("Pod shop-0 uses it")
	require.Contains(t, s.start("kept").succeeds(), "Pod shop-0 uses it")
	s.Kubectl("delete", "pod/shop-0")

	for container, volume := range map[string]string{
		"args: []": "{name: data, persistentVolumeClaim: {claimName: pgsteady-shop-0}}",
		"envFrom: [{secretRef: {name: shop-superuser}}]": "",
	} {
		s.Apply(fmt.Sprintf(rescuePod, container, volume))
		s.start("kept", "remove", "shop", "--yes").fails("Pod rescue uses it")
		s.Kubectl("delete", "pod/rescue")
	}

	s.startOn(strings.NewReader("shop\n"), "kept", "remove", "shop").fails("there is no terminal")
	// Whoever cannot see that the role has gone must not take it for gone.
	s.start("kept", "remove", "shop", "--yes", s.asReader("list secrets", "delete *")).fails("too few rights", "PostgresRole/shop-app")
	require.Subset(t, s.Objects("shop"), kubetest.Kept("shop", 1))
	require.Nil(t, kubetest.Get[corev1.PersistentVolumeClaim](s.Space, "pgsteady-shop-0").DeletionTimestamp)
}

func TestKeptRemovesOnlyWhatWasConfirmed(t *testing.T) {
	t.Parallel()
	s := newStage(t, 2)
	s.deleteCluster()
	s.operator.Stop()
	s.leave("inline", engine.FieldManager, "PostgresRole/shop-app", "Postgres/shop")
	s.leave("standalone", engine.FieldManager, "PostgresRole/billing", "")
	s.leave("copy", "kubectl-create", "Postgres/shop", "")
	s.leave("uninstalled", engine.FieldManager, "Login.other.example/billing", "")
	require.Regexp(t, `\ANAMESPACE +RESOURCE +CLAIMS +SIZE +SECRETS +CONFIGMAPS +IN USE
\S+ +Login.other.example/billing +0 +0 +1 +0 +no
\S+ +Postgres/shop +2 +2Gi +3 +5 +no
\S+ +PostgresRole/billing +0 +0 +1 +0 +no
PostgresRole/billing in \S+ was not revoked, and can still log in.*
\z`, s.start("kept", s.asReader("list secrets", "get postgresroles")).succeeds())
	var listed []kept.Data
	require.NoError(t, json.Unmarshal([]byte(s.start("kept", "-A", "-o", "json").succeeds()), &listed))
	require.GreaterOrEqual(t, len(listed), 3)
	s.start("kept", "remove", "billing", "--yes").fails("give the kind too")

	command, keyboard := s.confirming()
	typeIn(t, keyboard, "y")
	command.fails("it was not confirmed")
	command, _ = s.confirming()
	command.interrupt()
	command.fails("it was not confirmed")

	command, keyboard = s.confirming()
	s.Apply(kubetest.Cluster("shop"))
	typeIn(t, keyboard, "shop")
	command.fails("Postgres/shop exists")
	s.deleteCluster()

	command, keyboard = s.confirming()
	s.Kubectl("delete", "secret/inline")
	s.leave("inline", engine.FieldManager, "PostgresRole/shop-app", "Postgres/shop")
	typeIn(t, keyboard, "shop")
	got := command.end()
	require.Equal(t, "Deleted PersistentVolumeClaim pgsteady-shop-0\nDeleted PersistentVolumeClaim pgsteady-shop-1\n", got.stdout)
	require.Regexp(t, "Error: deleting Secret inline: .*UID", got.stderr)

	command, keyboard = s.confirming(s.asReader("list secrets", "get postgresroles", "delete secrets", "delete configmaps"))
	typeIn(t, keyboard, "shop")
	command.succeeds()
	s.AwaitObjects("shop", nil)
	require.Equal(t, "Deleted Secret standalone\n", s.start("kept", "remove", "postgresrole/billing", "--yes").succeeds())
	require.Equal(t, "secret/copy\nsecret/uninstalled", s.Kubectl("get", "secrets", "--output=name"))
}
