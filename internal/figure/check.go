package figure

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/rollout/rollout/check"
	"github.com/rollout/rollout/internal/report"
	"github.com/rollout/rollout/policy"
	"github.com/rollout/rollout/sim"
)

const (
	mostNamed = 20  // rows that a figure lists by name
	mostDrawn = 300 // rows that it draws at all
)

// Check draws the rows of a result that has both sides, above its value maps if it
// has any.
func Check(r *check.Result, p policy.Policy) Figure {
	if maps, ok := ValueMaps(r, p); ok {
		return Stack(Rows(r), maps)
	}
	return Rows(r)
}

// Rows draws sampled against exact values. Intervals are often too narrow to see on
// the scale of the values, so a second panel has the differences.
func Rows(r *check.Result) Figure {
	rows := make([]pair, 0, len(r.Rows))
	for _, row := range r.Rows {
		name := report.Label(string(row.Quantity), row.State, row.Action)
		if row.Estimator != sim.Realised {
			name += " " + report.EstimatorNames()[row.Estimator]
		}
		p := pair{name: name, sampled: point{0, row.Sampled.Mean, row.Sampled.Lower, row.Sampled.Upper}, holds: row.Holds(), exact: at(0, row.Exact.Value)}
		if b := row.Exact.Bracket; b != nil {
			p.exact = point{0, math.NaN(), b.Lower, b.Upper}
		}
		rows = append(rows, p)
	}
	return pairs(rows, "Sampled and exact values", "value", r.Options.Confidence)
}

// pair is a sampled value beside the exact one, which has an interval in place of a
// value if it is only bracketed.
type pair struct {
	name           string
	sampled, exact point
	holds          bool
}

func (p pair) bracketed() bool { return math.IsNaN(p.exact.y) }

func (p point) moved(x, down float64) point {
	return point{x, p.y - down, p.lower - down, p.upper - down}
}

func pairs(rows []pair, title, unit string, confidence float64) Figure {
	held := 0
	for _, row := range rows {
		if row.holds {
			held++
		}
	}
	tally := fmt.Sprintf("%s of %s intervals (%s) hold", report.Count(held), report.Count(len(rows)), report.Percent(confidence))
	values := chart{title: title, x: Axis{Label: "row", whole: true}, y: Axis{Label: unit}, blank: "No episodes yet."}
	gaps := chart{title: tally, x: values.x, y: Axis{Label: "sampled − exact"}, blank: values.blank}
	shown := chosen(rows)
	if len(shown) < len(rows) {
		values.subtitle = fmt.Sprintf("%s of the %s rows are drawn", report.Count(len(shown)), report.Count(len(rows)))
	}
	named, bracketed := len(rows) <= mostNamed, slices.ContainsFunc(rows, pair.bracketed)
	place := func(i int) float64 { return float64(i + 1) }
	if named {
		place, values.sideways, gaps.sideways, values.x = func(i int) float64 { return float64(i) }, true, true, Axis{}
		for _, row := range rows {
			values.x.Categories = append(values.x.Categories, row.name)
		}
		gaps.x = values.x
	}
	f := Figure{}
	if bracketed { // there is no one value to subtract
		values.title = title + ": " + tally
		values.add(exactLayer(rows, shown, place))
		values.add(sampledLayers(rows, shown, func(i int) point { return rows[i].sampled.moved(place(i), 0) })...)
		f = values.figure()
	} else {
		fillValues(&values, rows, shown, place, named)
		gaps.add(sampledLayers(rows, shown, func(i int) point { return rows[i].sampled.moved(place(i), rows[i].exact.y) })...)
		gaps.add(level("exact", 0))
		gaps.y.view = quietView(rows)
		f = beside(values.figure(), gaps.figure())
	}
	if named {
		f.height = vg.Length(150 + 24*max(len(rows), 3))
	}
	return f
}

func fillValues(c *chart, rows []pair, shown []int, place func(int) float64, named bool) {
	sampled := layer{name: "sampled", colour: blue, whisker: 2, glyph: draw.CircleGlyph{}, radius: 3.5}
	for _, i := range shown {
		x := rows[i].exact.y
		if named {
			x = place(i)
		}
		sampled.points = append(sampled.points, rows[i].sampled.moved(x, 0))
	}
	if named {
		c.add(exactLayer(rows, shown, place), sampled)
		return
	}
	c.x, c.y.Label = Axis{Label: "exact " + c.y.Label}, "sampled "+c.y.Label
	diagonal := layer{name: "sampled = exact", colour: black, line: 1.4, dashes: dashed}
	lo, hi := math.Inf(1), math.Inf(-1)
	for _, p := range sampled.points {
		lo, hi = min(lo, p.x), max(hi, p.x)
	}
	diagonal.points = []point{at(lo, lo), at(hi, hi)}
	sampled.whisker, sampled.radius = 1, 3
	c.add(sampled, diagonal)
}

// quietView returns a scale for differences that are all mere rounding, which would
// otherwise be magnified to fill the chart; else nil.
func quietView(rows []pair) []float64 {
	size, gap := 0.0, 0.0
	for _, row := range rows {
		size, gap = max(size, math.Abs(row.exact.y)), max(gap, math.Abs(row.sampled.lower-row.exact.y), math.Abs(row.sampled.upper-row.exact.y))
	}
	if gap > 1e-9*size {
		return nil
	}
	return []float64{-size / 100, size / 100}
}

func exactLayer(rows []pair, shown []int, place func(int) float64) layer {
	l := layer{name: "exact", colour: black, glyph: diamond, radius: 7}
	if slices.ContainsFunc(rows, pair.bracketed) {
		l = layer{name: "exact bracket", colour: mix(orange, white, 0.4), whisker: vg.Length(min(12, 400/float64(len(shown))))}
	}
	for _, i := range shown {
		l.points = append(l.points, rows[i].exact.moved(place(i), 0))
	}
	return l
}

func sampledLayers(rows []pair, shown []int, where func(i int) point) []layer {
	hits, misses := hitsAndMisses(len(shown))
	for _, i := range shown {
		if rows[i].holds {
			hits.points = append(hits.points, where(i))
		} else {
			misses.points = append(misses.points, where(i))
		}
	}
	return []layer{hits, misses}
}

// chosen returns the rows to draw: an even spread of them, and of those that miss.
func chosen(rows []pair) []int {
	all, misses := make([]int, len(rows)), []int{}
	for i, row := range rows {
		if all[i] = i; !row.holds {
			misses = append(misses, i)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(thin(all, mostDrawn), thin(misses, mostDrawn/6)))))
}
