package gateway

import (
	"cmp"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/currimae/currimae/dicomio/results"
	"github.com/currimae/currimae/serve/spool"
)

// ListSpool prints a table of the work in a spool, with the study that each piece belongs to.
func ListSpool(out io.Writer, dir string, onlyParked bool) error {
	entries, err := spool.List(dir)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tRECEIVED\tSTATE\tDESTINATION\tSTUDY\tREASON")
	for _, entry := range entries {
		if !onlyParked || entry.State == spool.Parked {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", entry.ID, entry.ID.Time().Format(time.RFC3339), entry.State,
				cmp.Or(entry.Destination, "-"), studyOf(entry), entry.Reason)
		}
	}
	return table.Flush()
}

func studyOf(entry spool.Entry) string {
	content, err := entry.Read()
	if err != nil {
		return "-"
	}
	source, err := results.ReadSource(content)
	if err != nil {
		return "-"
	}
	return source.StudyUID
}
