package dataset

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/dicomio/landmarks"
	"github.com/currimae/currimae/models/bundle"
)

// CHECK has images/<visit>/<id>_<visit>_APO.dcm, the same under pointfiles with .pts added, the grade of each hip
// in targets.json, and the split of each patient in a text file.
const (
	checkLayout  = "CHECK"
	checkTargets = "targets.json"
	checkSplits  = "train_test_val_split.txt"
	checkPrefix  = "CHECK-"
	checkClass   = "osteoarthritis"
	// A hip is positive from this Kellgren-Lawrence grade.
	positiveGrade, maxGrade = 2, 4
)

// pythonNaN is what Python's json module writes for a missing number, though JSON has no such value.
var pythonNaN = regexp.MustCompile(`:\s*NaN\b`)

func isCHECK(dir string) bool {
	return isFile(join(dir, checkTargets)) && isFolder(join(dir, "images"))
}

// openCHECK takes every patient for training if there is no file of splits.
func openCHECK(dir string) (source, error) {
	data := source{root: dir, places: map[Part]place{}}
	if !isFile(join(dir, checkSplits)) {
		data.places[train], data.bare = place{path: dir, hips: All}, true
		return data, nil
	}
	parts, err := readPatientParts(join(dir, checkSplits))
	for part := range maps.Values(parts) {
		data.places[part] = place{path: dir, hips: part}
	}
	return data, err
}

func checkPatient(id string) string {
	return checkPrefix + strings.TrimPrefix(strings.ToUpper(id), checkPrefix)
}

// readPatientParts reads lines such as "CHECK-0003088,train". The first may be a header.
func readPatientParts(path string) (map[string]Part, error) {
	lines, err := readNames(path)
	if err != nil {
		return nil, err
	}
	parts := map[string]Part{}
	for index, line := range lines {
		fields := strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,;"`, r) })
		var match []string
		if len(fields) == 2 {
			match = splitName.FindStringSubmatch(strings.ToLower(fields[1]))
		}
		switch {
		case len(fields) == 0, match == nil && index == 0 && !strings.ContainsAny(line, "0123456789"):
			continue
		case match == nil:
			return nil, fmt.Errorf("%s: %q is not a patient, a comma, and train, val or test", path, line)
		}
		patient, part := checkPatient(fields[0]), Part(match[1])
		if other, listed := parts[patient]; listed && other != part {
			return nil, fmt.Errorf("%s puts %s in both %s and %s", path, patient, other, part)
		}
		parts[patient] = part
	}
	if len(parts) == 0 {
		return nil, fmt.Errorf("%s names no patient", path)
	}
	return parts, nil
}

// readGrades maps keys such as "CHECK-0003088/T08/LEFT" to grades. It leaves out the hips that have none.
func readGrades(path string) (map[string]int, error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	var targets map[string]struct {
		Kellgren jsontext.Value `json:"kellgren,case:ignore"`
	}
	if err := json.Unmarshal([]byte(pythonNaN.ReplaceAllString(text, ":null")), &targets); err != nil {
		return nil, fmt.Errorf(`%s must map "CHECK-<id>/<visit>/<left|right>" to an object with a "kellgren" grade: %w`, path, err)
	}
	grades := map[string]int{}
	for key, target := range targets {
		grade, err := strconv.ParseFloat(strings.Trim(string(target.Kellgren), `" `), 64)
		if err == nil && grade >= 0 && grade <= maxGrade && grade == float64(int(grade)) {
			grades[checkPatient(key)] = int(grade)
		}
	}
	return grades, nil
}

// checkVisit reads the patient and the visit from an image's name.
func checkVisit(path string) (patient, visit string) {
	id, rest, _ := strings.Cut(landmarks.Stem(filepath.Base(path)), "_")
	visit, _, _ = strings.Cut(rest, "_")
	return checkPatient(id), visit
}

// pelvises lists the part's images that have landmarks, graded or not.
func (p place) pelvises(found findings) (paths []string, err error) {
	var parts map[string]Part
	if p.hips != All {
		if parts, err = readPatientParts(join(p.path, checkSplits)); err != nil {
			return nil, err
		}
	}
	for entry := range Walk(join(p.path, "images")) {
		switch patient, _ := checkVisit(entry.Path); {
		case entry.Companion, parts[patient] != "" && parts[patient] != p.hips:
		case entry.Err != nil:
			found.add(missingImage, "%v", entry.Err)
		case p.hips != All && parts[patient] == "":
			if p.hips == train { // told once, not for every part
				found.add(noSplit, "%s", entry.Path)
			}
		case landmarks.Find(entry.Path) == "":
			found.add(noLandmarks, "%s", entry.Path)
		default:
			paths = append(paths, entry.Path)
		}
	}
	return paths, nil
}

// readHips gives two samples for each image whose hips both have a grade.
func (p place) readHips(found findings) (Set, error) {
	set := Set{Source: join(p.path, checkTargets), Layout: checkLayout, Task: bundle.MultiLabel, Classes: []string{checkClass}}
	grades, err := readGrades(set.Source)
	if err != nil {
		return Set{}, err
	}
	paths, err := p.pelvises(found)
	if err != nil {
		return Set{}, err
	}
	for _, path := range paths {
		patient, visit := checkVisit(path)
		var hips []Sample
		for _, side := range landmarks.Sides {
			if grade, graded := grades[strings.ToUpper(patient+"/"+visit+"/"+string(side))]; graded {
				hips = append(hips, Sample{Path: path, Patient: patient, Hip: side, Labels: []bool{grade >= positiveGrade}})
			}
		}
		if len(hips) == len(landmarks.Sides) {
			set.Samples = append(set.Samples, hips...)
		} else {
			found.add(noGrades, "%s", path)
		}
	}
	if len(set.Samples) == 0 {
		causes := append([]string{fmt.Sprintf("%s has no graded image with landmarks in the part %q", p.path, p.hips)}, found.reports(everyFlaw...)...)
		return Set{}, errors.New(strings.Join(causes, "; "))
	}
	return set, nil
}

// Suit refuses labels of hips for a model of whole images, and the reverse.
func (s Set) Suit(preprocess dicomio.Preprocess) error {
	switch ofHips := slices.ContainsFunc(s.Samples, func(sample Sample) bool { return sample.Hip != "" }); {
	case ofHips && !preprocess.NeedsLandmarks():
		return fmt.Errorf("%s grades single hips, and the model sees whole images: use the recipe hip or hip-small", s.Source)
	case !ofHips && preprocess.NeedsLandmarks():
		return fmt.Errorf("%s labels whole images, and the model sees single hips: it needs the CHECK layout, with images/, pointfiles/ and %s", s.Source, checkTargets)
	}
	return nil
}
