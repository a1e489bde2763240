package results

import "github.com/suyashkumar/dicom/pkg/tag"

// item adds a content item of a report (PS3.3 C.17.3), whose value the last argument adds.
func (w *writer) item(relationship, valueType string, name Code, value func()) {
	w.Item(func() {
		w.Text(tag.RelationshipType, relationship)
		w.Text(tag.ValueType, valueType)
		if name != (Code{}) {
			w.code(tag.ConceptNameCodeSequence, name)
		}
		value()
	})
}

func (w *writer) container(name Code, items func()) {
	w.item(contains, "CONTAINER", name, func() {
		w.Text(tag.ContinuityOfContent, "SEPARATE")
		w.Sequence(tag.ContentSequence, items)
	})
}

func (w *writer) textItem(relationship string, name Code, text string) {
	w.item(relationship, "TEXT", name, func() { w.Text(tag.TextValue, w.clean(text)) })
}

func (w *writer) codeItem(relationship string, name, value Code) {
	w.item(relationship, "CODE", name, func() { w.code(tag.ConceptCodeSequence, value) })
}

func (w *writer) uidItem(name Code, uid string) {
	w.item(observed, "UIDREF", name, func() { w.Text(tag.UID, uid) })
}

func (w *writer) imageItem(name Code, frame int) {
	w.item(contains, "IMAGE", name, func() { w.Nested(tag.ReferencedSOPSequence, func() { w.reference(frame) }) })
}
