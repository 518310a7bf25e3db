package pgbackrest

import (
	"errors"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// Schedule has cron expressions in UTC: five fields, or a word such as @daily. An empty one never fires.
type Schedule struct {
	Full        string
	Incremental string
}

func parseCron(expression string) (cron.Schedule, error) {
	if strings.Contains(expression, "=") || strings.HasPrefix(expression, "@every") {
		return nil, errors.New("it must have five fields, in UTC")
	}
	parsed, err := cron.ParseStandard(expression)
	if err == nil && parsed.Next(time.Unix(0, 0).UTC()).IsZero() {
		return nil, errors.New("no day matches it")
	}
	return parsed, err
}

// Due returns the type of the backup to take now, if any. It goes by the repository alone, so runs
// that were missed become one. Damage brings a full one, which depends on no older file. An invalid expression never fires.
func Due(schedule Schedule, survey Survey, now time.Time) (Type, bool) {
	var lastFull, last time.Time
	for _, b := range survey.Backups {
		if b.Current && !b.Abandoned {
			last = b.Start
			if b.Type == Full {
				lastFull = b.Start
			}
		}
	}
	switch verified := LastVerification(survey.Backups); {
	case lastFull.IsZero() || fired(schedule.Full, lastFull, now), verified.Damage != "" && lastFull.Before(verified.Time):
		return Full, true
	case survey.RecoverableFrom.IsZero() || fired(schedule.Incremental, last, now):
		return Incremental, true
	}
	return "", false
}

// ValidateCron also refuses an expression that names no day of the calendar.
func ValidateCron(expression string) error {
	if _, err := parseCron(expression); expression != "" && err != nil {
		return err
	}
	return nil
}

// NextRun is when an expression first fires after a time, or zero if it never does.
func NextRun(expression string, since time.Time) time.Time {
	parsed, err := parseCron(expression)
	if err != nil {
		return time.Time{}
	}
	return parsed.Next(since.UTC())
}

func fired(expression string, since, now time.Time) bool {
	next := NextRun(expression, since)
	return !next.IsZero() && !next.After(now)
}
