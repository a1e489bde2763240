package bundle

import (
	"encoding/json/v2"
	"fmt"
	"os"
	"path/filepath"
)

// Amendment is what Amend changes. Either part may be nil.
type Amendment struct {
	// Manifest edits a deep copy of the bundle's manifest.
	Manifest func(*Manifest)
	// Files are added, or take the place of those of the same name.
	Files map[string][]byte
}

// Amend writes the bundle with changes to out, which may be its own folder, whole or not at all.
// It returns the new manifest, and leaves b as it was opened.
func (b *Bundle) Amend(out string, change Amendment) (Manifest, error) {
	text, err := os.ReadFile(filepath.Join(b.dir, ManifestFile))
	if err != nil {
		return Manifest{}, err
	}
	if digest(text) != b.digest {
		return Manifest{}, fmt.Errorf("bundle %s has changed since it was opened", b.dir)
	}
	var manifest Manifest
	if err := json.Unmarshal(text, &manifest); err != nil {
		return Manifest{}, err
	}
	if change.Manifest != nil {
		change.Manifest(&manifest)
	}
	writer, err := Create(out)
	if err != nil {
		return Manifest{}, err
	}
	defer writer.Discard()
	for name := range b.SHA256 {
		if _, replaced := change.Files[name]; replaced {
			continue
		}
		if err := writer.carryOver(b, name); err != nil {
			return Manifest{}, err
		}
	}
	for name, data := range change.Files {
		if _, err := writer.Add(name, data); err != nil {
			return Manifest{}, err
		}
	}
	manifest.SHA256 = writer.digests
	return manifest, writer.Commit(manifest)
}

// carryOver stages a file of another bundle: as a hard link, or as a copy where the file system makes none.
func (w *Writer) carryOver(from *Bundle, name string) error {
	// A link to a relative symbolic link would point elsewhere from its new folder.
	source, err := filepath.EvalSymlinks(filepath.Join(from.dir, name))
	if err != nil {
		return err
	}
	if os.Link(source, filepath.Join(w.staging, name)) == nil {
		w.digests[name] = from.SHA256[name]
		return from.verify(w.staging, name)
	}
	data, err := from.Read(name)
	if err == nil {
		_, err = w.Add(name, data)
	}
	return err
}
