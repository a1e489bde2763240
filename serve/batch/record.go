package batch

import (
	"bufio"
	"cmp"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/currimae/currimae/dicomio/landmarks"
	"github.com/currimae/currimae/serve/scorefile"
)

const (
	recordEnding = ".resume"
	recordFormat = 1
)

// settings is all that must be the same for rows to share a file. It is the first line of the record.
type settings struct {
	Format    int              `json:"format"`
	Version   string           `json:"version"`
	Precision string           `json:"precision"`
	Models    []string         `json:"models"`
	Tags      []string         `json:"tags"`
	Shard     string           `json:"shard"`
	AcceptAll bool             `json:"accept_all"`
	Text      scorefile.Format `json:"text"`
}

// conflict names the first way in which earlier settings differ.
func (s settings) conflict(earlier settings) error {
	differs := func(what string, was, is any) error {
		if fmt.Sprint(was) == fmt.Sprint(is) {
			return nil
		}
		return fmt.Errorf("it was scored with %s %v, not %v", what, was, is)
	}
	return cmp.Or(
		differs("the record format", earlier.Format, s.Format), differs("the bundle version", earlier.Version, s.Version),
		differs("--precision", earlier.Precision, s.Precision), differs("--model", earlier.Models, s.Models),
		differs("--tag", earlier.Tags, s.Tags), differs("--shard", earlier.Shard, s.Shard),
		differs("--accept-all", earlier.AcceptAll, s.AcceptAll), differs("--format", earlier.Text, s.Text))
}

// stampOf changes when a file does. It is empty if the file cannot be seen.
func stampOf(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(path, " ", info.Size(), " ", info.ModTime().UnixNano())
}

// stampFor also changes with the image's landmarks, where the rows depend on them.
func stampFor(layout scorefile.Layout, path string) string {
	stamp := stampOf(path)
	if layout.Hips && stamp != "" {
		stamp += "\n" + stampOf(landmarks.Find(path))
	}
	return stamp
}

// sealOf vouches that exactly these rows came from a file in this state. Rows that were cut short or edited,
// and those of a file that has changed, no longer fit their seal.
func sealOf(rows digest, stamp string) digest { return digestOf(append(rows[:], stamp...)) }

// record is the hidden file beside the output. After the settings it holds, for each finished file, the key of
// its path and its seal. It and the output may each be ahead of the other when a run is killed.
type record struct {
	path string
	// end is where the last whole entry ends, and 0 while there are no settings.
	end int64
}

// load checks the settings and puts the seals in the index. A record that is missing or torn holds none.
func (r *record) load(want settings, into index) error {
	file, err := os.Open(r.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	content := bufio.NewReader(file)
	line, err := content.ReadBytes('\n')
	var earlier settings
	if err != nil || json.Unmarshal(line, &earlier) != nil {
		return nil
	}
	if err := want.conflict(earlier); err != nil {
		return err
	}
	pair := make([]byte, 2*len(digest{}))
	for r.end = int64(len(line)); ; r.end += int64(len(pair)) {
		if _, err := io.ReadFull(content, pair); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		} else if err != nil {
			return err
		}
		if _, err := into.update(digest(pair), func(s *slot) { s.Seal = digest(pair[len(pair)/2:]) }); err != nil {
			return err
		}
	}
}

// open makes the record ready for more seals.
func (r *record) open(current settings) (*appender, error) {
	file, err := os.OpenFile(r.path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	seals := &appender{file: file, saved: r.end}
	if r.end == 0 {
		line, _ := json.Marshal(current) // plain values
		seals.add(slices.Concat(line, []byte("\n")))
	}
	return seals, cmp.Or(file.Truncate(r.end), seals.save())
}
