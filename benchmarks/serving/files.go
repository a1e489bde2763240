package serving

import (
	"fmt"
	"os"

	"github.com/currimae/currimae/dicomio/landmarks"
	"github.com/currimae/currimae/export"
	"github.com/currimae/currimae/training/dataset"
)

const maxFiles = 64

type file struct {
	path    string
	content []byte
	// landmarks is nil unless the bundle needs them.
	landmarks []byte
}

// readFiles takes an even sample of the files, folders and label files into memory, so that the disk is not timed.
func readFiles(paths []string, withLandmarks bool) (files []file, err error) {
	var all []string
	for _, path := range paths {
		found := []string{path}
		if info, statErr := os.Stat(path); statErr == nil && (info.IsDir() || dataset.IsList(path)) {
			if found, err = dataset.Images(path); err != nil {
				return nil, err
			}
		}
		all = append(all, found...)
	}
	for _, path := range export.Spread(all, maxFiles) {
		read := file{path: path}
		if read.content, err = os.ReadFile(path); err != nil {
			return nil, err
		}
		if withLandmarks {
			if read.landmarks, err = landmarks.ReadFor(path); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
		}
		files = append(files, read)
	}
	return files, nil
}
