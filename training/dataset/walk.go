package dataset

import (
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Entry is a file that Walk found, or a place that it could not read.
type Entry struct {
	Path string
	// Companion marks a file that travels with images and is none: a label file, a note, a DICOMDIR.
	Companion bool
	// Err is set for a folder that cannot be listed, and for a broken link.
	Err error
}

// Any file that is not named here has to decode, so that no image is passed over for its name.
var (
	companionEndings = []string{
		".csv", ".tsv", ".txt", ".lst", ".md", ".json", ".jsonl", ".xml", ".yaml", ".yml", ".htm", ".html", ".pdf", ".log",
		".doc", ".docx", ".xls", ".xlsx", ".ods", ".zip", ".tar", ".tgz", ".tar.gz", ".py", ".md5", ".sha256", ".pts",
	}
	companionNames = []string{"thumbs.db", "desktop.ini", "dicomdir", "readme", "license", "licence", "md5sums", "sha256sums"}
)

func isCompanion(name string) bool {
	name = strings.ToLower(name)
	return slices.Contains(companionNames, name) ||
		slices.ContainsFunc(companionEndings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// Walk yields the files under root, or root itself if it is a file. Each folder is read in the order of its
// names, and only the names of the folders on the way down are held. Links are followed, but never into a
// folder that the walk is already in. Hidden files and folders are passed over. Paths begin with root as written.
func Walk(root string) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		walker{enter: func(string) bool { return true }, yield: yield}.visit(root, nil)
	}
}

type walker struct {
	// enter says whether to read a folder.
	enter func(dir string) bool
	yield func(Entry) bool
}

// visit returns false once yield has.
func (w walker) visit(path string, ancestors []fs.FileInfo) bool {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return w.yield(Entry{Path: path, Err: err})
	case !info.IsDir():
		// Reading a pipe that merely lies in a folder would never end.
		stray := len(ancestors) > 0 && !info.Mode().IsRegular()
		return w.yield(Entry{Path: path, Companion: stray || isCompanion(filepath.Base(path))})
	case slices.ContainsFunc(ancestors, func(ancestor fs.FileInfo) bool { return os.SameFile(info, ancestor) }), !w.enter(path):
		return true
	}
	names, err := visibleNames(path)
	if err != nil && !w.yield(Entry{Path: path, Err: err}) {
		return false
	}
	for _, name := range names {
		if !w.visit(join(path, name), append(ancestors, info)) {
			return false
		}
	}
	return true
}

// visibleNames lists a folder in order. With an error, it returns the names that it could read.
func visibleNames(dir string) ([]string, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(0)
	names = slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, ".") || name == "__MACOSX" })
	slices.Sort(names)
	return names, err
}

// join keeps the folder as the user wrote it: cleaning "link/.." away would name another folder.
func join(folder, name string) string {
	if folder == "." {
		return name
	}
	return strings.TrimSuffix(folder, string(filepath.Separator)) + string(filepath.Separator) + name
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
