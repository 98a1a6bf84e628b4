package check

import (
	"fmt"
	"math"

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
func (p *Plan) Result() *Result { return p.Outline().complete(p.run) }

// complete adds a run's samples, if there is a run, and the verdict, if there is
// also an exact side. The result takes over the outline's rows.
func (o Outline) complete(run *estimator.Run) *Result {
	r := &o.Result
	for i := range r.Rows {
		r.Rows[i].Detectable = math.Inf(1)
	}
	if run != nil {
		o.addSamples(r, run)
	}
	if run != nil && o.Tests != nil {
		o.addVerdict(r)
	}
	return r
}

func (o Outline) addSamples(r *Result, run *estimator.Run) {
	estimates, imprecise := run.Estimates(), 0
	for g, group := range o.groups() {
		size, first := o.Jobs[g].Size, estimates[g][0]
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

func (o Outline) addVerdict(r *Result) {
	cells, blind := make([]cell, 0, len(o.Audits)+len(r.Rows)), true
	for _, a := range o.Audits {
		cells = append(cells, a.cell())
	}
	for g, group := range o.groups() {
		for i := group.from; i < group.to; i++ {
			c := o.Tests[i].cell(i, r.Rows[i], o.Jobs[g].Size)
			cells, blind = append(cells, c), blind && !c.informative
		}
	}
	verdict, gaps := judge(cells, r.Options.FalseAlarm)
	for k, c := range cells {
		if c.row != none && c.informative {
			r.Rows[c.row].Detectable = min(r.Rows[c.row].Detectable, gaps[k])
		}
	}
	switch {
	case verdict.Outcome != Inconclusive:
	case blind && r.Nodes == 0:
		verdict.Reasons = []string{"The history tree met no reward that could vary. A policy with finite memory, " +
			"written with start, update and act, is solved to any depth."}
	case blind:
		verdict.Reasons = []string{"Every episode is over before its first step."}
	case unpaid(cells):
		verdict.Reasons = []string{nothingPaid}
	default:
		verdict.Reasons = []string{"There are too few episodes for any error to show."}
	}
	r.Verdict = &verdict
}

// cell returns the test of row i, which is in group g.
func (p *Plan) cell(g, i int, sample *estimator.Estimate) cell {
	row := p.named(p.rows[i])
	row.Sampled, row.Exact = sample, &p.truths[i]
	return p.test(g, i).cell(i, row, p.jobs[g].Size)
}

func (test Test) cell(i int, row Row, size estimator.Size) cell {
	t := row.Exact
	c := cell{label: row.label(), row: i, sample: row.Sampled, size: size, truth: around(t.Bounded), informative: test.Informative}
	if test.Variance != nil {
		c.moments = &exact.Moments{Mean: *t.Truncated, Variance: *test.Variance}
	} else if t.Truncated != nil {
		c.truth, c.truncated = around(*t.Truncated), true
	}
	return c
}
