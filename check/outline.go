package check

import (
	"errors"
	"slices"

	"github.com/rollout/rollout/estimator"
	"github.com/rollout/rollout/exact"
)

// Outline is all that a result is made of apart from its tallies. It is plain data:
// saved beside them, it gives the result on a machine without the model or policy.
// Only tools that save or split a run need it.
type Outline struct {
	// Result has no sampled side and no verdict. Of its options, only Settings and
	// FalseAlarm are needed, and its model may be nil.
	Result Result
	// Jobs cover the rows in order, one row for each statistic. Their Sample
	// functions are not needed.
	Jobs   []estimator.Job
	Tests  []Test // by row; nil without both sides
	Audits []Audit
}

// Test is the part of an [Outline] that holds what the verdict needs to know of a
// row, beyond its two sides.
type Test struct {
	Variance    *exact.Bounded // of what is sampled, if that is known
	Informative bool           // sampling could contradict the exact side
}

// Audit is the part of an [Outline] that holds a short run which the verdict tests,
// but which is no part of any estimate.
type Audit struct {
	Label       string
	Row         int // the one that it speaks for, or -1
	Statistic   estimator.Statistic
	Summary     estimator.Summary
	Moments     exact.Moments
	Informative bool
}

func (a Audit) cell() cell {
	sample := estimator.Estimate{
		Episodes:  a.Summary.N,
		Mean:      a.Statistic.Range.Lower + a.Summary.Mean,
		Statistic: a.Statistic,
		Summary:   a.Summary,
	}
	return cell{
		label:       a.Label,
		row:         a.Row,
		sample:      &sample,
		size:        estimator.Size{Episodes: a.Summary.N},
		moments:     &a.Moments,
		informative: a.Informative,
	}
}

// Outline returns the plan's outline, with the exact side if it is solved.
func (p *Plan) Outline() Outline {
	o := Outline{Jobs: p.jobs, Result: Result{
		Model: p.model, Options: p.options, Horizon: p.horizon, Finite: p.finite,
		Rows: make([]Row, len(p.rows)), Notes: slices.Clone(p.notes), Seconds: p.clock.seconds(),
	}}
	if p.table != nil {
		o.Result.Nodes = p.table.Nodes()
	}
	for i, r := range p.rows {
		o.Result.Rows[i] = p.named(r)
		if p.truths != nil {
			o.Result.Rows[i].Exact = &p.truths[i]
		}
	}
	if p.run == nil || p.truths == nil {
		return o
	}
	for g, group := range p.groups() {
		for i := group.from; i < group.to; i++ {
			o.Tests = append(o.Tests, p.test(g, i))
		}
	}
	for _, c := range p.audits {
		o.Audits = append(o.Audits, Audit{c.label, c.row, c.sample.Statistic, c.sample.Summary, *c.moments, c.informative})
	}
	return o
}

func (p *Plan) test(g, i int) Test {
	t := p.truths[i]
	return Test{Variance: t.variance, Informative: p.cuts[g].Steps > 0 && (t.Bracket == nil || p.informative(t.Bracket))}
}

// groups returns the rows of each job.
func (o Outline) groups() []group {
	groups, from := make([]group, len(o.Jobs)), 0
	for g, job := range o.Jobs {
		groups[g] = group{from, from + len(job.Statistics)}
		from = groups[g].to
	}
	return groups
}

// With returns the result that the outline's plan has once it has restored each of
// the given [Plan.Tallies].
func (o Outline) With(saved ...[]estimator.Tally) (*Result, error) {
	if !o.consistent() {
		return nil, errors.New("the outline's rows, jobs and tests do not fit together")
	}
	run := estimator.NewRun(o.Jobs, o.Result.Options.Settings)
	for _, tallies := range saved {
		if err := run.Restore(tallies); err != nil {
			return nil, err
		}
	}
	o.Result.Rows, o.Result.Notes = slices.Clone(o.Result.Rows), slices.Clone(o.Result.Notes)
	return o.complete(run), nil
}

func (o Outline) consistent() bool {
	rows := 0
	for _, job := range o.Jobs {
		rows += len(job.Statistics)
		if len(job.Statistics) == 0 || job.Block < 1 || job.Episodes < 1 || job.Episodes > estimator.MaxEpisodes {
			return false
		}
	}
	if rows != len(o.Result.Rows) || (o.Tests != nil && len(o.Tests) != rows) {
		return false
	}
	for i, test := range o.Tests {
		if t := o.Result.Rows[i].Exact; t == nil || (test.Variance != nil && t.Truncated == nil) {
			return false
		}
	}
	return !slices.ContainsFunc(o.Audits, func(a Audit) bool { return a.Row < none || a.Row >= rows })
}
