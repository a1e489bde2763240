package landmarks

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/currimae/currimae/dicomio/fault"
)

const ending = ".pts"

// IsName reports whether a file is named as landmarks are.
func IsName(name string) bool { return strings.EqualFold(filepath.Ext(name), ending) }

// Stem is what the names of an image and of its landmarks have in common: "a" for a.dcm, a.dcm.pts and a.pts.
// No other ending is taken off, as the last number of a UID would pass for one.
func Stem(name string) string {
	for _, endings := range [][]string{{ending}, {".dcm", ".dicom"}} {
		if last := filepath.Ext(name); slices.Contains(endings, strings.ToLower(last)) {
			name = strings.TrimSuffix(name, last)
		}
	}
	return name
}

// Find returns the path of an image's landmarks, or "". They lie beside it or, as in the CHECK data set, in
// pointfiles/VISIT for an image in images/VISIT.
func Find(imagePath string) string {
	folder, name := filepath.Split(imagePath)
	folders := []string{folder}
	if visit, err := filepath.Abs(folder); err == nil && strings.EqualFold(filepath.Base(filepath.Dir(visit)), "images") {
		folders = append(folders, filepath.Join(visit, "..", "..", "pointfiles", filepath.Base(visit))+string(filepath.Separator))
	}
	for _, folder := range folders {
		for _, start := range []string{name, Stem(name) + ".dcm", Stem(name) + ".DCM", Stem(name)} {
			for _, path := range []string{folder + start + ending, folder + start + strings.ToUpper(ending)} {
				if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
					return path
				}
			}
		}
	}
	return ""
}

// ReadFor returns the content of the file that Find finds, for Parse.
func ReadFor(imagePath string) ([]byte, error) {
	path := Find(imagePath)
	if path == "" {
		return nil, fault.New(fault.NoLandmarks, "the model needs landmarks, and the image has no .pts file beside it (NAME.dcm.pts or NAME.pts)")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, MaxBytes+1))
}
