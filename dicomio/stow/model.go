package stow

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// The attributes of a reply (PS3.18 annex I).
const (
	tagClass    = "00081150"
	tagInstance = "00081155"
	tagURL      = "00081190"
	tagReason   = "00081197"
	tagFailed   = "00081198"
	tagStored   = "00081199"
	tagOther    = "0008119A"
)

// set is a data set or an item, in the shape of the Native DICOM Model (PS3.19 A.1).
type set struct {
	Number     int         `xml:"number,attr,omitempty"`
	Attributes []attribute `xml:"DicomAttribute"`
}

type attribute struct {
	Tag    string  `xml:"tag,attr"`
	VR     string  `xml:"vr,attr"`
	Values []value `xml:"Value"`
	Items  []set   `xml:"Item"`
}

type value struct {
	Number int    `xml:"number,attr"`
	Text   string `xml:",chardata"`
}

type document struct {
	XMLName xml.Name `xml:"NativeDicomModel"`
	Space   string   `xml:"xmlns,attr"`
	set
}

func single(tag, vr, text string) attribute {
	return attribute{Tag: tag, VR: vr, Values: []value{{1, text}}}
}

func (s set) find(tag string) attribute {
	for _, a := range s.Attributes {
		if strings.EqualFold(a.Tag, tag) {
			return a
		}
	}
	return attribute{}
}

func (s set) text(tag string) string {
	for _, v := range s.find(tag).Values {
		return strings.Trim(v.Text, " \t\r\n\x00")
	}
	return ""
}

// toJSON gives the DICOM JSON Model (PS3.18 annex F).
func (s set) toJSON() map[string]any {
	object := map[string]any{}
	for _, a := range s.Attributes {
		var values []any
		for _, item := range a.Items {
			values = append(values, item.toJSON())
		}
		for _, v := range a.Values {
			if a.VR == "US" {
				values = append(values, json.Number(v.Text))
			} else {
				values = append(values, v.Text)
			}
		}
		element := map[string]any{"vr": a.VR}
		if object[a.Tag] = element; values != nil {
			element["Value"] = values
		}
	}
	return object
}

func fromJSON(object map[string]any) (s set) {
	for tag, element := range object {
		fields, _ := element.(map[string]any)
		values, _ := fields["Value"].([]any)
		a := attribute{Tag: tag}
		for _, v := range values {
			switch v := v.(type) {
			case map[string]any:
				a.Items = append(a.Items, fromJSON(v))
			case string:
				a.Values = append(a.Values, value{Text: v})
			case float64:
				a.Values = append(a.Values, value{Text: strconv.FormatFloat(v, 'f', -1, 64)})
			}
		}
		s.Attributes = append(s.Attributes, a)
	}
	return s
}

// parseReply goes by the content, as servers mislabel it. Some wrap the JSON object in an array.
func parseReply(body []byte) (set, error) {
	var parsed document
	if xml.Unmarshal(body, &parsed) == nil && bytes.HasPrefix(bytes.TrimLeft(body, "\ufeff \t\r\n"), []byte("<")) {
		return parsed.set, nil
	}
	var object map[string]any
	if json.Unmarshal(body, &object) == nil {
		return fromJSON(object), nil
	}
	var objects []map[string]any
	if json.Unmarshal(body, &objects) == nil && len(objects) == 1 {
		return fromJSON(objects[0]), nil
	}
	return set{}, errors.New("the reply is neither DICOM JSON nor DICOM XML")
}

func (s set) encode(mediaType string) []byte {
	var body []byte
	var err error
	if mediaType == xmlType {
		body, err = xml.Marshal(document{Space: "http://dicom.nema.org/PS3.19/models/NativeDICOM", set: s})
		body = append([]byte(xml.Header), body...)
	} else {
		body, err = json.Marshal(s.toJSON())
	}
	if err != nil {
		panic(fmt.Sprintf("a tree of strings and numbers does not encode: %v", err))
	}
	return body
}
