package run

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/currimae/currimae/training/dataset"
)

// digestsFile holds the digests end to end, so that its own SHA-256 is the record's PretrainData.
const digestsFile = "pretraining-images.bin"

// SavePretrainingDigests stores the digests of the images that the run pretrains on.
func (d Dir) SavePretrainingDigests(digests []string) error {
	return writeFile(d.path(digestsFile), []byte(strings.Join(digests, "")), 0o644)
}

// PretrainingDigests returns the digest, as dataset.Digests gives it, of each image that the run's snapshots
// were pretrained on.
func (d Dir) PretrainingDigests() ([]string, error) {
	record, err := d.Record()
	if err != nil {
		return nil, err
	}
	if record.PretrainData == "" {
		return nil, nil
	}
	if record.From != "" {
		d = Dir(record.From)
	}
	data, err := os.ReadFile(d.path(digestsFile))
	if err != nil {
		return nil, err
	}
	var digests []string
	for digest := range slices.Chunk(data, sha256.Size) {
		digests = append(digests, string(digest))
	}
	if dataset.Fingerprint(digests) != record.PretrainData {
		return nil, fmt.Errorf("%s does not list the images that the snapshots were pretrained on", d.path(digestsFile))
	}
	return digests, nil
}
