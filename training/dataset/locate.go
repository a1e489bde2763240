package dataset

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// maxWrappers is how many folders that hold just one folder may lie above a data set, as archives unpack.
const maxWrappers = 4

// splitName matches a split's folder or label file, and captures its name and the file's ending.
var splitName = regexp.MustCompile(`^(?:image_labels_)?(train|val|test)(?:ing|id|idation)?(?:[-_ ]?(?:set|data|images))?(\.[ct]sv|\.txt)?$`)

func existing(path string) (absolute string, err error) {
	if path == "" {
		return "", errors.New("the path of the data is empty")
	}
	if _, err := os.Stat(path); err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// locate finds the labelled data set at path.
func locate(path string) (source, error) {
	path, err := existing(path)
	if err != nil {
		return source{}, err
	}
	if isFile(path) {
		return labelFile(path), nil
	}
	for dir, depth := path, 0; dir != "" && depth <= maxWrappers; dir, depth = wrapped(dir), depth+1 {
		if found, err := recognise(dir); err != nil || found.places != nil {
			return found, err
		}
	}
	return source{root: path, places: map[Part]place{train: {path: path}}, bare: true}, nil
}

// wrapped returns the folder in dir that may hold the data set, if there is one.
func wrapped(dir string) string {
	names, _ := visibleNames(dir) // recognise has reported any error
	names = slices.DeleteFunc(names, isCompanion)
	if kermany := slices.IndexFunc(names, isKermanyFolder); kermany >= 0 {
		names = names[kermany:][:1]
	}
	if len(names) == 1 && isFolder(join(dir, names[0])) {
		return join(dir, names[0])
	}
	return ""
}

// labelFile is a data set of one label file, which is split as its publishers or the papers split it.
func labelFile(path string) source {
	found := source{root: filepath.Dir(path), places: map[Part]place{train: {path: path}}}
	switch name := layoutName(path); {
	case splitName.MatchString(strings.ToLower(filepath.Base(path))): // one split of someone's own
		found.bare = true
	case name == octdl.name:
		found.testShare = octdlTestShare
	case name == chestXray14.name && officialSplit(path) != nil:
		found.places = officialSplit(path)
	default:
		found.bare = true
	}
	return found
}

// recognise finds splits, or the label file of a published data set, directly in dir. Otherwise there are no places.
func recognise(dir string) (source, error) {
	names, err := visibleNames(dir)
	if err != nil {
		return source{}, err
	}
	if isCHECK(dir) {
		return openCHECK(dir)
	}
	places, err := splitsIn(dir, names)
	if err != nil || len(places) > 0 {
		return source{root: dir, places: places}, err
	}
	file, err := publishedFileIn(dir)
	if err != nil || file == "" {
		return source{}, err
	}
	return labelFile(file), nil
}

func splitsIn(dir string, names []string) (map[Part]place, error) {
	// Label files win over plain lists, and those over the folders that hold their images.
	rank := map[string]int{"": 1, ".txt": 2, ".tsv": 3, ".csv": 3}
	places, ranks := map[Part]place{}, map[Part]int{}
	rivals := map[Part]string{}
	for _, name := range names {
		match := splitName.FindStringSubmatch(strings.ToLower(name))
		if match == nil {
			continue
		}
		switch part := Part(match[1]); {
		case rank[match[2]] > ranks[part]:
			places[part], ranks[part], rivals[part] = place{path: join(dir, name)}, rank[match[2]], ""
		case rank[match[2]] == ranks[part]:
			rivals[part] = name
		}
	}
	for _, part := range splits {
		at := places[part].path
		if rivals[part] != "" {
			return nil, fmt.Errorf("%s has two %s splits, %s and %s; move one away", dir, part, filepath.Base(at), rivals[part])
		}
		if !isFolder(at) {
			continue
		}
		if file, err := publishedFileIn(at); err != nil {
			return nil, err
		} else if file != "" {
			places[part] = place{path: file}
		}
	}
	evaluateOnValid(places)
	return places, nil
}

// publishedFileIn returns the label file of a published data set that lies directly in dir, if there is one.
func publishedFileIn(dir string) (string, error) {
	names, err := visibleNames(dir)
	if err != nil {
		return "", err
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		ending := strings.ToLower(filepath.Ext(name))
		return ending != ".csv" && ending != ".tsv" || slices.Contains([]string{"", genericTable.name}, layoutName(join(dir, name)))
	})
	if slices.Equal(names, chestXray14Versions) {
		names = names[1:]
	}
	switch len(names) {
	case 0:
		return "", nil
	case 1:
		return join(dir, names[0]), nil
	}
	return "", fmt.Errorf("%s holds several label files, %q; name the one to use", dir, names)
}
