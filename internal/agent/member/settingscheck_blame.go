package member

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pgsteady/pgsteady/internal/protocol"
)

// judge holds a failure against the settings only if a server starts without them, and then fails with them again.
func (s scratchServer) judge(ctx context.Context, settings protocol.Settings) (problem string, err error) {
	if complaint, err := s.try(ctx, settings); complaint == "" || err != nil {
		return "", err
	}
	if complaint, err := s.start(ctx, protocol.Settings{Parameters: checkSizes}); complaint != "" || err != nil {
		return "", cmp.Or(err, fmt.Errorf("no server starts, whatever its settings: %s", complaint))
	}
	problems, err := s.problems(ctx, settings)
	if len(problems) == 0 {
		return "", err
	}
	// Those that were found stand, even if time ran out before the rest.
	return strings.Join(slices.Sorted(slices.Values(problems)), "; "), nil
}

// problems goes on without each field at fault, since PostgreSQL stops at the first kind of mistake.
func (s scratchServer) problems(ctx context.Context, settings protocol.Settings) (problems []string, err error) {
	for rest := settings; len(rest.Parameters) > 0 || slices.ContainsFunc(rest.HBA, func(line string) bool { return line != "" }); {
		complaint, err := s.try(ctx, rest)
		if complaint == "" || err != nil {
			return problems, err
		}
		// The default of a parameter that was taken out may not suit another, which is no fault of that one.
		follows := slices.ContainsFunc(slices.Collect(maps.Keys(settings.Parameters)), func(name string) bool {
			_, stays := rest.Parameters[name]
			return !stays && slices.Contains(words.FindAllString(complaint, -1), name)
		})
		var problem string
		if problem, rest, err = s.blame(ctx, rest, complaint); err != nil {
			return problems, err
		}
		if !follows {
			problems = append(problems, problem)
		}
	}
	return problems, nil
}

var (
	hbaLine = regexp.MustCompile(`;? ?line (\d+) of configuration file "pg_hba.conf"`)
	words   = regexp.MustCompile(`[\w.]+`)
	digits  = regexp.MustCompile(`\d+`)
)

// blame finds the field that a complaint is about, if need be by doing without one at a time. rest is
// always less than the settings.
func (s scratchServer) blame(ctx context.Context, settings protocol.Settings, complaint string) (problem string, rest protocol.Settings, err error) {
	if found := hbaLine.FindStringSubmatch(complaint); found != nil {
		line, _ := strconv.Atoi(found[1])
		rest, at := settings, line-2
		// The line stays as an empty one, so that the others keep their numbers.
		if rest.HBA = slices.Clone(settings.HBA); at >= 0 && at < len(rest.HBA) && rest.HBA[at] != "" {
			rest.HBA[at] = ""
		} else {
			rest = protocol.Settings{}
		}
		return fmt.Sprintf("spec.hba[%d]: %s", at, hbaLine.ReplaceAllString(complaint, "")), rest, nil
	}
	names := slices.Sorted(maps.Keys(settings.Parameters))
	if at := slices.IndexFunc(names, func(name string) bool { return strings.Contains(strings.ToLower(complaint), `parameter "`+name+`"`) }); at >= 0 {
		return "spec.parameters." + names[at] + ": " + complaint, without(settings, names[at]), nil
	}
	for _, name := range names {
		if other, err := s.try(ctx, without(settings, name)); digits.ReplaceAllString(other, "") != digits.ReplaceAllString(complaint, "") || err != nil {
			return "spec.parameters." + name + ": " + complaint, without(settings, name), err
		}
	}
	if len(names) == 0 {
		return "spec.hba: " + complaint, protocol.Settings{}, nil
	}
	settings.Parameters = nil
	return "spec.parameters: " + complaint, settings, nil
}
