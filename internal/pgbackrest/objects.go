package pgbackrest

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

const (
	archiveDir = "archive/" + stanza
	backupDir  = "backup/" + stanza
)

// list returns the names directly under a path. It fails for a missing bucket, where a read would only find nothing.
func (c *Client) list(ctx context.Context, path ...string) ([]string, error) {
	found, err := entriesOf(c.ask(ctx, "", append([]string{"repo-ls", "--output=json"}, path...)...))
	return slices.Sorted(maps.Keys(found)), err
}

// listAll returns every path under a path, however many there are.
func (c *Client) listAll(ctx context.Context, path string) (map[string]entry, error) {
	return entriesOf(c.work(ctx, "repo-ls", "--output=json", "--recurse", path))
}

// An entry has the Unix time at which a file was written.
type entry struct{ Time int64 }

// entriesOf reads JSON, because repo-ls succeeds with half a listing when it cannot send a request.
func entriesOf(listing string, err error) (entries map[string]entry, _ error) {
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal([]byte(listing), &entries); err != nil {
		return nil, fmt.Errorf("%w: a listing broke off: %w", ErrUnreachable, err)
	}
	delete(entries, ".")
	return entries, nil
}
