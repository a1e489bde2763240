package dimse

import (
	"context"
	"fmt"
)

// Try sends C-ECHO, and checks that the destination agrees to store the given SOP classes.
func (d Destination) Try(ctx context.Context, classes ...string) error {
	association, err := d.Dial(ctx, classes...)
	if err != nil {
		return err
	}
	defer func() { _ = association.Release(ctx) }() // the answer is known by then
	for _, class := range classes {
		if _, err := association.choose(class); err != nil {
			return fmt.Errorf("%s: %w", class, err)
		}
	}
	if err := association.Echo(ctx); err != nil {
		return fmt.Errorf("C-ECHO: %w", err)
	}
	return nil
}
