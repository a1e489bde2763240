package httpapi

import (
	"errors"
	"io"
	"math"
	"net/http"

	"github.com/currimae/currimae/dicomio/stow"
)

// maxInstances is far above the images of any one study.
const maxInstances = 100_000

var errNoGateway = problem{http.StatusNotFound, errNoRoute.Code, "the PACS gateway is off: start the server with --spool and --results-to"}

// store is STOW-RS. Its limits of size and time hold for each instance, as a request carries a whole study.
func (a *API) store(c *call) (any, error) {
	if err := a.awaitStart(c); err != nil {
		return nil, err
	}
	if a.backend.Gateway == nil {
		return nil, errNoGateway
	}
	c.body.limit = math.MaxInt64
	content, _, err := c.body.content()
	if err != nil {
		return nil, err
	}
	parts, err := stow.Open(content, c.GetHeader("Content-Type"), maxInstances)
	if err != nil {
		return nil, blameClient(err)
	}
	var reply stow.Reply
	for count := 0; ; count++ {
		part, err := parts.Next()
		switch {
		case errors.Is(err, io.EOF) && count == 0:
			return nil, errEmpty
		case errors.Is(err, io.EOF):
			return storeReply(c, &reply)
		case err != nil:
			return nil, blameClient(err)
		}
		c.body.renewDeadline()
		receipt := a.backend.Gateway.Store(c.Request.Context(), c.log, c.Param("study"), part)
		reply.Add(receipt.SOPClass, receipt.SOPInstance, receipt.Status)
	}
}

func storeReply(c *call, reply *stow.Reply) (any, error) {
	if err := c.body.finish(); err != nil {
		return nil, err
	}
	contentType, content := reply.Encode(c.GetHeader("Accept"))
	if status := reply.StatusCode(); status != http.StatusOK {
		return rawReply{contentType, content}, problem{status, "not_stored", "some instances were not stored"}
	}
	return rawReply{contentType, content}, nil
}
