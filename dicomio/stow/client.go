package stow

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/currimae/currimae/dicomio/dimse"
)

const (
	maxReply = 4 << 20
	// azureDuplicate is the failure reason of Azure's DICOM service for an instance that it holds already.
	azureDuplicate dimse.Status = 45070
)

// refusals are the status codes that fault what was sent, so that sending it again is of no use.
var refusals = []int{http.StatusBadRequest, http.StatusConflict, http.StatusRequestEntityTooLarge,
	http.StatusUnsupportedMediaType, http.StatusUnprocessableEntity}

// Destination is a receiver of STOW-RS.
type Destination struct {
	// URL is the DICOMweb base, to which "studies" is added.
	URL string
	// Authorization is the value of that header, if any.
	Authorization string
	// Client may be nil. It follows no redirect, which could take patient data elsewhere.
	Client *http.Client
	// Timeout bounds a request with its reply. Zero is one minute.
	Timeout time.Duration
	// TrustEmptyReply counts status 200 without a body as stored. Some archives answer so, but so does a wrong URL.
	TrustEmptyReply bool
}

// Send stores Part 10 files that this program wrote, in one request. It returns nil only if the reply confirms each.
// The error wraps dimse.ErrRefused if every file is either stored or refused for good.
func (d Destination) Send(ctx context.Context, files ...[]byte) error {
	boundary := rand.Text()
	var pieces [][]byte
	var instances []string
	var unreadable error
	for _, file := range files {
		object, err := dimse.ReadObject(file)
		if err != nil {
			unreadable = err
			continue
		}
		instances = append(instances, object.SOPInstance)
		header := fmt.Appendf(nil, "--%s\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n", boundary, dicomType, len(file))
		pieces = append(pieces, header, file, []byte("\r\n"))
	}
	if len(instances) == 0 {
		return unreadable
	}
	code, reply, err := d.post(ctx, boundary, bytes.Join(append(pieces, []byte("--"+boundary+"--\r\n")), nil))
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	if d.TrustEmptyReply && code == http.StatusOK && len(bytes.TrimSpace(reply)) == 0 {
		return unreadable
	}
	return dimse.Outcome(unreadable, judge(code, reply, instances))
}

func (d Destination) post(ctx context.Context, boundary string, body []byte) (code int, reply []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(d.Timeout, time.Minute))
	defer cancel()
	// The errors would quote the URL, which may hold a password.
	address, err := url.JoinPath(d.URL, "studies")
	request, requestErr := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil || requestErr != nil || request.URL.Host == "" {
		return 0, nil, errors.New("the destination's URL is not valid")
	}
	request.Header.Set("Content-Type", fmt.Sprintf("%s; type=%q; boundary=%s", relatedType, dicomType, boundary))
	request.Header.Set("Accept", jsonType)
	if d.Authorization != "" {
		request.Header.Set("Authorization", d.Authorization)
	}
	client := *cmp.Or(d.Client, http.DefaultClient)
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := client.Do(request)
	if err != nil {
		return 0, nil, dimse.Scrub(err)
	}
	defer response.Body.Close()
	reply, err = io.ReadAll(io.LimitReader(response.Body, maxReply))
	return response.StatusCode, reply, dimse.Scrub(err)
}

// judge believes what the reply says of each instance, and goes by the status code where it says nothing.
func judge(code int, body []byte, instances []string) error {
	unmentioned := fmt.Errorf("the destination answered HTTP %d %s", code, http.StatusText(code))
	succeeded := code == http.StatusOK || code == http.StatusAccepted
	switch {
	case succeeded:
		unmentioned = fmt.Errorf("%w, but its reply does not confirm that it stored the object", unmentioned)
	case slices.Contains(refusals, code):
		unmentioned = fmt.Errorf("%w: HTTP %d %s", dimse.ErrRefused, code, http.StatusText(code))
	default:
		return unmentioned
	}
	reply, err := parseReply(body)
	if err != nil {
		return unmentioned
	}
	for _, item := range reply.find(tagOther).Items { // any instance that is not named may be meant
		if err := failure(item); err != nil && !errors.Is(err, dimse.ErrRefused) {
			unmentioned = err
		}
	}
	verdicts := map[string]error{}
	for _, item := range reply.find(tagStored).Items {
		if succeeded || code == http.StatusConflict {
			verdicts[item.text(tagInstance)] = nil
		}
	}
	for _, item := range reply.find(tagFailed).Items {
		verdicts[item.text(tagInstance)] = failure(item)
	}
	errs := make([]error, len(instances))
	for i, instance := range instances {
		var mentioned bool
		if errs[i], mentioned = verdicts[instance]; !mentioned {
			errs[i] = unmentioned
		}
	}
	return dimse.Outcome(errs...)
}

// failure is nil only if the destination failed because it already holds the instance.
func failure(item set) error {
	reason, err := strconv.ParseUint(item.text(tagReason), 10, 16)
	if err != nil {
		return fmt.Errorf("%w, and gives no reason", dimse.ErrFailed)
	}
	status := dimse.Status(reason)
	if err := status.Err(); err != nil || status == dimse.Duplicate || status == azureDuplicate {
		return err
	}
	return fmt.Errorf("%w: reason %v", dimse.ErrFailed, status)
}
