package pgbackrest

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Why the repository cannot be used.
var (
	ErrUnreachable = errors.New("the object store is unreachable")
	ErrCertificate = errors.New("the object store's certificate is not trusted")
	ErrKeysRefused = errors.New("the object store refuses the keys")
	ErrNoBucket    = errors.New("the bucket does not exist")
	ErrPassphrase  = errors.New("the passphrase is not the repository's: it is wrong, missing, or set for a repository without encryption")
	ErrInUse       = errors.New("another cluster is writing to the repository")
	// ErrCopy comes with ErrInUse once the lease has been seen renewed for the same data elsewhere.
	ErrCopy = errors.New("it runs on a copy of the same volumes")
	ErrUsed = errors.New("the repository belongs to another database")
)

// Why a restore cannot give what was asked for. Trying again does not help, but another target may.
var (
	ErrNoBackups     = errors.New("the repository has no backups")
	ErrUnknownBackup = errors.New("the repository has no such backup")
	ErrTooEarly      = errors.New("the target precedes every backup")
	ErrTooLate       = errors.New("the target is after the last archived commit")
	ErrVersion       = errors.New("the backup is of another major version")
	ErrGap           = errors.New("the archive has a gap")
)

// IsOutOfReach is true for those errors.
func IsOutOfReach(err error) bool {
	return slices.ContainsFunc([]error{ErrNoBackups, ErrUnknownBackup, ErrTooEarly, ErrTooLate, ErrVersion, ErrGap}, func(cause error) bool { return errors.Is(err, cause) })
}

// pgBackRest's exit status tells few causes apart, and its info command has none. The first match counts.
var causes = []struct {
	cause error
	sign  *regexp.Regexp
}{
	{ErrNoBucket, regexp.MustCompile(`NoSuchBucket|ContainerNotFound|(?s)request failed with 404.*GET /storage/v1/b/[^/]+/o\?`)},
	{ErrKeysRefused, regexp.MustCompile(`request failed with 40[13]|<Code>(Invalid|Expired)Token|unable to get authentication token`)},
	{ErrCertificate, regexp.MustCompile(`unable to (verify certificate|find hostname)|failed to verify certificate`)},
	{ErrUnreachable, regexp.MustCompile(`unable to (connect to '[^']*:\d|get address)|timeout (connecting|after \d+ms waiting for)|TLS (syscall )?error|` +
		`request failed with (5|429)|\[(5\d\d|429)\] |unexpected eof (while|reading)|unable to (read|write) .*(reset by peer|Broken pipe)`)},
	{ErrPassphrase, regexp.MustCompile(`(?s)unable to load info file.*(CryptoError|FormatError)`)},
}

var (
	errorPrefix = regexp.MustCompile(`WARN: repo1: |ERROR: \[\d+\]: `)
	storeAnswer = regexp.MustCompile(`(?s)(HTTP request failed with \d+).*?<Code>(.*?)</Code>\s*<Message>(.*?)</Message>`)
	// What follows these is a dump of the request, the same error once more, or PostgreSQL's log.
	noise = regexp.MustCompile(`(?s):?\s*(\*\*\* Path/Query|\[RETRY DETAIL|(P\d+ +)?ERROR: \[|\nFATAL:|\[\w+\] on (\d+ )?retr).*`)
)

// explain turns what pgBackRest said into one line without secrets.
func (c *Client) explain(command, complaints string) error {
	for _, known := range causes {
		switch {
		case !known.sign.MatchString(complaints):
		case errors.Is(known.cause, ErrPassphrase): // The complaint quotes what the wrong key made of the file.
			return known.cause
		default:
			return fmt.Errorf("%w: %s", known.cause, c.summarize(complaints))
		}
	}
	return fmt.Errorf("%s %s: %s", program, command, c.summarize(complaints))
}

func (c *Client) summarize(text string) string {
	if answer := storeAnswer.FindStringSubmatch(text); answer != nil {
		text = strings.Join(answer[1:], ": ")
	} else if prefix := errorPrefix.FindStringIndex(text); prefix != nil {
		text = text[prefix[1]:]
	}
	for _, secret := range []string{c.repository.SessionToken, c.repository.SecretKey, c.repository.AccessKey, c.repository.Passphrase} {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "<hidden>")
		}
	}
	return fmt.Sprintf("%.500s", strings.Join(strings.Fields(noise.ReplaceAllString(text, "")), " "))
}
