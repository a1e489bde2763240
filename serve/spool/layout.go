package spool

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/currimae/currimae/models/durable"
)

// Format is the version of the folder's layout that this release writes.
const Format = 1

// All state is in the names of files, so each change is one atomic step.
const (
	formatFile   = "format"
	formatPrefix = "currimae spool "
	lockFile     = "lock"
	// changedFile tells a running gateway that an operator has changed tickets.
	changedFile = "changed"
	// incomingDir holds files that are still being written, and were promised to nobody.
	incomingDir = "incoming"
	// instancesDir holds ID.CALLED.dcm, where CALLED is the called AE title in hex.
	instancesDir = "instances"
	// resultsDir holds ID-KEY.tar, and a ticket ID-KEY.STATE.DESTINATION for each destination that lacks it.
	resultsDir = "results"
)

// State is what a piece of work waits for.
type State string

// The states.
const (
	Received State = "received" // an instance, for its scores
	Due      State = "due"      // results, for their destination
	Parked   State = "parked"   // results, for an operator
)

// folder is a spool's path.
type folder string

func (f folder) path(names ...string) string {
	return filepath.Join(append([]string{string(f)}, names...)...)
}

// create makes a spool where there is nothing yet, and checks the format of one that exists.
func (f folder) create() error {
	if err := os.MkdirAll(f.path(), 0o700); err != nil {
		return err
	}
	names, err := f.names("")
	if err != nil {
		return err
	}
	if isUnused(names) {
		if err := renameio.WriteFile(f.path(formatFile), fmt.Appendln(nil, formatPrefix+strconv.Itoa(Format)), 0o600, renameio.WithTempDir(f.path())); err != nil {
			return err
		}
	}
	if err := f.check(); err != nil {
		return err
	}
	for _, name := range []string{incomingDir, instancesDir, resultsDir} {
		if err := os.MkdirAll(f.path(name), 0o700); err != nil {
			return err
		}
	}
	_ = f.sync("..") // a parent that cannot be read held the spool before
	return f.sync("")
}

// isUnused allows for the lost+found of a volume's root, and for the hidden file of a start that was killed.
func isUnused(names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return name != "lost+found" && name[0] != '.' })
}

func (f folder) check() error {
	text, err := os.ReadFile(f.path(formatFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	number, marked := strings.CutPrefix(strings.TrimSpace(string(text)), formatPrefix)
	if !marked {
		return fmt.Errorf("%s is not a spool; a new one needs an empty folder", f)
	}
	if number != strconv.Itoa(Format) {
		return fmt.Errorf("the spool %s has format %s, and this release reads %d: upgrade currimae", f, number, Format)
	}
	return nil
}

// names lists a folder of the spool in order, which for ids is oldest first.
func (f folder) names(dir string) (names []string, err error) {
	entries, err := os.ReadDir(f.path(dir))
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}

// sync makes the names in a folder of the spool survive a power cut.
func (f folder) sync(dir string) error { return durable.SyncFolder(f.path(dir)) }

// remove takes a file that is gone already for a success.
func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// ID names an instance, and then its results. It tells only when the instance came, so it may be logged.
type ID string

const timeDigits = 16

func newID() ID {
	return ID(fmt.Sprintf("%0*x%s", timeDigits, time.Now().UnixNano(), strings.ToLower(rand.Text()[:4])))
}

// Time is when the instance came.
func (id ID) Time() time.Time {
	nanoseconds, _ := strconv.ParseInt(string(id[:min(len(id), timeDigits)]), 16, 64)
	return time.Unix(0, nanoseconds)
}

// Instance is an acknowledged file that has no results yet.
type Instance struct {
	ID       ID
	CalledAE string
	Path     string
	Size     int64
}

func (f folder) instancePath(id ID, calledAE string) string {
	return f.path(instancesDir, fmt.Sprintf("%s.%x.dcm", id, calledAE))
}

func (f folder) instances() (instances []Instance, err error) {
	names, err := f.names(instancesDir)
	for _, name := range names {
		id, rest, _ := strings.Cut(name, ".")
		calledAE, notHex := hex.DecodeString(strings.TrimSuffix(rest, ".dcm"))
		path := f.instancePath(ID(id), string(calledAE))
		if info, gone := os.Stat(path); notHex == nil && gone == nil && filepath.Base(path) == name {
			instances = append(instances, Instance{ID(id), string(calledAE), path, info.Size()})
		}
	}
	return instances, err
}

// archive names the results of one instance. Duplicates share a key.
type archive struct {
	id  ID
	key string
}

func (f folder) archivePath(a archive) string {
	return f.path(resultsDir, fmt.Sprintf("%s-%s.tar", a.id, a.key))
}

// ticket stands for the results that one destination lacks. A parked one's file holds the reason.
type ticket struct {
	archive
	state       State
	destination string
}

func (f folder) ticketPath(t ticket) string {
	return f.path(resultsDir, fmt.Sprintf("%s-%s.%s.%s", t.id, t.key, t.state, t.destination))
}

func (f folder) results() (archives []archive, tickets []ticket, err error) {
	names, err := f.names(resultsDir)
	for _, name := range names {
		parts := strings.Split(name, ".")
		id, key, keyed := strings.Cut(parts[0], "-")
		switch named := (archive{ID(id), key}); {
		case keyed && len(parts) == 2 && parts[1] == "tar":
			archives = append(archives, named)
		case keyed && len(parts) == 3 && (parts[1] == string(Due) || parts[1] == string(Parked)):
			tickets = append(tickets, ticket{named, State(parts[1]), parts[2]})
		}
	}
	return archives, tickets, err
}
