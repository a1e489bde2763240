package results

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/suyashkumar/dicom/pkg/tag"

	"github.com/currimae/currimae/dicomio/dicomwrite"
)

const (
	reportSeriesNumber = 9001
	privateScheme      = "99CURRIMAE"

	contains = "CONTAINS"
	modifier = "HAS CONCEPT MOD"
	observed = "HAS OBS CONTEXT"
)

func dcm(value, meaning string) Code { return Code{"DCM", value, meaning} }

func (r *result) report() (Object, error) {
	class := ComprehensiveSR
	if r.Comprehensive3D {
		class = Comprehensive3DSR
	}
	w := r.newWriter(class, "", "SR", reportSeriesNumber)
	w.Text(tag.CompletionFlag, "COMPLETE")
	w.Text(tag.VerificationFlag, "UNVERIFIED")
	w.Sequence(tag.ReferencedPerformedProcedureStepSequence, func() {})
	w.Sequence(tag.PerformedProcedureCodeSequence, func() {})
	w.Nested(tag.CodingSchemeIdentificationSequence, func() {
		w.Text(tag.CodingSchemeDesignator, privateScheme)
		w.Text(tag.CodingSchemeName, "Classes and scores of currimae models")
	})
	w.Nested(tag.CurrentRequestedProcedureEvidenceSequence, func() {
		w.Nested(tag.ReferencedSeriesSequence, func() {
			w.Nested(tag.ReferencedSOPSequence, func() { w.reference(wholeSource) })
			w.Text(tag.SeriesInstanceUID, r.source.SeriesUID)
		})
		w.Text(tag.StudyInstanceUID, r.source.StudyUID)
	})
	w.Text(tag.ValueType, "CONTAINER")
	w.code(tag.ConceptNameCodeSequence, dcm("126000", "Imaging Measurement Report"))
	w.Text(tag.ContinuityOfContent, "SEPARATE")
	w.Nested(tag.ContentTemplateSequence, func() {
		w.Text(tag.MappingResource, "DCMR")
		w.Text(tag.TemplateIdentifier, "1500")
	})
	w.Sequence(tag.ContentSequence, w.content)
	return w.finish(nil)
}

// content adds the rows of TID 1500.
func (w *writer) content() {
	w.codeItem(modifier, dcm("121049", "Language of Content Item and Descendants"), Code{"RFC5646", "en", "English"})
	w.codeItem(observed, dcm("121005", "Observer Type"), dcm("121007", "Device"))
	w.uidItem(dcm("121012", "Device Observer UID"), w.Model.deviceUID())
	w.textItem(observed, dcm("121013", "Device Observer Name"), strings.TrimSpace(manufacturer+" "+w.Model.Name))
	w.codeItem(modifier, dcm("121058", "Procedure reported"), Code{"SCT", "363679005", "Imaging procedure"})
	w.container(dcm("111028", "Image Library"), func() {
		w.container(dcm("126200", "Image Library Group"), func() { w.imageItem(Code{}, wholeSource) })
	})
	if w.scored() {
		w.container(dcm("126010", "Imaging Measurements"), func() {
			for _, score := range w.scores {
				w.container(dcm("125007", "Measurement Group"), func() { w.measurement(score) })
			}
		})
	}
	w.container(Code{"UMLS", "C0034375", "Qualitative Evaluations"}, w.notes)
}

// measurement adds the rows of TID 1501 for one class.
func (w *writer) measurement(score Score) {
	w.textItem(observed, dcm("112039", "Tracking Identifier"), score.Class+" score")
	w.uidItem(dcm("112040", "Tracking Unique Identifier"), dicomwrite.UID("tracking", w.identity, score.Class))
	code, standard := w.Codes[score.Class]
	if !standard {
		code = privateCode("C-", score.Class, score.Class)
	}
	if score.Finding {
		w.codeItem(contains, dcm("121071", "Finding"), code)
	}
	w.item(contains, "NUM", privateCode("S-", score.Class, "Score for "+score.Class), func() {
		w.Nested(tag.MeasuredValueSequence, func() {
			w.code(tag.MeasurementUnitsCodeSequence, Code{"UCUM", "1", "no units"})
			w.Text(tag.NumericValue, decimal(score.Value))
		})
		w.Sequence(tag.ContentSequence, func() {
			if standard {
				w.codeItem(modifier, Code{privateScheme, "CLASS", "Class that the score is for"}, code)
			}
			w.textItem(modifier, dcm("111001", "Algorithm Name"), w.Model.Name)
			w.textItem(modifier, dcm("111003", "Algorithm Version"), w.Model.version())
			w.textItem(modifier, dcm("111002", "Algorithm Parameters"), w.parameters(score.Class))
		})
	})
	w.imageItem(dcm("121112", "Source of Measurement"), score.Frame)
}

func (w *writer) notes() {
	note := func(value, meaning, text string) { w.textItem(contains, Code{privateScheme, value, meaning}, text) }
	if !w.scored() {
		note("NOT-SCORED", "Not scored", "NOT SCORED: "+strings.TrimRight(w.NotScored, ". ")+". "+notScoredNotice)
		note("MODEL", "Model", strings.TrimSpace(w.Model.Name+" "+w.Model.version()))
	}
	note("NOTICE", "Notice", researchNotice+" "+deviceNotice)
	if !w.scored() {
		return
	}
	note("SCORES", "Meaning of the scores", scoreNotice+" A class is listed as a finding only if the operator set or tuned a threshold for it, and its score reaches that.")
	box := w.shownFrame().Box
	note("REGION", "Region scored", fmt.Sprintf("The model saw columns %d to %d of rows %d to %d, counted from 1, and nothing outside them.",
		box.Min.X+1, box.Max.X, box.Min.Y+1, box.Max.Y))
	if w.isVolume() {
		// Many viewers show the text of a report, and not the frame numbers in its references.
		origins := make([]string, len(w.scores))
		for i, score := range w.scores {
			origins[i] = score.Class + ": frame " + strconv.Itoa(score.Frame+1)
		}
		note("FRAMES", "Rule for combining frames", w.volumeRule()+" "+strings.Join(origins, "; ")+".")
	}
}

// privateCode makes a code value of a class's name, or of its digest where the name would not fit.
func privateCode(prefix, class, meaning string) Code {
	if len(prefix)+len(class) > maxShort || !isPlain(class) {
		digest := sha256.Sum256([]byte(class))
		class = hex.EncodeToString(digest[:])[:maxShort-len(prefix)]
	}
	return Code{privateScheme, prefix + class, meaning}
}
