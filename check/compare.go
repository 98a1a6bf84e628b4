package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/rollout/rollout/estimator"
	"github.com/rollout/rollout/estimator/bounds"
	"github.com/rollout/rollout/exact"
	"github.com/rollout/rollout/mdp"
	"github.com/rollout/rollout/policy"
	"github.com/rollout/rollout/sim"
)

// MaxCandidates is the most policies that one comparison may have.
const MaxCandidates = 32

// Candidate is a policy, and what to call it.
type Candidate struct {
	Name   string
	Policy policy.Policy
}

// Comparison is what [Compare] found. Its Episodes are those of each policy.
type Comparison struct {
	Study
	Values      []Value      // one for each candidate
	Differences []Difference // one for each two: (0, 1), (0, 2), ..., (1, 2), ...
}

// Value is J under one policy.
type Value struct {
	Name    string
	Sampled estimator.Estimate
	Exact   Truth
}

// Difference is J under policy A minus J under policy B, whether returns are
// rewards or costs.
type Difference struct {
	A, B    int // indices of Comparison.Values, with A < B
	Sampled estimator.Estimate
	Exact   exact.Bounded
	// UnpairedWidth is how wide the interval would have been from as many
	// independent episodes, judged by the two policies' own samples.
	UnpairedWidth float64
	Order         Order
}

// Compare runs two or more policies on common random numbers, so that luck cancels
// in their differences. It also orders them, state by state, by their exact values.
func Compare(ctx context.Context, m *mdp.Model, candidates []Candidate, o Options) (*Comparison, error) {
	if len(candidates) < 2 || len(candidates) > MaxCandidates {
		return nil, fmt.Errorf("a comparison needs from 2 to %d policies, but has %d", MaxCandidates, len(candidates))
	}
	c := &contest{candidates: candidates}
	for a := range candidates {
		for b := a + 1; b < len(candidates); b++ {
			c.pairs = append(c.pairs, Difference{A: a, B: b})
		}
	}
	if err := c.plan(ctx, m, o); err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{c.makeJob, c.solve, c.order} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	err := c.plans[0].Sample(ctx)
	if failed(ctx, err) {
		return nil, err
	}
	return c.result(err != nil), err
}

// contest is a plan for each candidate. They share one run, whose statistics are
// the candidates' returns and then the pairs' differences.
type contest struct {
	candidates []Candidate
	plans      []*Plan
	pairs      []Difference
	notes      []string
}

// blame names the k-th candidate in its error, if there is one.
func (c *contest) blame(k int, err error) error {
	if err != nil {
		return fmt.Errorf("policy %s: %w", c.candidates[k].Name, err)
	}
	return nil
}

// plan gives all the candidates the longest horizon that any needs and all can afford.
func (c *contest) plan(ctx context.Context, m *mdp.Model, o Options) error {
	horizon, finite := 0, false
	for k, candidate := range c.candidates {
		p, err := planStart(ctx, m, candidate.Policy, o)
		if p == nil {
			return err
		} else if err != nil {
			return c.blame(k, err)
		}
		c.plans = append(c.plans, p)
		horizon, finite = max(horizon, p.horizon), finite || p.finite
		for _, note := range p.notes {
			c.notes = append(c.notes, candidate.Name+": "+note)
		}
	}
	for _, p := range c.plans {
		horizon = cmp.Or(o.Horizon, min(horizon, p.longestHorizon()))
	}
	for _, p := range c.plans {
		was, err := p.bounds.Cuts(ctx, p.horizon)
		if err != nil {
			return err
		}
		cuts, err := p.bounds.Cuts(ctx, horizon)
		if err != nil {
			return err
		}
		p.cuts[0].Steps *= (cuts[0].Steps + 1) / (was[0].Steps + 1) // keeping what a pilot found
		p.horizon, p.finite, p.cuts[0].Tail = horizon, finite, cuts[0].Tail
		if finite {
			p.cuts[0].Tail = bounds.Interval{}
		}
	}
	return nil
}

func (c *contest) makeJob(ctx context.Context) error {
	var statistics []estimator.Statistic
	var sources []sim.Source
	var cost float64 // in steps of the plain sampler on a table
	for _, p := range c.plans {
		ranges, err := p.bounds.Ranges(ctx, p.horizon, bounds.Scoring{})
		if err != nil {
			return err
		}
		// Only the plain sampler spends its random numbers alike under every policy.
		rules := p.rules(p.horizon, sim.Realised)
		acting := p.policy
		price := recordingBudget / policyCallBudget
		if p.table != nil {
			acting, price = p.table, max(1, smallTableBudget/p.budget()/2) // a large table misses the caches
		}
		sources = append(sources, p.fromStart(p.options.planted(rules, sim.NewPlain(p.model, acting, rules)), forComparison))
		statistics = append(statistics, p.returnStatistic(ranges, 0))
		cost += float64(price * p.length(0))
	}
	for _, d := range c.pairs {
		a, b := statistics[d.A], statistics[d.B]
		statistics = append(statistics, estimator.Statistic{
			Range: a.Range.Sub(b.Range), Tail: a.Tail.Sub(b.Tail), Rounding: a.Allowance() + b.Allowance(),
		})
	}
	lead := c.plans[0]
	size := lead.size(cost, cost, recordingBudget)
	lead.take(c.pairedJob(sources, statistics, size))
	for k, p := range c.plans[1:] {
		p.jobs = []estimator.Job{{Statistics: statistics[k+1 : k+2], Size: size}}
		p.run = lead.run
	}
	return lead.checkPrecision()
}

// pairedJob plays the same block of random numbers under each policy.
func (c *contest) pairedJob(sources []sim.Source, statistics []estimator.Statistic, size estimator.Size) estimator.Job {
	sample := func(ctx context.Context, first int64, n int, summaries []estimator.Summary) (total sim.Work, _ error) {
		returns, differences := make([][]float64, len(sources)), make([]float64, n)
		for k, source := range sources {
			returns[k] = make([]float64, n)
			work, err := source.Returns(ctx, first, returns[k])
			if err != nil {
				return total, c.blame(k, err)
			}
			total.Steps += work.Steps
			total.Unfinished += work.Unfinished
			summaries[k] = estimator.Summarise(returns[k], statistics[k].Range.Lower)
		}
		for j, d := range c.pairs {
			for i := range differences {
				differences[i] = returns[d.A][i] - returns[d.B][i]
			}
			k := len(sources) + j
			summaries[k] = estimator.Summarise(differences, statistics[k].Range.Lower)
		}
		return total, nil
	}
	return estimator.Job{Statistics: statistics, Sample: sample, Size: size}
}

func (c *contest) solve(ctx context.Context) error {
	for k, p := range c.plans {
		if err := p.Solve(ctx); err != nil {
			return c.blame(k, err)
		}
	}
	return nil
}

func (c *contest) result(interrupted bool) *Comparison {
	lead := c.plans[0]
	estimates := lead.run.Estimates()[0]
	r := &Comparison{Study: lead.study(estimates[0], interrupted), Differences: c.pairs}
	r.Notes = c.notes
	var values, others []cell
	for k, p := range c.plans {
		r.Values = append(r.Values, Value{c.candidates[k].Name, estimates[k], p.truths[0]})
		values = append(values, p.cell(0, 0, &estimates[k]).under(c.candidates[k].Name))
		for _, audit := range p.audits {
			others = append(others, audit.under(c.candidates[k].Name))
		}
	}
	for j := range r.Differences {
		d := &r.Differences[j]
		a, b := r.Values[d.A], r.Values[d.B]
		d.Sampled, d.Exact = estimates[len(c.plans)+j], subtract(a.Exact.Bounded, b.Exact.Bounded)
		d.UnpairedWidth = d.Sampled.Statistic.Interval(unpaired(a.Sampled, b.Sampled), d.Sampled.Method, d.Sampled.Alpha).Width()
		test := cell{
			label: a.Name + " minus " + b.Name, sample: &d.Sampled, size: lead.jobs[0].Size, truth: around(d.Exact),
			informative: values[d.A].informative && values[d.B].informative,
		}
		if a.Exact.Truncated != nil && b.Exact.Truncated != nil {
			test.truth, test.truncated = around(subtract(*a.Exact.Truncated, *b.Exact.Truncated)), true
		}
		others = append(others, test)
	}
	r.Verdict = conclude(slices.Concat(values, others), lead.options.FalseAlarm)
	return r
}

// under makes c the cell of one policy among several on the same random numbers.
func (c cell) under(name string) cell {
	c.label, c.shared = "Under "+cmp.Or(name, "a policy")+", "+c.label, true
	return c
}

// unpaired returns the summary of the differences between every episode of a and
// every episode of b, as if there were only as many as a has.
func unpaired(a, b estimator.Estimate) estimator.Summary {
	s, t, width := a.Summary, b.Summary, b.Statistic.Range.Width()
	return estimator.Summary{
		N:    s.N,
		Mean: s.Mean + (width - t.Mean),
		M2:   s.M2 + t.M2,
		Min:  s.Min + (width - t.Max),
		Max:  s.Max + (width - t.Min),
	}
}
