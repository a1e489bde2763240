package run

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"

	"github.com/google/renameio/v2"

	"github.com/currimae/currimae/models/durable"
	"github.com/currimae/currimae/models/weights"
)

const checksumKey = "checksum"

// temporaryName matches what renameio and the bundle's writer write before they rename it.
var temporaryName = regexp.MustCompile(`^\.(.+\.(safetensors|json|csv|png|bin)\d+|bundle\.partial-\w+)$`)

// writeFile replaces a file atomically. Its temporary file lies beside it, where Begin finds it after a kill.
func writeFile(path string, data []byte, mode fs.FileMode) error {
	return durably(path, func() error {
		return renameio.WriteFile(path, data, mode, renameio.WithTempDir(filepath.Dir(path)))
	})
}

// durably calls write, and returns when the file is sure to outlast a loss of power.
func durably(path string, write func() error) error {
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		err = write()
	}
	if err != nil {
		return fmt.Errorf("cannot save %s, and what was saved before is intact: %w", path, err)
	}
	err = durable.SyncFolder(filepath.Dir(path))
	if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Op == "sync" {
		return nil // some network file systems cannot
	}
	return err
}

// ReadJSON decodes a file, and names it in any error.
func ReadJSON(path string, into any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, into); err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	return nil
}

func writeJSON(path string, value any) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return writeFile(path, append(text, '\n'), 0o644)
}

// writeWeights adds a checksum, which the safetensors format lacks.
func writeWeights(path string, set weights.Set, metadata map[string]string) error {
	metadata[checksumKey] = checksum(set, metadata)
	return durably(path, func() error { return weights.Write(path, set, metadata) })
}

// readWeights checks the checksum. A snapshot or network that a user put in the run may have none.
func readWeights(path string) (weights.Set, map[string]string, error) {
	set, metadata, err := weights.Read(path)
	if sum, has := metadata[checksumKey]; has && sum != checksum(set, metadata) {
		return nil, nil, fmt.Errorf("%s is damaged: it does not match its checksum", path)
	}
	return set, metadata, err
}

func checksum(set weights.Set, metadata map[string]string) string {
	metadata = maps.Clone(metadata)
	delete(metadata, checksumKey)
	sum := sha256.New()
	fmt.Fprintln(sum, metadata) // in the order of the keys
	for _, name := range set.Names() {
		fmt.Fprintln(sum, name, set[name].Shape)
		_ = binary.Write(sum, binary.LittleEndian, set[name].Data) // a hash never fails
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// sweep removes what a kill leaves behind: temporary files, and the checkpoints of finished stages.
func (d Dir) sweep() error {
	for _, folder := range []string{d.path(), d.path(string(Pretraining)), d.path(string(Finetuning))} {
		entries, err := os.ReadDir(folder)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, entry := range entries {
			stage := checkpointName.FindStringSubmatch(entry.Name())
			if temporaryName.MatchString(entry.Name()) || stage != nil && exists(filepath.Join(folder, stage[1]+weightsEnding)) {
				if err := os.RemoveAll(filepath.Join(folder, entry.Name())); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
