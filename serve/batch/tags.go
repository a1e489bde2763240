package batch

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/suyashkumar/dicom/pkg/tag"
	"github.com/suyashkumar/dicom/pkg/uid"

	"github.com/currimae/currimae/dicomio/dataset"
)

// parseTags takes keywords such as PatientID, and numbers such as 0010,0020.
func parseTags(names []string) (tags []tag.Tag, keywords []string, err error) {
	for _, name := range names {
		info, err := tag.FindByKeyword(name)
		digits := strings.NewReplacer("(", "", ")", "", ",", "", " ", "").Replace(name)
		if number, notHex := strconv.ParseUint(digits, 16, 32); notHex == nil && len(digits) == 8 {
			info, err = tag.Find(tag.Tag{Group: uint16(number >> 16), Element: uint16(number)})
		}
		switch {
		case err != nil || name == "":
			return nil, nil, fmt.Errorf("%q is no standard DICOM tag: write a keyword such as PatientID, or a number such as 0010,0020", name)
		case info.Tag.Group < tag.SOPClassUID.Group || strings.HasPrefix(info.VRs[0], "O") || slices.Contains([]string{"SQ", "UN", "NA", "SV", "UV"}, info.VRs[0]):
			return nil, nil, fmt.Errorf("%s cannot be a column: only the text and numbers of the data set can", info.Keyword)
		case !slices.Contains(tags, info.Tag):
			tags, keywords = append(tags, info.Tag), append(keywords, info.Keyword)
		}
	}
	return tags, keywords, nil
}

// readTags returns what can be read even of a file that is broken. One that is not DICOM has no tags.
func readTags(content []byte, tags ...tag.Tag) (set dataset.Set, whole bool) {
	if !dataset.HasPreamble(content) && !dataset.IsBare(content) {
		return dataset.Set{}, true
	}
	file, err := dataset.Open(content)
	if err != nil {
		return dataset.Set{}, false
	}
	object, err := file.ReadUntilFault(tags)
	return object.Set, err == nil
}

func tagValues(content []byte, tags []tag.Tag) []string {
	set, whole := readTags(content, tags...)
	values := make([]string, len(tags))
	for index, wanted := range tags {
		if !whole { // one malformed tag must not blank those after it
			set, _ = readTags(content, wanted)
		}
		values[index] = strings.Join(set.Texts(wanted), `\`)
	}
	return values
}

// isOtherObject tells a report, a plan or a DICOMDIR from an image that has lost its pixels.
func isOtherObject(content []byte) bool {
	set, _ := readTags(content, tag.SOPClassUID, tag.Rows, tag.FileSetConsistencyFlag)
	class, _ := uid.Lookup(set.Text(tag.SOPClassUID)) // a private class has no name
	named := set.Text(tag.SOPClassUID) != "" || set.Text(tag.FileSetConsistencyFlag) != ""
	return named && set.Text(tag.Rows) == "" && !strings.Contains(class.Name, "Image Storage")
}
