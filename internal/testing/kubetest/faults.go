package kubetest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
)

// ErrInjected is what a request gets from Faults.Fail.
var ErrInjected = errors.New("injected failure")

// Faults stand between an operator and the API server. A pattern is a regular expression for the
// whole of "verb resource name" as Space.Writes has it: "patch postgreses/status shop", "watch secrets".
type Faults struct {
	mutex  sync.Mutex
	faults []*Fault
}

// Fault disturbs the requests that match, until it is healed.
type Fault struct {
	// Heal ends the fault, and lets what it stalled go on.
	Heal func()

	pattern *regexp.Regexp
	stalls  bool
	healed  context.Context
	hits    atomic.Int64
}

// Fail makes requests fail before they reach the server. Open watches go on.
func (f *Faults) Fail(pattern string) *Fault { return f.add(pattern, false) }

// Stall holds requests back before they reach the server, and also what open watches deliver.
func (f *Faults) Stall(pattern string) *Fault { return f.add(pattern, true) }

// AwaitHit waits until a fault has disturbed a request.
func (s *Space) AwaitHit(fault *Fault) {
	s.T.Helper()
	s.Await("a request to run into a fault", func() error {
		if fault.hits.Load() == 0 {
			return fmt.Errorf("none matches %s", fault.pattern)
		}
		return nil
	})
}

func (f *Faults) add(pattern string, stalls bool) *Fault {
	fault := &Fault{pattern: regexp.MustCompile("^(?:" + pattern + ")$"), stalls: stalls}
	fault.healed, fault.Heal = context.WithCancel(context.Background())
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.faults = append(f.faults, fault)
	return fault
}

func (f *Faults) hit(call string, stalls bool) *Fault {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	at := slices.IndexFunc(f.faults, func(fault *Fault) bool {
		return fault.stalls == stalls && fault.healed.Err() == nil && fault.pattern.MatchString(call)
	})
	if at < 0 {
		return nil
	}
	f.faults[at].hits.Add(1)
	return f.faults[at]
}

func (f *Faults) awaitHealing(ctx context.Context, call string) error {
	for fault := f.hit(call, true); fault != nil; fault = f.hit(call, true) {
		select {
		case <-fault.healed.Done():
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (f *Faults) wrap(next http.RoundTripper) http.RoundTripper { return faultyTransport{f, next} }

type faultyTransport struct {
	faults *Faults
	next   http.RoundTripper
}

var requestParser = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

func (t faultyTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	info, err := requestParser.NewRequestInfo(r)
	if err != nil {
		return nil, err
	}
	call := describeCall(info.Verb, info.Resource, info.Subresource, info.Name)
	if err := t.faults.awaitHealing(r.Context(), call); err != nil {
		return nil, err
	}
	if t.faults.hit(call, false) != nil {
		return nil, ErrInjected
	}
	response, err := t.next.RoundTrip(r)
	if err == nil && info.Verb == "watch" {
		response.Body = stallingBody{response.Body, func() error { return t.faults.awaitHealing(r.Context(), call) }}
	}
	return response, err
}

func describeCall(verb, resource, subresource, name string) string {
	return strings.TrimSpace(verb + " " + strings.TrimSuffix(resource+"/"+subresource, "/") + " " + name)
}

type stallingBody struct {
	io.ReadCloser

	awaitHealing func() error
}

func (b stallingBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	if interrupted := b.awaitHealing(); interrupted != nil {
		return 0, interrupted
	}
	return n, err
}
