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
)

var (
	//go:embed server.sql
	selectServer string
	//go:embed database.sql
	selectDatabase string
)

// server is what the old primary says of itself.
type server struct {
	Version, FreeSenders                                   int
	Bytes                                                  int64
	Databases                                              []database
	Settings                                               map[string]string
	Altered, LogicalSlots, PhysicalSlots, Tablespaces, MD5 []string
	HBA                                                    []hbaRule
}

type database struct {
	Name       string
	Locales    []string
	Extensions []extension
	// Sorted are the indexes whose order a library decides, and Library is the version of the C library.
	Sorted  struct{ Count, Bytes int64 }
	Library string
}

type extension struct {
	Name   string
	IsUsed bool
}

type hbaRule struct {
	Type, Address, Method string
	Databases, Users      []string
}

// inspect runs psql in the primary's pod, in sessions that cannot write.
func inspect(ctx context.Context, api *rest.Config, pod client.ObjectKey, container string) (found server, err error) {
	query := func(name, text string, decode func([]byte) error) error {
		login := postgres.With("user=postgres options='-c default_transaction_read_only=on -c search_path=pg_catalog -c role=none'", "dbname", name)
		psql := kube.Exec{Pod: pod, Container: container, Args: []string{"psql", "--no-psqlrc", "--no-password", "--tuples-only", "--no-align", "--dbname=" + login, "--command=" + text}}
		out, complaint, err := psql.Output(ctx, api)
		if err != nil {
			return fmt.Errorf("reading the database %q in %s: %s", name, pod.Name, cmp.Or(strings.TrimSpace(complaint), err.Error()))
		}
		return decode([]byte(out))
	}
	err = query("postgres", selectServer, func(text []byte) error { return json.Unmarshal(text, &found) })
	for at := 0; err == nil && at < len(found.Databases); at++ {
		err = query(found.Databases[at].Name, selectDatabase, func(text []byte) error { return json.Unmarshal(text, &found.Databases[at]) })
	}
	return found, err
}
