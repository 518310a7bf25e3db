package pgupgrade

import (
	"context"
	"errors"
	"fmt"
	"os/exec"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// ErrRefused marks a failure that trying again does not cure. The old version can go on serving.
var ErrRefused = errors.New("the upgrade is refused")

const maxErrorBytes = 1000

type refusal string

func (r refusal) Error() string      { return string(r) }
func (refusal) Is(target error) bool { return target == ErrRefused }

func refuse(format string, args ...any) error {
	return refusal(postgres.OneLine(fmt.Sprintf(format, args...), maxErrorBytes))
}

// refuseIfFailed turns a program's own verdict into a refusal. Being killed is none.
func refuseIfFailed(ctx context.Context, err error) error {
	if exit, is := errors.AsType[*exec.ExitError](err); is && exit.Exited() && ctx.Err() == nil {
		return refuse("%v", err)
	}
	return err
}

// lineError suits a condition's message.
type lineError struct{ error }

func (e lineError) Error() string { return postgres.OneLine(e.error.Error(), maxErrorBytes) }
func (e lineError) Unwrap() error { return e.error }

// outcome lets an interruption win over whatever it caused.
func outcome(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		err = fmt.Errorf("%w: %s", ctx.Err(), err.Error())
	}
	return lineError{err}
}
