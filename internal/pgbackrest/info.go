package pgbackrest

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"
)

// A database is one system identifier. A stanza has another after each major upgrade.
type database struct {
	ID       int    `json:"id"`
	SystemID uint64 `json:"system-id"`
	Version  string `json:"version"`
	// archive is the directory of its WAL.
	archive string
}

// catalog is what the stanza lists, oldest first. It is empty if there is no stanza.
type catalog struct {
	databases []database
	backups   []Backup
	// unfinished are the files of a stanza whose creation was interrupted.
	unfinished []string
}

func (k catalog) current() database {
	if len(k.databases) == 0 {
		return database{}
	}
	return k.databases[len(k.databases)-1]
}

func (k catalog) backupsOf(d database) []Backup {
	return slices.DeleteFunc(slices.Clone(k.backups), func(b Backup) bool { return b.database != d })
}

// The codes of a stanza's status that are no failure of the command.
const (
	statusOK = iota
	statusNoStanza
	statusNoBackup
	statusNoStanzaData
)

type stanzaInfo struct {
	Repo []struct {
		Status struct {
			Code    int
			Message string
		}
	}
	DB      []database
	Archive []struct {
		ID       string
		Database struct{ ID int }
	}
	Backup []backupInfo
}

type backupInfo struct {
	Label      string
	Type       Type
	Error      bool
	Annotation map[string]string
	Database   struct{ ID int }
	Timestamp  struct{ Start, Stop int64 }
	Archive    struct{ Start, Stop string }
	LSN        struct{ Start, Stop lsn }
	Info       struct {
		Size       int64
		Repository struct{ Delta int64 }
	}
}

// readCatalog goes by the status in the output, since info succeeds whatever went wrong.
func (c *Client) readCatalog(ctx context.Context) (catalog, error) {
	output, err := c.ask(ctx, "info", "--output=json")
	if err != nil {
		return catalog{}, err
	}
	var stanzas []stanzaInfo
	if err := json.Unmarshal([]byte(output), &stanzas); err != nil {
		return catalog{}, c.explain("info", err.Error()+": "+output)
	}
	if len(stanzas) != 1 || len(stanzas[0].Repo) != 1 {
		return catalog{}, c.explain("info", "unexpected output: "+output)
	}
	switch status := stanzas[0].Repo[0].Status; status.Code {
	case statusOK, statusNoBackup:
		return stanzas[0].catalog(), nil
	case statusNoStanza, statusNoStanzaData:
		return c.confirmNoStanza(ctx)
	default:
		return catalog{}, c.explain("info", status.Message)
	}
}

// confirmNoStanza keeps a repository that has only lost its catalog from looking empty.
func (c *Client) confirmNoStanza(ctx context.Context) (catalog, error) {
	backups, err := c.list(ctx, backupDir)
	if err != nil {
		return catalog{}, err
	}
	archive, err := c.list(ctx, archiveDir)
	if err != nil {
		return catalog{}, err
	}
	isWAL := func(name string) bool { return name != "archive.info" && name != "archive.info.copy" }
	if len(backups) > 0 || slices.ContainsFunc(archive, isWAL) {
		return catalog{}, errors.New("the repository is damaged: it has backups or WAL, but no " + backupDir + "/backup.info")
	}
	return catalog{unfinished: archive}, nil
}

func (s stanzaInfo) catalog() catalog {
	k := catalog{databases: s.DB}
	slices.SortFunc(k.databases, func(a, b database) int { return a.ID - b.ID })
	byID := map[int]database{}
	for i := range k.databases {
		d := &k.databases[i]
		for _, archive := range s.Archive {
			if archive.Database.ID == d.ID {
				d.archive = archiveDir + "/" + archive.ID
			}
		}
		byID[d.ID] = *d
	}
	for _, b := range s.Backup {
		first, _ := parseSegment(b.Archive.Start)
		k.backups = append(k.backups, Backup{
			Label: b.Label, Type: b.Type, Start: time.Unix(b.Timestamp.Start, 0).UTC(), Stop: time.Unix(b.Timestamp.Stop, 0).UTC(),
			Size: b.Info.Size, StoredSize: b.Info.Repository.Delta, Annotations: b.Annotation, Current: b.Database.ID == k.current().ID,
			CorruptPages: b.Error, Version: byID[b.Database.ID].Version, database: byID[b.Database.ID], first: first, from: b.LSN.Start, to: b.LSN.Stop,
		})
	}
	return k
}
