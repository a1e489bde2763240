package bundle

import (
	"crypto/rand"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"github.com/currimae/currimae/models/durable"
)

// Writer stages a bundle beside its destination, so that readers see the old bundle or the whole new one.
// It is for one goroutine.
type Writer struct {
	destination string
	staging     string
	digests     map[string]string
}

// Create starts a bundle at dir, which must be absent, an empty folder or a bundle with no other files in it.
func Create(dir string) (*Writer, error) {
	destination, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	// Through a symbolic link, the bundle replaces the link's target.
	if target, err := filepath.EvalSymlinks(destination); err == nil {
		destination = target
	}
	if _, err := holdsBundle(destination); err != nil {
		return nil, err
	}
	staging := filepath.Join(filepath.Dir(destination), "."+filepath.Base(destination)+".partial-"+rand.Text()[:8])
	if err := os.MkdirAll(staging, 0o777); err != nil {
		return nil, err
	}
	return &Writer{destination: destination, staging: staging, digests: map[string]string{}}, nil
}

// Add writes a file, or writes it again, and returns where it lies until Commit.
func (w *Writer) Add(fileName string, data []byte) (string, error) {
	if err := checkFileName(fileName); err != nil {
		return "", err
	}
	path := filepath.Join(w.staging, fileName)
	if err := renameio.WriteFile(path, data, 0o666, renameio.WithTempDir(w.staging)); err != nil {
		return "", err
	}
	w.digests[fileName] = digest(data)
	return path, nil
}

// Commit fills in the manifest's Format and SHA256, writes it, and puts the folder in place in one step.
func (w *Writer) Commit(manifest Manifest) error {
	manifest.Format, manifest.SHA256 = Format, w.digests
	text, err := json.Marshal(manifest, json.Deterministic(true), jsontext.WithIndent("  "))
	if err != nil {
		return fmt.Errorf("%s: %w", ManifestFile, err)
	}
	if _, err := parseManifest(text); err != nil {
		return fmt.Errorf("%s: %w", ManifestFile, err)
	}
	path := filepath.Join(w.staging, ManifestFile)
	if err := renameio.WriteFile(path, append(text, '\n'), 0o666, renameio.WithTempDir(w.staging)); err != nil {
		return err
	}
	if err := durable.SyncFolder(w.staging); err != nil {
		return err
	}
	// Files may have come since Create.
	replacing, err := holdsBundle(w.destination)
	if err != nil {
		return err
	}
	var flags uint
	if replacing {
		flags = unix.RENAME_EXCHANGE
	}
	if err := unix.Renameat2(unix.AT_FDCWD, w.staging, unix.AT_FDCWD, w.destination, flags); err != nil {
		return fmt.Errorf("putting the bundle in place of %s: %w", w.destination, err)
	}
	defer w.Discard() // the staging folder is now the old bundle
	return durable.SyncFolder(filepath.Dir(w.destination))
}

// Discard deletes what was staged. It does nothing after Commit, so it can be deferred.
func (w *Writer) Discard() {
	_ = os.RemoveAll(w.staging) // at worst a hidden folder stays behind
}

// holdsBundle tells a bundle from an absent or empty folder, and refuses anything that replacing would lose.
func holdsBundle(dir string) (bool, error) {
	info, err := os.Lstat(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if !info.IsDir() {
		return false, fmt.Errorf("%s exists and is not a folder", dir)
	}
	entries, err := os.ReadDir(dir)
	if err != nil || len(entries) == 0 {
		return false, err
	}
	var old inventory
	text, err := os.ReadFile(filepath.Join(dir, ManifestFile))
	if err != nil || json.Unmarshal(text, &old) != nil || old.Format < 1 || len(old.SHA256) == 0 {
		return false, fmt.Errorf("%s is neither empty nor a bundle, so it will not be replaced", dir)
	}
	for _, entry := range entries {
		if _, listed := old.SHA256[entry.Name()]; entry.IsDir() || (!listed && entry.Name() != ManifestFile) {
			return false, fmt.Errorf("%s holds %s, which is not part of the bundle, so it will not be replaced", dir, entry.Name())
		}
	}
	return true, nil
}
