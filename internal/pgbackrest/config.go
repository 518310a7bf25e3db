package pgbackrest

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// Each worker takes tens of megabytes of the member's memory.
const mostWorkers = 4

var keyTypes = map[string]string{IdentityKeys: "shared", IdentityWebIdentity: "web-id", IdentityInstance: "auto"}

// caPath depends on the content, so that one rename changes a configuration together with its CA.
func (c *Client) caPath() string {
	return filepath.Join(c.options.Dir, fmt.Sprintf("%x.crt", sha256.Sum256([]byte(c.repository.CA))))
}

// configuration must never set archive-push-queue-max, which drops WAL while it reports success.
func (c *Client) configuration() string {
	seconds := int(c.options.Timeout / time.Second)
	patient := setting{"io-timeout", strconv.Itoa(4 * seconds)}
	workers := setting{"process-max", strconv.Itoa(min(runtime.GOMAXPROCS(0), mostWorkers))}
	return section("global", append(c.storage(),
		setting{"repo1-bundle", "y"},
		setting{"compress-type", "zst"},
		setting{"io-timeout", strconv.Itoa(seconds)},
		setting{"lock-path", filepath.Join(c.options.Dir, "locks")},
		setting{"spool-path", filepath.Join(c.options.Dir, "spool")},
		setting{"log-level-console", "off"},
		setting{"log-level-file", "off"},
		setting{"log-level-stderr", "warn"}, // Some commands give the cause of a failure only as a warning.
		setting{"log-timestamp", "n"})...) +
		section("global:backup", patient, workers, setting{"start-fast", "y"}) +
		section("global:restore", patient, workers) +
		section("global:archive-get", patient) +
		section(stanza, setting{"pg1-path", c.options.Data}, setting{"pg1-socket-path", c.options.Socket}, setting{"pg1-user", "postgres"})
}

func (c *Client) storage() []setting {
	r := c.repository
	settings := []setting{
		{"repo1-type", "s3"}, {"repo1-s3-bucket", r.Bucket}, {"repo1-path", r.Path}, {"repo1-s3-endpoint", r.endpoint()},
		{"repo1-s3-region", r.Region}, {"repo1-s3-uri-style", strings.ToLower(r.Addressing)}, {"repo1-s3-key-type", keyTypes[r.Identity]},
	}
	if r.Identity == IdentityKeys {
		settings = append(settings,
			setting{"repo1-s3-key", r.AccessKey}, setting{"repo1-s3-key-secret", r.SecretKey}, setting{"repo1-s3-token", r.SessionToken})
	}
	if r.CA != "" {
		settings = append(settings, setting{"repo1-storage-ca-file", c.caPath()})
	}
	if r.Passphrase != "" {
		settings = append(settings, setting{"repo1-cipher-type", "aes-256-cbc"}, setting{"repo1-cipher-pass", r.Passphrase})
	}
	return settings
}

type setting struct{ name, value string }

// section leaves out the settings that have no value.
func section(name string, settings ...setting) string {
	text := "[" + name + "]\n"
	for _, s := range settings {
		if s.value != "" {
			text += s.name + "=" + s.value + "\n"
		}
	}
	return text
}

// EnableArchiving lets WAL into the repository, with this client's keys. Call it after each Acquire that succeeds.
func (c *Client) EnableArchiving() error {
	if c.options.ArchiveConfig == "" {
		return errors.New("the client has no file for archive_command")
	}
	return postgres.WriteFile(c.options.ArchiveConfig, c.configuration())
}

// DisableArchiving stops archiving, except for a file that is already on its way.
func DisableArchiving(archiveConfig string) error {
	if err := os.Remove(archiveConfig); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
