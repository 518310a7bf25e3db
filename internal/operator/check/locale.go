package check

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/pgsteady/pgsteady/deploy"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
)

// The parts of a locale's name, as in sr_RS, .UTF-8 and @latin.
var localeParts = regexp.MustCompile(`(?s)^([^.@]*)(\.[^@]*)?(.*)$`)

// Locale finds one that the image lacks.
func (s Server) Locale(field, name string) (mistakes kube.Mistakes) {
	if name == "" || s.Image == nil {
		return nil
	}
	locales, parts := strings.Fields(deploy.ImageLocales), localeParts.FindStringSubmatch(name)
	language, characters, modifier := parts[1], parts[2], parts[3]
	squeezed := strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(characters))
	// The C library lists a locale's first encoding under the bare name, so only a server knows which that is.
	if slices.Contains(locales, language+squeezed+modifier) || slices.Contains(locales, language+modifier) && catalog.Encoding(characters) != "" {
		return nil
	}
	var suggestion string
	if nearest := kube.Nearest(language+".utf8", locales); nearest != "" {
		suggestion = kube.DidYouMean(strings.Replace(nearest, "utf8", "UTF-8", 1))
	}
	mistakes.Add(field, "the image has no locale %s%s", name, cmp.Or(suggestion, "; it has all of the C library's, such as en_US.UTF-8"))
	return mistakes
}
