package accept

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/suyashkumar/dicom/pkg/tag"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/dicomio/dataset"
)

// Rules state what a model accepts, in DICOM's terms. An empty list, or an age of 0, sets no limit.
type Rules struct {
	Modalities []string `json:"modalities,omitempty" yaml:"modalities,flow"`
	BodyParts  []string `json:"body_parts,omitempty" yaml:"body_parts,flow"`
	Views      []string `json:"views,omitempty" yaml:"views,flow"`
	// AgeFrom is the lowest age in years that is accepted, and AgeBelow the lowest that is too high.
	AgeFrom  float64 `json:"age_from,omitzero" yaml:"age_from"`
	AgeBelow float64 `json:"age_below,omitzero" yaml:"age_below"`
}

// forProcessing holds the SOP classes of raw images (PS3.4 B.5).
var forProcessing = []string{
	"1.2.840.10008.5.1.4.1.1.1.1.1",   // digital X-ray
	"1.2.840.10008.5.1.4.1.1.1.2.1",   // mammography
	"1.2.840.10008.5.1.4.1.1.1.3.1",   // intra-oral X-ray
	"1.2.840.10008.5.1.4.1.1.13.1.5",  // breast projection
	"1.2.840.10008.5.1.4.1.1.14.2",    // intravascular OCT
	"1.2.840.10008.5.1.4.1.1.501.2.2", // DICOS
}

var validTerm = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9 _-]{0,63}$`)

// Validate reports the first rule that cannot be meant.
func (r Rules) Validate() error {
	for _, term := range slices.Concat(r.Modalities, r.BodyParts, r.Views) {
		if !validTerm.MatchString(term) {
			return fmt.Errorf("%q is not a DICOM term such as DX, CHEST or PA", term)
		}
	}
	for _, age := range []float64{r.AgeFrom, r.AgeBelow} {
		if !(age >= 0 && age <= oldest) {
			return fmt.Errorf("an age must be from 0 to %d years, not %v", oldest, age)
		}
	}
	if r.AgeBelow > 0 && r.AgeBelow <= r.AgeFrom {
		return errors.New("age_below must be above age_from")
	}
	return nil
}

// Decline returns a *Declined if the file's tags rule it out, or the error that kept them from being read.
// A tag that is missing or empty rules out nothing.
func (r Rules) Decline(file *dicomio.File) error {
	tags, err := file.Tags(r.wanted()...)
	if err != nil {
		return err
	}
	switch {
	case slices.Contains(forProcessing, tags.Text(tag.SOPClassUID)) ||
		strings.Join(words(tags.Text(tag.PresentationIntentType)), "") == "FORPROCESSING":
		return &Declined{ForProcessing, "the image is raw detector data (FOR PROCESSING), and the model accepts only images made for viewing"}
	case !modalities.admits(r.Modalities, tags.Text(tag.Modality)):
		return notAmong(Modality, "is of another modality", r.Modalities)
	case !bodyParts.admitsCoded(r.BodyParts, tags, tag.BodyPartExamined, tag.AnatomicRegionSequence):
		return notAmong(BodyPart, "is marked as another body part", r.BodyParts)
	case !views.admitsCoded(r.Views, tags, tag.ViewPosition, tag.ViewCodeSequence):
		return notAmong(View, "is marked as another view", r.Views)
	case !r.admitsAge(tags):
		return &Declined{Age, "the model accepts only patients " + r.ages()}
	}
	return nil
}

// wanted names only the tags that a rule needs, so that a fault in another keeps no image from being scored.
func (r Rules) wanted() []tag.Tag {
	wanted := []tag.Tag{tag.SOPClassUID, tag.PresentationIntentType}
	if len(r.Modalities) > 0 {
		wanted = append(wanted, tag.Modality)
	}
	if len(r.BodyParts) > 0 {
		wanted = append(wanted, tag.BodyPartExamined, tag.AnatomicRegionSequence, tag.CodeValue, tag.CodeMeaning)
	}
	if len(r.Views) > 0 {
		wanted = append(wanted, tag.ViewPosition, tag.ViewCodeSequence, tag.CodeValue, tag.CodeMeaning)
	}
	if r.AgeFrom > 0 || r.AgeBelow > 0 {
		wanted = append(wanted, tag.PatientAge, tag.PatientBirthDate, tag.StudyDate)
	}
	return wanted
}

func notAmong(reason, fault string, accepted []string) *Declined {
	return &Declined{reason, fmt.Sprintf("the image %s, and the model accepts only %s", fault, strings.Join(accepted, " or "))}
}

func (r Rules) admitsAge(tags dataset.Set) bool {
	years, known := age(tags)
	return !known || (years >= r.AgeFrom && (r.AgeBelow == 0 || years < r.AgeBelow))
}

func (r Rules) ages() string {
	var limits []string
	if r.AgeFrom > 0 {
		limits = append(limits, fmt.Sprint("at least ", r.AgeFrom))
	}
	if r.AgeBelow > 0 {
		limits = append(limits, fmt.Sprint("under ", r.AgeBelow))
	}
	return "who are " + strings.Join(limits, " and ") + " years old"
}
