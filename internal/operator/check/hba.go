package check

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/pgsteady/pgsteady/internal/kube"
)

// https://www.postgresql.org/docs/current/auth-pg-hba-conf.html
var methods = []string{"trust", "reject", "scram-sha-256", "md5", "password", "gss", "sspi", "ident", "peer", "ldap", "radius", "cert", "pam", "bsd", "oauth"}

// hba checks the address and the method of each plain line. One with quotes, a file or a loose list is left to the members.
func hba(lines []string) (mistakes kube.Mistakes) {
	for i, line := range lines {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		if len(words) < 4 || strings.ContainsAny(line, `"@`) || strings.Contains(strings.Join(words, " "), ", ") {
			continue
		}
		if problem := problemIn(words[0], words[3:]); problem != "" {
			mistakes.Add(fmt.Sprintf("spec.hba[%d]", i), "%s", problem)
		}
	}
	return mistakes
}

// problemIn takes the words that follow a line's user.
func problemIn(connection string, words []string) string {
	if connection != "local" {
		host, mask, hasMask := strings.Cut(words[0], "/")
		address, notAddress := netip.ParseAddr(host)
		bits, notBits := strconv.Atoi(mask)
		switch words = words[1:]; {
		case hasMask && notAddress == nil && (notBits != nil || bits < 0 || bits > address.BitLen()):
			return fmt.Sprintf("the mask of %s/%s must be from 0 to %d", host, mask, address.BitLen())
		case !hasMask && notAddress == nil && (len(words) == 0 || slices.Contains(methods, words[0])):
			return fmt.Sprintf("the address %s has no mask%s", host, kube.DidYouMean(fmt.Sprintf("%s/%d", host, address.BitLen())))
		case !hasMask && len(words) > 1 && !slices.Contains(methods, words[0]) && !strings.Contains(words[1], "="):
			words = words[1:] // That was the mask.
		}
	}
	if len(words) > 0 && !slices.Contains(methods, words[0]) {
		return fmt.Sprintf("%q is no authentication method%s", words[0], kube.DidYouMean(kube.Nearest(words[0], methods)))
	}
	return ""
}
