package kubetest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/testenv"
)

// OperatorUser is the account that deploy/ gives the operator.
const OperatorUser = "system:serviceaccount:" + operatorNamespace + ":" + operatorAccount

// Cluster is the manifest of a small cluster. Each line of spec adds a field, or replaces a default.
func Cluster(name string, spec ...string) string {
	for _, line := range []string{"version: 17", "storage: {size: 1Gi}"} {
		field, _, _ := strings.Cut(line, " ")
		if !slices.ContainsFunc(spec, func(given string) bool { return strings.HasPrefix(given, field) }) {
			spec = append([]string{line}, spec...)
		}
	}
	return fmt.Sprintf("apiVersion: pgsteady.io/v1\nkind: Postgres\nmetadata: {name: %s}\nspec:\n  %s\n", name, strings.Join(spec, "\n  "))
}

// anyCluster can hold a resource that does not decode, too.
func anyCluster() *unstructured.Unstructured {
	resource := &unstructured.Unstructured{}
	resource.SetGroupVersionKind(v1.GroupVersion.WithKind("Postgres"))
	return resource
}

// Kept lists what Retain keeps of a cluster, as Objects names it.
func Kept(cluster string, instances int) []string {
	var kept []string
	for _, suffix := range []string{"patroni-config", "patroni-failover", "patroni-leader", "patroni-sync", "pins"} {
		kept = append(kept, "configmap/"+cluster+"-"+suffix)
	}
	for ordinal := range instances {
		kept = append(kept, fmt.Sprintf("persistentvolumeclaim/pgsteady-%s-%d", cluster, ordinal))
	}
	return append(kept, "secret/"+cluster+"-members-ca", "secret/"+cluster+"-superuser")
}

// Requests lists the operator's requests in this namespace since a moment.
func (s *Space) Requests(since time.Time) []testenv.Request {
	s.T.Helper()
	requests, err := s.API.RequestsWhere(func(r testenv.Request) bool {
		return r.Namespace == s.Name && r.User == OperatorUser && !r.Time.Before(since)
	})
	require.NoError(s.T, err)
	return requests
}

const dryRun = " (dry run)"

// Writes lists the operator's attempts to write in this namespace since a moment, as "verb resource name".
func (s *Space) Writes(since time.Time) []string {
	s.T.Helper()
	var writes []string
	for _, r := range s.Requests(since) {
		if !slices.Contains([]string{"get", "list", "watch"}, r.Verb) {
			write := describeCall(r.Verb, r.Resource, r.Subresource, r.Name)
			if strings.Contains(r.URI, "dryRun=All") {
				write += dryRun
			}
			writes = append(writes, write)
		}
	}
	return writes
}

// ObjectWrites is Writes without dry runs, and those of a status or an Event.
func (s *Space) ObjectWrites(since time.Time) []string {
	s.T.Helper()
	return slices.DeleteFunc(s.Writes(since), func(write string) bool {
		return strings.Contains(write, " events") || strings.Contains(write, "/status ") || strings.HasSuffix(write, dryRun)
	})
}

// Poke makes the operator run several passes over a cluster, with nothing to do.
func (s *Space) Poke(cluster string) {
	s.T.Helper()
	for range 5 {
		s.Merge(anyCluster(), cluster, fmt.Sprintf("metadata: {annotations: {poke: '%d'}}", time.Now().UnixNano()))
	}
}

// AwaitRest waits until the operator has written nothing here for a while, and returns that moment.
// A starved operator can take a second for one step, so that while also holds many round trips.
func (s *Space) AwaitRest() time.Time {
	s.T.Helper()
	const roundTrips = 20
	s.Await("the operator to rest", func() error {
		since := time.Now().Add(-time.Second)
		for trip := 0; trip < roundTrips && len(s.Writes(since)) == 0; trip++ {
			Get[corev1.Namespace](s, s.Name)
		}
		if writes := s.Writes(since); len(writes) > 0 {
			return fmt.Errorf("it sent %v", writes)
		}
		return nil
	})
	return time.Now()
}

// RequireNoWrites fails if the operator wrote anything since a moment of rest. So that an idle or
// dead operator cannot pass, it then deletes a Service, which must be the one object that is sent.
func (s *Space) RequireNoWrites(cluster string, since time.Time) {
	s.T.Helper()
	s.Poke(cluster)
	require.Empty(s.T, s.Writes(since))
	old := Get[corev1.Service](s, cluster+"-ro")
	require.NoError(s.T, s.Client.Delete(s.T.Context(), old))
	AwaitObject(s, old.Name, "to be back", func(service *corev1.Service) bool { return service.UID != old.UID })
	s.AwaitRest()
	require.Equal(s.T, []string{"patch services " + old.Name}, s.ObjectWrites(since))
}
