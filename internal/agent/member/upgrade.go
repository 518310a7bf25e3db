package member

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/pgsteady/pgsteady/internal/agent/inpod"
	"github.com/pgsteady/pgsteady/internal/agent/pgupgrade"
	"github.com/pgsteady/pgsteady/internal/postgres"
)

// OldPrograms is where an upgrade's Job has the programs of the old image.
const OldPrograms = "/pgsteady/old"

// Upgrade is what the Jobs in rules/postgres/upgrade.cue run, in the image of the new version.
type Upgrade struct{ From, To int }

func (u Upgrade) programs(ctx context.Context) (oldBin, newBin string, err error) {
	if err := nameUser(); err != nil {
		return "", "", err
	}
	if err := DataDir(strconv.Itoa(u.To)).CheckPrograms(ctx); err != nil {
		return "", "", fmt.Errorf("%w: %w", pgupgrade.ErrRefused, err)
	}
	newBin, err = postgres.BinDir()
	return pgupgrade.OldBin(OldPrograms, u.From), newBin, err
}

// Check tries the user's settings on the new version, and rehearses the upgrade of the primary behind a Service.
func (u Upgrade) Check(ctx context.Context, service, settings string) error {
	oldBin, newBin, err := u.programs(ctx)
	if err != nil {
		return err
	}
	if problem, err := tryText(ctx, settings, inpod.SecretsDir); err != nil {
		return fmt.Errorf("trying the settings: %w", err)
	} else if problem != "" {
		return fmt.Errorf("%w: %s", pgupgrade.ErrRefused, problem)
	}
	return pgupgrade.Check(ctx, "host="+service+" user=pgsteady dbname=postgres "+inpod.Login, oldBin, newBin, os.TempDir(), u.To)
}

// Apply upgrades the data on a volume, or does nothing if that is done.
func (u Upgrade) Apply(ctx context.Context, volume string) error {
	// A Job that replaces another can begin before that one's pod has gone.
	lock, err := os.Open(volume)
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return fmt.Errorf("locking the volume: %w", err)
	}
	oldBin, newBin, err := u.programs(ctx)
	if err != nil {
		// Not a refusal, which would say that an earlier attempt has been undone.
		return errors.New(err.Error())
	}
	old := DataDir(filepath.Join(volume, strconv.Itoa(u.From)))
	return pgupgrade.Upgrade(ctx, string(old), filepath.Join(volume, strconv.Itoa(u.To)), oldBin, newBin, func(partial, formerID string) error {
		dir := DataDir(partial)
		return errors.Join(dir.mark(identityFile, cmp.Or(old.marked(identityFile), formerID)), dir.mark(formerIDFile, formerID), dir.mark(analyzeFile, "pending"))
	})
}
