package takeover

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/postgres/collation"
)

var (
	//go:embed server.sql
	selectServer string
	//go:embed database.sql
	selectDatabase string
)

// server is what the old primary says of itself.
type server struct {
	Version, FreeSenders                          int
	Bytes                                         int64
	Databases                                     []database
	Settings                                      map[string]string
	LogicalSlots, PhysicalSlots, Tablespaces, MD5 []string
	Roles                                         []string
	// Configured are the settings in its files that differ from PostgreSQL's own defaults.
	Configured []setting
	HBA        []hbaRule
	// Superusers are their sessions over the network.
	Superusers []struct{ User, Address string }
}

type setting struct {
	Name, Value  string
	IsOfSessions bool
}

type database struct {
	Name       string
	Locales    []string
	Extensions []extension
	// Sorted are the indexes whose order a library decides, and Library is the version of the C library.
	Sorted  struct{ Count, Bytes int64 }
	Library string
	// Partitioned are the tables with ranges of such text.
	Partitioned []string
}

type extension struct {
	Name      string
	IsUsed    bool
	Libraries []string
}

type hbaRule struct {
	Line, Type, Address, Method string
	Databases, Users            []string
}

// querier returns the one value of a query in a database.
type querier func(database, query string) (string, error)

// psqlIn runs psql in a pod, in sessions that cannot write.
func psqlIn(ctx context.Context, api *rest.Config, pod client.ObjectKey, container string) querier {
	return func(name, query string) (string, error) {
		login := postgres.With("user=postgres options='-c default_transaction_read_only=on -c search_path=pg_catalog -c role=none'", "dbname", name)
		psql := kube.Exec{Pod: pod, Container: container, Args: []string{"psql", "--no-psqlrc", "--no-password", "--tuples-only", "--no-align", "--dbname=" + login, "--command=" + query}}
		out, complaint, err := psql.Output(ctx, api)
		if err != nil {
			return "", fmt.Errorf("reading the database %q in %s: %s", name, pod.Name, cmp.Or(strings.TrimSpace(complaint), err.Error()))
		}
		return out, nil
	}
}

func inspect(ask querier) (found server, err error) {
	err = askFor(&found, ask, "postgres", selectServer)
	for at := 0; err == nil && at < len(found.Databases); at++ {
		err = askFor(&found.Databases[at], ask, found.Databases[at].Name, "WITH "+collation.Dependent+",\n"+selectDatabase)
	}
	return found, err
}

func askFor[T server | database](found *T, ask querier, name, query string) error {
	text, err := ask(name, query)
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(text), found)
}
