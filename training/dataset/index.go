package dataset

import (
	"path/filepath"
	"strings"
)

// imageIndex finds images by name, for the layouts whose label files do not say which folder they are in.
type imageIndex map[string]string

func indexImages(folders ...string) imageIndex {
	index := imageIndex{}
	for _, folder := range folders {
		for entry := range Walk(folder) {
			for _, key := range []string{filepath.Base(entry.Path), stem(entry.Path)} {
				if entry.Err == nil && !entry.Companion && index[key] == "" {
					index[key] = entry.Path
				}
			}
		}
	}
	return index
}

// find returns the image named like expected, even if it was converted to another format, or else expected.
func (index imageIndex) find(expected string) string {
	for _, key := range []string{filepath.Base(expected), stem(expected)} {
		if path := index[key]; path != "" {
			return path
		}
	}
	return expected
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }
