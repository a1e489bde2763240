package accept

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/suyashkumar/dicom/pkg/tag"

	"github.com/currimae/currimae/dicomio/dataset"
)

// vocabulary knows the ways in which devices write the values of one attribute.
type vocabulary struct {
	// spellings gives the defined terms that a word may stand for.
	spellings map[string][]string
	// codes gives the words for SNOMED CT ids and their older SRT forms, whose meanings may be in any language.
	codes map[string]string
	// qualifiers make a phrase mean something else than its other words: an AP oblique is no AP view.
	qualifiers []string
}

var modalities = vocabulary{spellings: map[string][]string{"DR": {"DX"}}}

// The codes are of PS3.16 CID 4031 and CID 4209.
var bodyParts = vocabulary{
	spellings: map[string][]string{
		"THORAX": {"CHEST"}, "TORAX": {"CHEST"}, "TORACE": {"CHEST"}, "LUNG": {"CHEST"}, "LUNGS": {"CHEST"},
		"EYES": {"EYE"}, "RETINA": {"EYE"}, "MACULA": {"EYE"}, "FOVEA": {"EYE"},
	},
	codes: map[string]string{
		"816094009": "CHEST", "51185008": "CHEST", "T-D3000": "CHEST",
		"81745001": "EYE", "T-AA000": "EYE", "5665001": "EYE", "T-AA610": "EYE",
	},
	qualifiers: []string{"ABDOMEN", "SPINE"},
}

// The codes are of PS3.16 CID 4010.
var views = vocabulary{
	spellings: map[string][]string{
		"ANTEROPOSTERIOR": {"AP"}, "POSTEROANTERIOR": {"PA"}, "FRONTAL": {"AP", "PA"},
		"LEFTLATERAL": {"LL"}, "RIGHTLATERAL": {"RL"}, "LATERAL": {"LL", "RL"}, "LAT": {"LL", "RL"},
	},
	codes: map[string]string{
		"399348003": "AP", "R-10206": "AP", "272479007": "PA", "R-40888": "PA", "R-10214": "PA",
		"399033003": "FRONTAL", "R-10202": "FRONTAL", "399067008": "LATERAL", "R-102CD": "LATERAL",
		"399173006": "LL", "R-10236": "LL", "399198007": "RL", "R-10232": "RL",
	},
	qualifiers: []string{"OBLIQUE", "OBL", "AXIAL", "LATERAL", "LAT", "DECUBITUS", "DECUB"},
}

// unstated are the values that say no more than an empty one.
var unstated = []string{"", "UNKNOWN", "NONE", "NA"}

// admits reports whether a value says nothing, or may mean one of the accepted terms.
func (v vocabulary) admits(accepted []string, value string) bool {
	phrase := words(value)
	whole := strings.Join(phrase, "")
	if len(accepted) == 0 || slices.Contains(unstated, whole) {
		return true
	}
	meanings := slices.Clone(v.meanings(whole))
	if !shares(phrase, v.qualifiers) {
		for _, word := range phrase {
			meanings = append(meanings, v.meanings(word)...)
		}
	}
	return slices.ContainsFunc(accepted, func(term string) bool {
		return shares(meanings, v.meanings(strings.Join(words(term), "")))
	})
}

// admitsCoded is for an attribute that a file may give as text, as a code, or as both. Neither may disagree.
func (v vocabulary) admitsCoded(accepted []string, tags dataset.Set, text, sequence tag.Tag) bool {
	code := tags.First(sequence)
	return v.admits(accepted, tags.Text(text)) &&
		v.admits(accepted, cmp.Or(v.codes[code.Text(tag.CodeValue)], code.Text(tag.CodeMeaning)))
}

func (v vocabulary) meanings(word string) []string {
	if terms, known := v.spellings[word]; known {
		return terms
	}
	return []string{word}
}

func words(value string) []string {
	return strings.FieldsFunc(strings.ToUpper(value), func(r rune) bool { return r <= unicode.MaxASCII && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func shares(some, others []string) bool {
	return slices.ContainsFunc(some, func(word string) bool { return slices.Contains(others, word) })
}
