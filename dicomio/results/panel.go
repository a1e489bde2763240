package results

import (
	"fmt"
	"image"
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	// Up to roomyRows classes are set large, and at most maxRows are shown.
	roomyRows, maxRows = 8, 40
	shortHash          = 12
)

// panel writes the scores, or why there are none, and names the model.
func (r *result) panel(c *column, pictured bool) {
	switch {
	case !r.scored():
		c.paragraph(hugeFont, alertInk, 1, "NOT SCORED")
	case r.isVolume():
		c.paragraph(headingFont, white, 1, "Model scores for the volume")
	default:
		c.paragraph(headingFont, white, 1, "Model scores")
	}
	if r.isVolume() && pictured {
		c.paragraph(plainFont, boxInk, 1, fmt.Sprintf("Showing frame %d of %d", r.ShownFrame()+1, r.frameCount))
	}
	c.y += margin / 2
	if r.scored() {
		r.rows(c)
	} else {
		c.paragraph(plainFont, white, 12, "Reason: "+strings.Join(strings.Fields(r.NotScored), " "))
		c.y += margin
		c.paragraph(boldFont, white, 4, notScoredNotice)
	}
	c.y += margin
	m := r.Model
	if m.Name != "" {
		if m.Precision != "" {
			m.Name += ", " + m.Precision
		}
		if len(m.Members) > 0 {
			m.Name += fmt.Sprintf(", mean of %d networks", len(m.Members))
		}
		m.BundleHash = m.BundleHash[:min(len(m.BundleHash), shortHash)]
		c.paragraph(smallFont, grey, 2, "Model: "+m.Name)
		c.paragraph(smallFont, grey, 2, "Version: "+m.version())
	}
	c.paragraph(smallFont, grey, 1, "Software: "+manufacturer+" "+m.SoftwareVersion)
}

func (r *result) rows(c *column) {
	scores, thresholds := ranked(r.scores), false
	for _, score := range scores[:min(len(scores), maxRows)] {
		_, set := r.Thresholds[score.Class]
		if thresholds = thresholds || set; len(scores) <= roomyRows {
			r.roomyRow(c, score)
		} else {
			r.compactRow(c, score)
		}
	}
	if len(scores) > maxRows {
		c.paragraph(smallFont, white, 1, fmt.Sprintf("%d more classes are in the report.", len(scores)-maxRows))
	}
	c.y += margin / 4
	switch {
	case !thresholds:
		c.paragraph(smallFont, grey, 2, "No threshold is set, so no class is called present or absent.")
	case len(scores) > roomyRows:
		c.paragraph(smallFont, grey, 3, "A white mark on a bar is a threshold; a bar without one has none. ► marks a finding: a score at or above it.")
	}
}

// roomyRow has the name and the score, a bar below them, and then any remarks.
func (r *result) roomyRow(c *column, score Score) {
	t, ink := plainFont, white
	var remarks []string
	threshold, set := r.Thresholds[score.Class]
	switch {
	case score.Finding:
		t, ink = boldFont, alertInk
		remarks = append(remarks, "► Finding: at or above threshold "+rounded(threshold))
	case set:
		remarks = append(remarks, "below threshold "+rounded(threshold))
	case len(r.Thresholds) > 0:
		remarks = append(remarks, "no threshold set")
	}
	if r.isVolume() && score.Normal {
		remarks = append(remarks, "lowest, frame "+strconv.Itoa(score.Frame+1))
	} else if r.isVolume() {
		remarks = append(remarks, "highest, frame "+strconv.Itoa(score.Frame+1))
	}
	value := rounded(score.Value)
	name := column{c.canvas, c.x, c.y, c.width - t.width(value) - margin}
	name.paragraph(t, ink, 2, r.label(score.Class))
	c.text(c.x+c.width-t.width(value), name.y-t.lineHeight(), t, ink, value)
	r.bar(c.canvas, image.Rect(c.x, name.y+3, c.x+c.width, name.y+11), score)
	if c.y = name.y + 14; len(remarks) > 0 {
		if !score.Finding {
			ink = grey
		}
		c.paragraph(smallFont, ink, 2, strings.Join(remarks, "; "))
	}
	c.y += margin / 2
}

// compactRow has the name, the frame, a short bar and the score on one line.
func (r *result) compactRow(c *column, score Score) {
	const barWidth, valueWidth, frameWidth = 90, 56, 60
	t, ink, label := smallFont, white, r.label(score.Class)
	if score.Finding {
		t, ink, label = smallBold, alertInk, "► "+label
	}
	value, barStart := rounded(score.Value), c.x+c.width-valueWidth-barWidth
	c.text(c.x+c.width-t.width(value), c.y, t, ink, value)
	r.bar(c.canvas, image.Rect(barStart, c.y+6, barStart+barWidth, c.y+13), score)
	name := column{c.canvas, c.x, c.y, barStart - c.x - margin/2}
	if r.isVolume() {
		frame := "fr. " + strconv.Itoa(score.Frame+1)
		c.text(c.x+name.width-smallFont.width(frame), c.y, smallFont, grey, frame)
		name.width -= frameWidth
	}
	name.paragraph(t, ink, 2, label)
	c.y = name.y
	if len(r.scores) <= maxRows/2 {
		c.y += margin / 2
	}
}

func (r *result) bar(c *canvas, track image.Rectangle, score Score) {
	at := func(value float32) int {
		return track.Min.X + int(math.Round(float64(min(max(value, 0), 1))*float64(track.Dx())))
	}
	ink := barInk
	if score.Finding {
		ink = alertInk
	}
	c.fill(track, trackInk)
	c.fill(image.Rect(track.Min.X, track.Min.Y, at(score.Value), track.Max.Y), ink)
	if threshold, set := r.Thresholds[score.Class]; set {
		c.fill(image.Rect(at(threshold)-1, track.Min.Y-3, at(threshold)+1, track.Max.Y+3), white)
	}
}

// label returns a name for a class that the font can draw.
func (r *result) label(class string) string {
	for _, name := range []string{class, r.Codes[class].Meaning} {
		if name != "" && smallFont.covers(name) {
			return name
		}
	}
	return fmt.Sprintf("Class %d (named in the report)", slices.Index(r.Classes, class)+1)
}

// rounded never shows as 0 or 1 what is not.
func rounded(score float32) string {
	switch {
	case score > 0 && score < 0.001:
		return "<0.001"
	case score > 0.999 && score < 1:
		return ">0.999"
	}
	return strconv.FormatFloat(float64(score), 'f', 3, 32)
}
