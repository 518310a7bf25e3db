package member

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/pgsteady/pgsteady/internal/agent/imagecheck"
	"github.com/pgsteady/pgsteady/internal/agent/inpod"
	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/postgres/collation"
)

// ErrUnfit marks what another check of the same image would find again.
var ErrUnfit = errors.New("it does not suit the data")

// CheckImage is what the Job in rules/postgres/imagecheck.cue runs, in the new image.
func CheckImage(ctx context.Context, service string, major int) error {
	if err := nameUser(); err != nil {
		return err
	}
	if err := DataDir(strconv.Itoa(major)).CheckPrograms(ctx); err != nil {
		return fmt.Errorf("%w: %w", ErrUnfit, err)
	}
	found, err := compareWithThisImage(ctx, "host="+service+" user=pgsteady dbname=postgres "+inpod.Login)
	switch {
	case len(found.Lacking) > 0:
		return fmt.Errorf("%w: it lacks %s", ErrUnfit, strings.Join(found.Lacking, ", "))
	case len(found.Unsorted) > 0:
		return fmt.Errorf("%w: it sorts text otherwise, which needs a stop to rebuild %s", ErrUnfit, collation.Describe(found.Unsorted))
	}
	return err
}

func compareWithThisImage(ctx context.Context, live string) (found imagecheck.Findings, err error) {
	dir, err := initScratch(ctx)
	defer func() { _ = os.RemoveAll(dir) }()
	if err != nil {
		return found, err
	}
	empty, err := postgres.Start(ctx, "postgres", dir, "fsync=off", "shared_buffers="+checkSizes["shared_buffers"])
	if err != nil {
		return found, err
	}
	found, err = imagecheck.Compare(ctx, live, empty.Address())
	return found, errors.Join(err, empty.Stop())
}
