package check

import (
	"context"
	"errors"
	"math"

	"github.com/rollout/rollout/estimator"
	"github.com/rollout/rollout/estimator/bounds"
	"github.com/rollout/rollout/exact"
	"github.com/rollout/rollout/mdp"
	"github.com/rollout/rollout/sim"
)

// Probe opens up one row of J, v or q, for experiments on its estimate. Only tools
// that study convergence need it.
type Probe struct {
	Start     mdp.Start
	Statistic estimator.Statistic // of the return of one episode
	// Affordable is the number of episodes that take about two seconds of one core,
	// and Recordable the same if each is written down.
	Affordable, Recordable float64
	// Moments are those of the return up to the horizon. They are nil unless the
	// plan is solved and its policy has finite memory.
	Moments *exact.Moments

	plan *Plan
	row  int
}

// Probe returns the probe of the i-th row of the result, which must be of J, v or q.
func (p *Plan) Probe(i int) Probe {
	// Those rows come first, and each is a group of its own.
	probe := Probe{
		Start: p.startOf(p.rows[i]), Statistic: p.jobs[i].Statistics[0], plan: p, row: i,
		Affordable: p.budget() / p.length(i), Recordable: min(p.budget(), recordingBudget) / p.length(i),
	}
	if p.truths != nil && p.truths[i].variance != nil {
		probe.Moments = &exact.Moments{Mean: *p.truths[i].Truncated, Variance: *p.truths[i].variance}
	}
	return probe
}

// Source returns the episodes that the row has under the given seed.
func (p Probe) Source(seed uint64) sim.Source {
	r := p.plan.rows[p.row]
	return p.plan.samplers[r.estimator].From(p.Start, r.stream(seed, forResult))
}

// Tail bounds what cutting the row's episodes at a horizon leaves out, without any
// exact value. It is fastest for ascending horizons, and not safe for concurrent use.
func (p Probe) Tail(ctx context.Context, horizon int) (bounds.Interval, error) {
	cuts, err := p.plan.bounds.Cuts(ctx, horizon)
	if err != nil {
		return bounds.Interval{}, err
	}
	return cuts[p.row].Tail, nil
}

// Truncated returns the row's exact value up to each of the ascending horizons. It
// returns fewer values if the later ones are out of reach. The plan must be solved.
func (p Probe) Truncated(ctx context.Context, horizons []int) ([]exact.Bounded, error) {
	if p.plan.table == nil {
		return p.unrolled(ctx, horizons)
	}
	chain := exact.NewChain(p.plan.table, p.plan.gamma)
	for ; len(horizons) > 0; horizons = horizons[:len(horizons)/2] {
		rewards, err := chain.RewardsByStep(ctx, p.Start, horizons[len(horizons)-1])
		if !errors.Is(err, exact.ErrTooLarge) {
			return partialSums(rewards, p.plan.gamma, horizons), err
		}
	}
	return nil, nil
}

func partialSums(rewards []exact.Bounded, gamma float64, horizons []int) (sums []exact.Bounded) {
	var sum exact.Bounded
	weight, size := 1.0, 0.0
	for t, r := range rewards {
		term := float64(weight * r.Value)
		sum.Value += term
		sum.Error += float64(weight * r.Error)
		size += math.Abs(term)
		weight *= gamma
		if t+1 == horizons[len(sums)] {
			sums = append(sums, exact.Bounded{Value: sum.Value, Error: sum.Error + bounds.Rounding(t+1, size)})
		}
	}
	return sums
}

// unrolled expands a tree for each horizon, so they share the budget of one.
func (p Probe) unrolled(ctx context.Context, horizons []int) (values []exact.Bounded, err error) {
	tree, err := exact.NewTree(ctx, p.plan.model, p.plan.policy, p.plan.gamma, 0)
	if err != nil {
		return nil, err
	}
	whole := p.plan.truths[p.row].Bracket
	for _, horizon := range horizons {
		if horizon >= whole.Depth {
			if horizon == whole.Depth {
				values = append(values, whole.Head.Mean)
			}
			break
		}
		b, err := tree.Unroll(ctx, p.Start, horizon, treeBudget/8)
		if err != nil || b.Depth < horizon {
			return values, err
		}
		values = append(values, b.Head.Mean)
	}
	return values, nil
}
