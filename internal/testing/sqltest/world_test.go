package sqltest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
	"github.com/pgsteady/pgsteady/testenv"
)

const (
	// worldLabel keeps each test's operator to its own servers, which have no namespace.
	worldLabel = "test.pgsteady.io/world"
	// oftenEnough is a recheck for tests of drift. In all others, only a watch can bring a pass in time.
	oftenEnough = 300 * time.Millisecond
)

// world is a namespace, an administrator of PostgreSQL and an operator that has yet to start.
// In manifests and statements, "@" stands for a prefix that is this world's own.
type world struct {
	*kubetest.Space

	pg       *pgtest.Env
	operator *kubetest.Operator
	// serverName is the PostgresServer that its databases and roles name.
	serverName string
	requests   *requestLog
}

// requestLog has all that an operator sends to the API server, except watches.
type requestLog struct {
	mutex sync.Mutex
	all   []string
}

func (l *requestLog) add(request *http.Request) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.all = append(l.all, request.Method+" "+request.URL.Path)
}

func (l *requestLog) sent() []string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.Clone(l.all)
}

func newWorld(t *testing.T, api *testenv.API, pg *pgtest.Env) *world {
	w := &world{Space: kubetest.NewSpace(t, api), pg: pg, requests: new(requestLog)}
	w.serverName = w.Name
	w.operator = w.NewOperator()
	w.operator.Options.SQLRecheck = time.Hour
	w.operator.Wrap = func(next http.RoundTripper) http.RoundTripper { return ownServersOnly{w, next} }
	return w
}

// start starts the operator, with a server that admits every namespace.
func (w *world) start() {
	w.operator.Start()
	w.apply(w.adminSecret(), w.server())
}

// neighbour returns a second namespace that uses the same server, with a prefix of its own.
// It must be made before the operator starts.
func (w *world) neighbour() *world {
	other := *w
	other.Space, other.pg = kubetest.NewSpace(w.T, w.API), w.pg.Fresh()
	w.operator.Options.Namespaces = append(w.operator.Options.Namespaces, other.Name)
	return &other
}

type ownServersOnly struct {
	world *world
	next  http.RoundTripper
}

func (o ownServersOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	query := request.URL.Query()
	if query.Get("watch") == "" {
		o.world.requests.add(request)
	}
	if strings.HasSuffix(request.URL.Path, "/postgresservers") {
		query.Set("labelSelector", worldLabel+"="+o.world.Name)
		request = request.Clone(request.Context())
		request.URL.RawQuery = query.Encode()
	}
	return o.next.RoundTrip(request)
}

// requireNoErrors stops the operator, so that its log is complete. It passes over injected faults,
// and what client-go says of a response that the stop cut short.
func (w *world) requireNoErrors() {
	w.T.Helper()
	w.operator.Stop()
	require.Empty(w.T, slices.DeleteFunc(w.operator.Logs("level=ERROR"), func(line string) bool {
		return strings.Contains(line, kubetest.ErrInjected.Error()) || strings.HasSuffix(line, `err="context canceled"`)
	}))
}

// awaitExisting waits until the server has exactly these databases and roles of this world.
func (w *world) awaitExisting(wanted ...string) {
	w.T.Helper()
	w.Await("the server's databases and roles", func() error {
		if got := w.pg.Existing(); fmt.Sprint(got) != fmt.Sprint(wanted) {
			return fmt.Errorf("it has %v, not %v", got, wanted)
		}
		return nil
	})
}

// What the server holds for the database "shop", and for that and the role "app".
var (
	shopAlone  = []string{"database @shop", "role @shop_owner", "role @shop_reader", "role @shop_writer"}
	shopAndApp = []string{"database @shop", "role @app", "role @shop_owner", "role @shop_reader", "role @shop_writer"}
)
