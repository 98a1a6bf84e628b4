package check

import (
	"fmt"
	"math"
	"slices"

	"github.com/rollout/rollout/estimator"
	"github.com/rollout/rollout/exact"
	"github.com/rollout/rollout/mdp"
	"github.com/rollout/rollout/sim"
)

// Result is what a check found.
type Result struct {
	Model   *mdp.Model
	Options Options // with the defaults filled in
	Horizon int     // the one used; 0 if nothing was sampled and none was given
	// Finite says that the values are those of the first Horizon steps, because
	// the whole return cannot be bounded at γ = 1.
	Finite bool
	Nodes  int // (state, memory) pairs of the policy's table; 0 if it has none

	Rows    []Row
	Steps   int64    // the transitions of the episodes behind the rows
	Partial bool     // sampling has not finished; the intervals allow for that
	Verdict *Verdict // nil unless there are both sides
	Notes   []string // what a reader should know
	Seconds Seconds
}

// Row is one quantity, sampled and exact.
type Row struct {
	Quantity      Quantity
	State, Action string // "" where the quantity has none
	Estimator     sim.Estimator
	Sampled       *estimator.Estimate // nil without a sampled side
	Exact         *Truth              // nil without an exact side
	// Detectable is the gap between the two at which this row alone would have
	// made the verdict Disagree: +Inf if none would, or there is no verdict.
	Detectable float64
}

// Holds reports whether the row has both sides, and its interval holds the exact
// value, or meets its bracket.
func (r Row) Holds() bool {
	return r.Sampled != nil && r.Exact != nil && r.Sampled.Meets(around(r.Exact.Bounded))
}

// Result returns what has been computed so far.
func (p *Plan) Result() *Result {
	r := &Result{
		Model: p.model, Options: p.options, Horizon: p.horizon, Finite: p.finite,
		Rows: make([]Row, len(p.rows)), Notes: slices.Clone(p.notes), Seconds: p.clock.seconds(),
	}
	if p.table != nil {
		r.Nodes = p.table.Nodes()
	}
	for i, row := range p.rows {
		out := &r.Rows[i]
		out.Quantity, out.Estimator, out.Detectable = row.quantity, row.estimator, math.Inf(1)
		if row.state != none {
			out.State = p.model.States().Name(row.state)
		}
		if row.action != none {
			out.Action = p.model.Actions().Name(row.action)
		}
		if p.truths != nil {
			out.Exact = &p.truths[i]
		}
	}
	if p.run != nil {
		p.addSamples(r)
	}
	if p.run != nil && p.truths != nil {
		p.addVerdict(r)
	}
	return r
}

func (p *Plan) addSamples(r *Result) {
	estimates, imprecise := p.run.Estimates(), 0
	for g, group := range p.groups() {
		size, first := p.jobs[g].Size, estimates[g][0]
		r.Steps += first.Steps
		for k := range estimates[g] {
			e := &estimates[g][k]
			r.Rows[group.from+k].Sampled = e
			switch precise := size.Precision > 0 && e.Margin() <= size.Precision; {
			case precise:
			case e.Episodes < size.Episodes:
				r.Partial = true
			case size.Precision > 0:
				imprecise++
			}
		}
	}
	if imprecise > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("%d rows reached the limit on episodes before the precision.", imprecise))
	}
}

func (p *Plan) addVerdict(r *Result) {
	cells, blind := slices.Clone(p.audits), true
	for g, group := range p.groups() {
		for i := group.from; i < group.to; i++ {
			c := p.cell(g, i, r.Rows[i].Sampled)
			cells, blind = append(cells, c), blind && !c.informative
		}
	}
	verdict, gaps := judge(cells, p.options.FalseAlarm)
	for k, c := range cells {
		if c.row != none && c.informative {
			r.Rows[c.row].Detectable = min(r.Rows[c.row].Detectable, gaps[k])
		}
	}
	switch {
	case verdict.Outcome != Inconclusive:
	case blind && p.table == nil:
		verdict.Reasons = []string{"The history tree met no reward that could vary. A policy with finite memory, " +
			"written with start, update and act, is solved to any depth."}
	case blind:
		verdict.Reasons = []string{"Every episode is over before its first step."}
	default:
		verdict.Reasons = []string{"There are too few episodes for any error to show."}
	}
	r.Verdict = &verdict
}

// cell returns the test of row i, which is in group g.
func (p *Plan) cell(g, i int, sample *estimator.Estimate) cell {
	t := p.truths[i]
	c := cell{label: p.label(p.rows[i]), row: i, sample: sample, size: p.jobs[g].Size, truth: around(t.Bounded)}
	c.informative = p.cuts[g].Steps > 0 && (t.Bracket == nil || p.informative(t.Bracket))
	if t.variance != nil {
		c.moments = &exact.Moments{Mean: *t.Truncated, Variance: *t.variance}
	} else if t.Truncated != nil {
		c.truth, c.truncated = around(*t.Truncated), true
	}
	return c
}
