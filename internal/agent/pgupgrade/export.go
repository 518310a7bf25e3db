package pgupgrade

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// OldBin is the directory from which the programs run that ExportPrograms put into dir.
func OldBin(dir string, version int) string { return filepath.Join(dir, strconv.Itoa(version), "bin") }

// ExportPrograms copies the PostgreSQL on the PATH into dir, so that it runs in another image whose
// C library is at least as new. That image may mount dir anywhere.
func ExportPrograms(ctx context.Context, dir string) error {
	bin, err := postgres.BinDir()
	if err != nil {
		return err
	}
	installed, err := findPrograms(ctx, bin)
	if err != nil {
		return err
	}
	output, err := postgres.Output(ctx, installed.path("pg_config"), "--bindir", "--pkglibdir", "--sharedir")
	if err != nil {
		return err
	}
	// PostgreSQL finds its files relative to its programs, so the copy keeps their paths.
	trees, root := strings.Split(strings.TrimSpace(output), "\n"), filepath.Dir(OldBin(dir, installed.major))
	var binaries []string
	for _, tree := range trees {
		if err := copyTree(tree, filepath.Join(root, "root", tree), &binaries); err != nil {
			return err
		}
	}
	if err := copyLibraries(ctx, binaries, filepath.Join(root, "lib")); err != nil {
		return err
	}
	return writeLaunchers(trees[0], OldBin(dir, installed.major))
}

// The just-in-time compiler would bring all of LLVM along.
var unneeded = regexp.MustCompile(`^(llvmjit.*|bitcode|pgxs|man)$`)

// copyTree follows links, whose targets the other image may lack, and notes the binaries that it meets.
func copyTree(from, to string, binaries *[]string) error {
	info, err := os.Stat(from)
	if err != nil || unneeded.MatchString(filepath.Base(from)) {
		return ignoreAbsent(err)
	}
	if !info.IsDir() {
		if isBinary(from) {
			*binaries = append(*binaries, from)
		}
		return postgres.CopyFile(from, to, 0o755)
	}
	entries, err := os.ReadDir(from)
	if err := cmp.Or(err, os.MkdirAll(to, 0o755)); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := copyTree(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()), binaries); err != nil {
			return err
		}
	}
	return nil
}

func isBinary(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	var magic [4]byte
	_, err = io.ReadFull(file, magic[:])
	return err == nil && string(magic[:]) == "\x7fELF"
}

var (
	dependency = regexp.MustCompile(`(?m)^\s+([^\s/]+) => (/.*) \(0x`)
	// The parts of the C library work only with the loader and the locales of their own image.
	cLibrary = regexp.MustCompile(`^(ld-.*|lib(c|m|mvec|dl|rt|pthread|resolv|util|anl)\.so\..*)$`)
)

func copyLibraries(ctx context.Context, binaries []string, to string) error {
	output, err := postgres.Output(ctx, "ldd", binaries...)
	if err := cmp.Or(err, os.MkdirAll(to, 0o755)); err != nil {
		return err
	}
	copied := map[string]bool{}
	for _, library := range dependency.FindAllStringSubmatch(output, -1) {
		if name := library[1]; !copied[name] && !cLibrary.MatchString(name) {
			copied[name] = true
			if err := postgres.CopyFile(library[2], filepath.Join(to, name), 0o755); err != nil {
				return err
			}
		}
	}
	return nil
}

// A launcher gives the old libraries to one old program, and to nothing that pg_upgrade runs beside it.
const launcher = `#!/bin/sh
export LD_LIBRARY_PATH="${0%%/*}/../lib"
exec "${0%%/*}/../root"'%s' "$@"
`

func writeLaunchers(bin, to string) error {
	entries, err := os.ReadDir(bin)
	if err := cmp.Or(err, os.MkdirAll(to, 0o755)); err != nil {
		return err
	}
	for _, entry := range entries {
		program := strings.ReplaceAll(filepath.Join(bin, entry.Name()), `'`, `'\''`)
		if err := os.WriteFile(filepath.Join(to, entry.Name()), fmt.Appendf(nil, launcher, program), 0o755); err != nil {
			return err
		}
	}
	return nil
}
