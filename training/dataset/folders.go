package dataset

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/currimae/currimae/models/bundle"
)

// readClassFolders reads a folder that has one folder for each class.
func readClassFolders(dir string, found findings) (Set, error) {
	set := Set{Source: dir, Layout: "class folders", Task: bundle.MultiClass}
	var loose tally
	var classOf []int
	for entry := range Walk(dir) {
		class, _, inFolder := strings.Cut(strings.TrimPrefix(entry.Path, join(dir, "")), string(filepath.Separator))
		switch {
		case entry.Err != nil:
			found.add(missingImage, "%v", entry.Err)
		case entry.Companion:
		case !inFolder:
			loose.add(class)
		default:
			if len(set.Classes) == 0 || set.Classes[len(set.Classes)-1] != class {
				set.Classes = append(set.Classes, class)
			}
			set.Samples, classOf = append(set.Samples, Sample{Path: entry.Path}), append(classOf, len(set.Classes)-1)
		}
	}
	switch {
	case len(set.Classes) == 0:
		return Set{}, fmt.Errorf("%s needs a folder of images for each class; to use a label file, name the file itself", dir)
	case len(set.Classes) > maxClasses:
		return Set{}, fmt.Errorf("%s has %d folders, and there may be %d classes; to use a label file, name the file itself", dir, len(set.Classes), maxClasses)
	case loose.count > 0:
		return Set{}, fmt.Errorf("%s: %s", dir, loose.report("files that lie beside the class folders, and so have no class"))
	}
	for i, class := range classOf {
		set.Samples[i].Labels = oneHot(class, len(set.Classes))
	}
	names, _ := visibleNames(dir) // the walk has reported any error
	for _, name := range names {
		if !slices.Contains(set.Classes, name) && isFolder(join(dir, name)) {
			found.add(emptyClass, "%s", join(dir, name))
		}
	}
	if slices.Equal(set.Classes, kermanyClasses) {
		set.Layout = kermanyOCT
	}
	return set, nil
}
