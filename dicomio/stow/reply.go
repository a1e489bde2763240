package stow

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/currimae/currimae/dicomio/dimse"
)

const (
	jsonType = "application/dicom+json"
	xmlType  = "application/dicom+xml"
)

// Reply collects the outcomes of a request's parts. The zero value is empty.
type Reply struct {
	stored, failed, unidentified []set
	outOfResources               bool
}

// Add records one part, which is stored if status is dimse.Success. The UIDs are empty where they could not be read.
func (r *Reply) Add(class, instance string, status dimse.Status) {
	names := []attribute{single(tagClass, "UI", class), single(tagInstance, "UI", instance)}
	reason := single(tagReason, "US", strconv.Itoa(int(status)))
	add := func(items *[]set, attributes ...attribute) { *items = append(*items, set{len(*items) + 1, attributes}) }
	switch {
	case status == dimse.Success:
		add(&r.stored, append(names, attribute{Tag: tagURL, VR: "UR"})...)
	case class == "" || instance == "":
		add(&r.unidentified, reason)
	default:
		add(&r.failed, append(names, reason)...)
	}
	r.outOfResources = r.outOfResources || status == dimse.OutOfResources
}

// StatusCode is 200 if all parts were stored, 202 if some were, and 400 if there were none. If none was stored it is 409,
// which blames the instances, unless one lacked resources: then 503 tells the sender to try again.
func (r *Reply) StatusCode() int {
	switch failures := len(r.failed) + len(r.unidentified); {
	case failures == 0 && len(r.stored) == 0:
		return http.StatusBadRequest
	case failures == 0:
		return http.StatusOK
	case len(r.stored) > 0:
		return http.StatusAccepted
	case r.outOfResources:
		return http.StatusServiceUnavailable
	}
	return http.StatusConflict
}

// Encode gives DICOM JSON, or DICOM XML if the Accept header prefers that.
func (r *Reply) Encode(accept string) (contentType string, body []byte) {
	reply := set{Attributes: []attribute{{Tag: tagURL, VR: "UR"}}} // empty, as nothing can be retrieved
	for _, sequence := range []attribute{{tagFailed, "SQ", nil, r.failed}, {tagStored, "SQ", nil, r.stored}, {tagOther, "SQ", nil, r.unidentified}} {
		if len(sequence.Items) > 0 {
			reply.Attributes = append(reply.Attributes, sequence)
		}
	}
	contentType = preferred(accept)
	return contentType, reply.encode(contentType)
}

func preferred(accept string) string {
	choice, best := jsonType, 0.0
	for entry := range strings.SplitSeq(accept, ",") {
		mediaType, parameters := ParseContentType(entry)
		quality, err := strconv.ParseFloat(parameters["q"], 64)
		if err != nil {
			quality = 1
		}
		switch {
		case quality <= best:
		case mediaType == jsonType || mediaType == "application/json":
			choice, best = jsonType, quality
		case mediaType == xmlType || mediaType == "application/xml" || mediaType == "text/xml":
			choice, best = xmlType, quality
		}
	}
	return choice
}
