package dataset

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// IsList reports whether path is named like a label file or a plain list, and so unlike an image.
func IsList(path string) bool {
	return slices.Contains([]string{".csv", ".tsv", ".txt", ".lst"}, strings.ToLower(filepath.Ext(path)))
}

// Listed returns the image of every row of a label file or a plain list, in its order. It needs no labels, and
// returns missing and repeated images like any other.
func Listed(path string) ([]string, error) {
	t, err := readTable(path)
	if err != nil {
		return nil, err
	}
	return t.layout.paths(t), nil
}

// Images lists every image under a folder, or in a label file.
func Images(path string) (images []string, err error) {
	if isFile(path) {
		return Listed(path)
	}
	for entry := range Walk(path) {
		if entry.Err != nil {
			return nil, entry.Err
		}
		if !entry.Companion {
			images = append(images, entry.Path)
		}
	}
	if len(images) == 0 {
		return nil, fmt.Errorf("%s holds no images", path)
	}
	return images, nil
}
