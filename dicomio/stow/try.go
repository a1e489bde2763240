package stow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
)

// ErrUnsure means that a server answers, but its reply does not show that it takes STOW-RS at that URL.
var ErrUnsure = errors.New("only a real delivery can tell whether it takes results")

// Try posts a request with no instance, which meets the same route and credentials as a delivery.
// The standard leaves the answer open, and has no way to ask about SOP classes.
func (d Destination) Try(ctx context.Context, _ ...string) error {
	code, body, err := d.post(ctx, "empty", []byte("--empty--\r\n"))
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	answer := fmt.Errorf("the destination answered HTTP %d %s", code, http.StatusText(code))
	if code/100 != 2 && !slices.Contains(refusals, code) {
		return answer
	}
	if reply, err := parseReply(body); err == nil && reply.find(tagStored).Tag+reply.find(tagFailed).Tag != "" {
		return nil
	}
	return fmt.Errorf("%w to a request with no instance: %w", answer, ErrUnsure)
}
