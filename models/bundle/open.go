package bundle

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/v2"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/currimae/currimae/models/accept"
)

// Bundle is a folder whose manifest is valid and whose files matched their checksums when it was opened.
type Bundle struct {
	Manifest
	dir        string
	digest     string
	sizes      map[string]int64
	pixelCheck *accept.PixelCheck // nil if the bundle has none
}

// Open reads the manifest in dir and checks it and every file that it lists.
func Open(dir string) (*Bundle, error) {
	manifest, text, err := readManifest(dir)
	if err != nil {
		return nil, err
	}
	opened := &Bundle{Manifest: manifest, dir: dir, digest: digest(text), sizes: map[string]int64{}}
	for _, name := range slices.Sorted(maps.Keys(manifest.SHA256)) {
		info, err := os.Stat(filepath.Join(dir, name))
		if err == nil && !info.Mode().IsRegular() {
			err = fmt.Errorf("%s is not a regular file", name)
		}
		if err != nil {
			return nil, fmt.Errorf("bundle %s: %w", dir, err)
		}
		opened.sizes[name] = info.Size()
	}
	var checks errgroup.Group
	checks.SetLimit(runtime.GOMAXPROCS(0))
	for name := range manifest.SHA256 {
		checks.Go(func() error { return opened.verify(dir, name) })
	}
	if err := checks.Wait(); err != nil {
		return nil, fmt.Errorf("bundle %s: %w", dir, err)
	}
	if opened.pixelCheck, err = readOptional(opened, PixelCheckFile, accept.MaxFileBytes, opened.parsePixelCheck); err != nil {
		return nil, err
	}
	return opened, nil
}

// Digest is the manifest's SHA-256 in hex, which changes with any file or setting.
func (b *Bundle) Digest() string { return b.digest }

// Version is the start of the Digest.
func (b *Bundle) Version() string { return b.digest[:8] }

// Size is the length in bytes of a file of the bundle.
func (b *Bundle) Size(name string) int64 { return b.sizes[name] }

// Read returns a file of the bundle. It checks the very bytes that it returns, as the folder may have
// been replaced since Open, and that an ONNX file was exported for the manifest's task and classes.
func (b *Bundle) Read(name string) ([]byte, error) {
	if _, listed := b.SHA256[name]; !listed {
		return nil, fmt.Errorf("bundle %s has no file %s", b.dir, name)
	}
	data, err := os.ReadFile(filepath.Join(b.dir, name))
	if err == nil {
		err = cmp.Or(b.compare(name, digest(data)), b.checkLabels(name, data))
	}
	if err != nil {
		return nil, fmt.Errorf("bundle %s: %w", b.dir, err)
	}
	return data, nil
}

// readOptional parses a file of at most limit bytes, and returns the zero value if the bundle has none.
func readOptional[T any](b *Bundle, name string, limit int, parse func([]byte) (T, error)) (parsed T, err error) {
	if _, listed := b.SHA256[name]; !listed {
		return parsed, nil
	}
	if b.Size(name) > int64(limit) {
		return parsed, fmt.Errorf("bundle %s: %s is longer than %d bytes", b.dir, name, limit)
	}
	data, err := b.Read(name)
	if err != nil {
		return parsed, err
	}
	if parsed, err = parse(data); err != nil {
		err = fmt.Errorf("bundle %s: %s: %w", b.dir, name, err)
	}
	return parsed, err
}

// verify checks the file of that name in dir against the bundle's checksum.
func (b *Bundle) verify(dir, name string) error {
	file, err := os.Open(filepath.Join(dir, name))
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return err
	}
	return b.compare(name, hex.EncodeToString(hash.Sum(nil)))
}

func (b *Bundle) compare(name, found string) error {
	if found != b.SHA256[name] {
		return fmt.Errorf("%s does not match its SHA-256 checksum: it is damaged or was changed after export", name)
	}
	return nil
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// inventory is the part of a manifest that every format shares.
type inventory struct {
	Format int               `json:"format"`
	SHA256 map[string]string `json:"sha256"`
}

func readManifest(dir string) (manifest Manifest, text []byte, err error) {
	if text, err = os.ReadFile(filepath.Join(dir, ManifestFile)); err != nil {
		return Manifest{}, nil, fmt.Errorf("%s is not a bundle: %w", dir, err)
	}
	if manifest, err = parseManifest(text); err != nil {
		return Manifest{}, nil, fmt.Errorf("bundle %s: %s: %w", dir, ManifestFile, err)
	}
	return manifest, text, nil
}

func parseManifest(text []byte) (Manifest, error) {
	var header inventory
	if err := json.Unmarshal(text, &header); err != nil {
		return Manifest{}, fmt.Errorf("the file is damaged: %w", err)
	}
	if header.Format > Format {
		return Manifest{}, fmt.Errorf("format %d is newer than this release reads (%d): upgrade currimae", header.Format, Format)
	}
	if header.Format < 1 {
		return Manifest{}, fmt.Errorf("the format number must be at least 1, not %d", header.Format)
	}
	// A misspelt setting, if ignored, would give plausible wrong scores.
	var manifest Manifest
	if err := json.Unmarshal(text, &manifest, json.RejectUnknownMembers(true)); err != nil {
		return Manifest{}, err
	}
	if err := manifest.Validate(); err != nil {
		return Manifest{}, err
	}
	return manifest, manifest.validateFiles()
}
