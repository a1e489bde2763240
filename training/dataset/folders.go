package dataset

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/currimae/currimae/models/bundle"
)

// maxFolderDepth stops a walk that follows a loop of links.
const maxFolderDepth = 32

// companions are the endings of files that travel with images. Any other file has to decode.
var companions = []string{
	".csv", ".tsv", ".txt", ".md", ".json", ".xml", ".yaml", ".yml", ".html", ".pdf", ".xls", ".xlsx", ".zip",
	".pts", "thumbs.db", "desktop.ini", "dicomdir", "readme", "license",
}

// list returns the sorted folders and possible images directly in dir, following links.
func list(dir string) (folders, files []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, nil, err
	}
	for _, entry := range entries {
		name, path := strings.ToLower(entry.Name()), filepath.Join(dir, entry.Name())
		if strings.HasPrefix(name, ".") || name == "__macosx" {
			continue
		}
		info, err := os.Stat(path)
		switch {
		case err != nil:
			return nil, nil, err
		case info.IsDir():
			folders = append(folders, path)
		case !slices.ContainsFunc(companions, func(ending string) bool { return strings.HasSuffix(name, ending) }):
			files = append(files, path)
		}
	}
	return folders, files, nil
}

func walk(dir string, depth int) ([]string, error) {
	if depth > maxFolderDepth {
		return nil, fmt.Errorf("%s is more than %d folders deep", dir, maxFolderDepth)
	}
	folders, files, err := list(dir)
	for _, folder := range folders {
		inner, err := walk(folder, depth+1)
		if err != nil {
			return nil, err
		}
		files = append(files, inner...)
	}
	return files, err
}

func imagesUnder(dir string) ([]string, error) {
	files, err := walk(dir, 0)
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s holds no images", dir)
	}
	return files, err
}

func readClassFolders(dir string) (Set, error) {
	folders, loose, err := list(dir)
	if err != nil {
		return Set{}, err
	}
	if len(folders) == 0 {
		return Set{}, fmt.Errorf("%s needs a folder for each class; to use a label file, name the file itself", dir)
	}
	if len(loose) > 0 {
		return Set{}, fmt.Errorf("%s lies beside the class folders, and so has no class", loose[0])
	}
	set := Set{Source: dir, Task: bundle.MultiClass}
	for class, folder := range folders {
		set.Classes = append(set.Classes, filepath.Base(folder))
		paths, err := imagesUnder(folder)
		if err != nil {
			return Set{}, err
		}
		for _, path := range paths {
			set.Samples = append(set.Samples, Sample{Path: path, Labels: oneHot(class, len(folders))})
		}
	}
	return set, nil
}

func oneHot(class, classes int) []bool {
	labels := make([]bool, classes)
	labels[class] = true
	return labels
}
