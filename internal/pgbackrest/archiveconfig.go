package pgbackrest

import (
	"errors"
	"io/fs"
	"os"
)

// ArchiveCommand is PostgreSQL's archive_command. It fails while that file is absent, so the WAL waits.
// pgBackRest takes no stanza from a file.
func ArchiveCommand(archiveConfig string) string {
	return program + " --config=" + archiveConfig + " --stanza=" + stanza + " archive-push %p"
}

// EnableArchiving lets WAL into the repository, with this client's keys. Call it after each Acquire that succeeds.
func (c *Client) EnableArchiving() error {
	if c.options.ArchiveConfig == "" {
		return errors.New("the client has no file for archive_command")
	}
	return replaceFile(c.options.ArchiveConfig, c.configuration())
}

// DisableArchiving stops archiving, except for a file that is already on its way.
func DisableArchiving(archiveConfig string) error {
	if err := os.Remove(archiveConfig); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
