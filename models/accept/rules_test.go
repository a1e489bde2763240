package accept_test

import (
	"errors"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/models/accept"
	"github.com/currimae/currimae/models/oracle"
)

var children = accept.Rules{Modalities: []string{"CR", "DX"}, BodyParts: []string{"CHEST"}, Views: []string{"AP", "PA"}, AgeBelow: 10}

func reason(t *testing.T, err error) string {
	if declined, ok := errors.AsType[*accept.Declined](err); ok {
		assert.NotContains(t, declined.Error(), "PLANTED")
		return declined.Reason
	}
	require.NoError(t, err)
	return ""
}

func TestTagsAsDevicesWriteThem(t *testing.T) {
	type tags = map[string]any
	code := func(value, meaning string) tags { return tags{"CodeValue": value, "CodeMeaning": meaning} }
	adults, typed := accept.Rules{AgeFrom: 18}, accept.Rules{BodyParts: []string{"thorax"}, Views: []string{"frontal"}}
	cases := []struct {
		rules  accept.Rules
		tags   tags
		reason string
	}{
		{children, tags{}, ""},
		{children, tags{"Modality": "", "BodyPartExamined": "", "ViewPosition": "", "PatientAge": "", "ViewCodeSequence": []any{}}, ""},
		{children, tags{"Modality": "DX", "BodyPartExamined": "CHEST", "ViewPosition": "PA", "PatientAge": "009Y"}, ""},
		{children, tags{"Modality": "dr", "BodyPartExamined": "Thorax", "ViewPosition": "AP SUPINE"}, ""},
		{children, tags{"BodyPartExamined": "PORT_CHEST", "ViewPosition": "UNKNOWN"}, ""},
		{children, tags{"Modality": "CT"}, accept.Modality},
		{children, tags{"Modality": "PLANTED"}, accept.Modality},
		{children, tags{"BodyPartExamined": "PLANTED"}, accept.BodyPart},
		{children, tags{"BodyPartExamined": "CHESTABDOMEN"}, accept.BodyPart},
		{children, tags{"AnatomicRegionSequence": code("51185008", "Brustkorb")}, ""},
		{children, tags{"AnatomicRegionSequence": code("122495006", "Thoracic spine")}, accept.BodyPart},
		{children, tags{"AnatomicRegionSequence": code("1", "Fuß")}, accept.BodyPart},
		{children, tags{"ViewPosition": "PLANTED"}, accept.View},
		{children, tags{"ViewPosition": "LL"}, accept.View},
		{children, tags{"ViewPosition": "AP OBLIQUE"}, accept.View},
		{children, tags{"ViewCodeSequence": code("R-10214", "postéro-antérieur")}, ""},
		{children, tags{"ViewCodeSequence": code("local", "antero-posterior")}, ""},
		{children, tags{"ViewCodeSequence": code("399033003", "frontal")}, ""},
		{children, tags{"ViewCodeSequence": code("399160007", "frontal oblique")}, accept.View},
		{children, tags{"ViewPosition": "PA", "ViewCodeSequence": code("399067008", "lateral")}, accept.View},
		{typed, tags{"BodyPartExamined": "CHEST", "ViewPosition": "PA"}, ""},
		{typed, tags{"ViewPosition": "RL"}, accept.View},
		{children, tags{"PatientAge": "010Y"}, accept.Age},
		{children, tags{"PatientAge": "45"}, accept.Age},
		{children, tags{"PatientAge": "119M"}, ""},
		{children, tags{"PatientAge": "120M"}, accept.Age},
		{children, tags{"PatientAge": "521W"}, ""},
		{children, tags{"PatientAge": "522W"}, accept.Age},
		{children, tags{"PatientAge": "999D"}, ""},
		{children, tags{"PatientAge": "999Y"}, ""},
		{children, tags{"PatientBirthDate": "20100301", "StudyDate": "20200229"}, ""},
		{children, tags{"PatientBirthDate": "20100301", "StudyDate": "20200301"}, accept.Age},
		{children, tags{"PatientBirthDate": "1970.03.01", "StudyDate": "2020-03-01", "PatientAge": "000Y"}, accept.Age},
		{children, tags{"PatientBirthDate": "19700301", "StudyDate": "20200301", "PatientAge": "004Y"}, ""},
		{children, tags{"PatientBirthDate": "19000101", "StudyDate": "20200301"}, ""},
		{children, tags{"PatientBirthDate": "19700301"}, ""},
		{adults, tags{"PatientAge": "018Y"}, ""},
		{adults, tags{"PatientAge": "000D"}, accept.Age},
		{accept.Rules{}, tags{"Modality": "MR", "PatientAge": "080Y", "PresentationIntentType": "FOR PRESENTATION"}, ""},
		{accept.Rules{}, tags{"PresentationIntentType": "FOR PROCESSING"}, accept.ForProcessing},
		{accept.Rules{}, tags{"SOPClassUID": "1.2.840.10008.5.1.4.1.1.1.1.1"}, accept.ForProcessing},
	}
	var asked []tags
	for _, c := range cases {
		asked = append(asked, c.tags)
	}
	var files [][]byte
	oracle.Python(t, "testdata/tagged.py", asked, &files)
	for i, c := range cases {
		file, err := dicomio.Open(files[i])
		require.NoError(t, err)
		assert.Equal(t, c.reason, reason(t, c.rules.Decline(file)), c.tags)
	}
}

func TestRealFiles(t *testing.T) {
	for path, want := range map[string]string{
		"dicom/public/RG1_J2KI.dcm": accept.Age, "dicom/public/RG2_JPLY.dcm": accept.BodyPart,
		"dicom/made/oct_volume.dcm": accept.Modality, "dicom/reference/RG2_JPLY.png": "",
	} {
		file, err := dicomio.ReadFile(oracle.Shared(t, path))
		require.NoError(t, err)
		assert.Equal(t, want, reason(t, children.Decline(file)), path)
	}
}

func TestRulesThatCannotBeMeant(t *testing.T) {
	require.NoError(t, children.Validate())
	for _, rules := range []accept.Rules{
		{Views: []string{""}}, {Modalities: []string{"CR,DX"}}, {AgeFrom: -1}, {AgeBelow: math.NaN()}, {AgeFrom: 10, AgeBelow: 10},
	} {
		assert.Error(t, rules.Validate(), rules)
	}
}
