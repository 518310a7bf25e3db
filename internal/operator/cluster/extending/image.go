package extending

import (
	"regexp"
	"strings"
)

// rules/postgres/extensions.cue makes the name of an extended image. This file only recognises one.

const suffix = "-extended"

// A release keeps the name in whatever registry.
var ownImage = regexp.MustCompile(`(?:^|/)pgsteady-postgres:([^/@]+)(?:@.*)?$`)

// IsExtended is true for one of pgsteady's extended images.
func IsExtended(image string) bool {
	parts := ownImage.FindStringSubmatch(image)
	return parts != nil && strings.HasSuffix(parts[1], suffix)
}

// IsPlain is true for one of pgsteady's images that has an extended one.
func IsPlain(image string) bool { return ownImage.MatchString(image) && !IsExtended(image) }

// Plain is the image that an extended one was built from. Any other name, and one with a digest, stays as it is.
func Plain(image string) string {
	if IsExtended(image) {
		return strings.TrimSuffix(image, suffix)
	}
	return image
}
