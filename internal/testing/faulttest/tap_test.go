package faulttest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/pgsteady/pgsteady/internal/protocol"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

// way is how a write is broken.
type way string

const (
	fails way = "fails"
	lost  way = "is lost"
	kills way = "kills"
)

var ways = []way{fails, lost, kills}

// write is the nth call of its kind that the API server accepts in a phase. The order of different
// calls varies between runs, and so is no part of it.
type write struct {
	call string
	nth  int
}

type fault struct {
	write
	way way
}

func (f fault) String() string { return fmt.Sprintf("%s #%d %s", f.call, f.nth, f.way) }

// journal is what operators have written in one namespace.
type journal struct {
	// attempted has each call since the last arm, and accepted those that took effect.
	attempted []string
	accepted  []write
	// restarts are the calls that end a member's sessions.
	restarts []string
	// credentials has each value that was ever stored, by Secret.
	credentials map[string][]string
	fired       []fault
	dead        bool
}

// tap stands between an operator and the API server. It keeps a journal, and breaks writes.
type tap struct {
	mutex   sync.Mutex
	journal journal
	armed   []fault
}

// arm begins a phase, in which each of these faults fires once.
func (t *tap) arm(faults ...fault) {
	t.change(func(j *journal) {
		t.armed, *j = faults, journal{credentials: j.credentials, dead: j.dead}
	})
}

func (t *tap) change(edit func(*journal)) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	edit(&t.journal)
}

func (t *tap) read() (copied journal) {
	t.change(func(j *journal) {
		copied = *j
		copied.credentials = map[string][]string{}
		for secret, values := range j.credentials {
			copied.credentials[secret] = slices.Clone(values)
		}
	})
	return copied
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (t *tap) wrap(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		sent, err := parseWrite(r)
		if err != nil {
			return nil, err
		}
		if !t.admit(sent.call) {
			return nil, kubetest.ErrInjected
		}
		response, err := next.RoundTrip(r)
		if err != nil || sent.call == "" || response.StatusCode >= http.StatusMultipleChoices {
			return response, err
		}
		broken := t.accept(sent)
		if broken == "" {
			return response, nil
		}
		_ = response.Body.Close()
		if broken == kills {
			<-r.Context().Done()
		}
		return nil, kubetest.ErrInjected
	})
}

func (t *tap) admit(call string) (admitted bool) {
	t.change(func(j *journal) {
		if admitted = !j.dead; !admitted || call == "" {
			return
		}
		j.attempted = append(j.attempted, call)
		admitted = !t.fires(fault{j.next(call), fails})
	})
	return admitted
}

// accept returns the way in which this write is to be broken, if any.
func (t *tap) accept(sent sentWrite) (broken way) {
	t.change(func(j *journal) {
		this := j.next(sent.call)
		j.note(this, sent)
		if t.fires(fault{this, lost}) {
			broken = lost
		} else if t.fires(fault{this, kills}) {
			broken, j.dead = kills, true
		}
	})
	return broken
}

// fires needs the mutex.
func (t *tap) fires(f fault) bool {
	j := &t.journal
	if j.dead || !slices.Contains(t.armed, f) || slices.Contains(j.fired, f) {
		return false
	}
	j.fired = append(j.fired, f)
	return true
}

func (j *journal) next(call string) write {
	next := write{call, 1}
	for _, earlier := range j.accepted {
		if earlier.call == call {
			next.nth++
		}
	}
	return next
}

func (j *journal) note(this write, sent sentWrite) {
	j.accepted = append(j.accepted, this)
	if sent.restarts {
		j.restarts = append(j.restarts, sent.call)
	}
	if sent.credential != "" && !slices.Contains(j.credentials[sent.name], sent.credential) {
		if j.credentials == nil {
			j.credentials = map[string][]string{}
		}
		j.credentials[sent.name] = append(j.credentials[sent.name], sent.credential)
	}
}

// regenerated fails if a Secret has had two passwords, or an authority two keys.
func (j journal) regenerated() error {
	for secret, values := range j.credentials {
		if len(values) > 1 {
			return fmt.Errorf("the credential in Secret %s was generated %d times", secret, len(values))
		}
	}
	return nil
}

type sentWrite struct {
	// call is "verb resource name", or empty for a request that is not followed.
	call, name string
	restarts   bool
	credential string
}

var requestParser = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

// parseWrite passes over Events and the lease, which no pass waits for, and the status of the
// PostgresServer that all tests share.
func parseWrite(r *http.Request) (sentWrite, error) {
	info, err := requestParser.NewRequestInfo(r)
	if err != nil || r.Method == http.MethodGet || slices.Contains([]string{"events", "leases", "postgresservers"}, info.Resource) {
		return sentWrite{}, err
	}
	body := objectIn(r)
	sent := sentWrite{name: info.Name}
	if sent.name == "" {
		sent.name = body.Metadata.Name
	}
	sent.call = info.Verb + " " + path.Join(info.Resource, info.Subresource) + " " + sent.name
	switch order := protocol.OrderIn(body.Metadata.Annotations); {
	case r.URL.Query().Has("dryRun"):
		sent.call += " (dry run)"
	case order.Action != "":
		sent.call, sent.restarts = string(order.Action)+" "+sent.name, true
	case info.Resource == "pods":
		sent.restarts = info.Verb == "delete"
	case info.Resource == "secrets" && strings.HasSuffix(sent.name, "-ca"):
		sent.credential = body.Data["tls.key"]
	case info.Resource == "secrets":
		sent.credential = body.Data["password"]
	}
	return sent, nil
}

type sentObject struct {
	Metadata metav1.ObjectMeta
	Data     map[string]string
}

// objectIn is empty for a body that is no object, such as a JSON patch.
func objectIn(r *http.Request) (object sentObject) {
	_ = json.Unmarshal(bodyOf(r), &object)
	return object
}

func bodyOf(r *http.Request) []byte {
	if r.GetBody == nil {
		return nil
	}
	body, err := r.GetBody()
	if err != nil {
		return nil
	}
	defer body.Close()
	text, _ := io.ReadAll(body) // It is in memory.
	return text
}
