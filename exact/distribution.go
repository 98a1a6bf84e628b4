package exact

import (
	"context"
	"math"

	"github.com/rollout/rollout/mdp"
)

// Distribution brackets the law of a return G between those of two returns on a
// grid, one never above G and one never below. Its methods return proven bounds.
type Distribution struct {
	below, above               staircase
	negatedBelow, negatedAbove staircase // the same for −G
}

// Distribution brackets the law of the return over horizon steps, or over whole
// episodes if horizon is 0. The grid is as fine as a fixed amount of work allows;
// a return that takes few enough values is found exactly, but for rounding. If
// the chain is too large even for a coarse grid, it returns [ErrTooLarge].
func (c *Chain) Distribution(ctx context.Context, start mdp.Start, horizon int) (*Distribution, error) {
	return c.distribution(ctx, start, horizon, gridBudget)
}

func (c *Chain) distribution(ctx context.Context, start mdp.Start, horizon int, budget float64) (*Distribution, error) {
	from, err := c.admitFor(start, horizon)
	if err != nil {
		return nil, err
	}
	plan, err := c.newGridPlan(ctx, from, horizon, budget)
	if err != nil {
		return nil, err
	}
	d := new(Distribution)
	if d.below, err = plan.below(ctx, +1); err != nil {
		return nil, err
	}
	if d.negatedBelow, err = plan.below(ctx, -1); err != nil {
		return nil, err
	}
	d.above, d.negatedAbove = d.negatedBelow.negated(), d.below.negated()
	return d, nil
}

// CDF brackets P(G ≤ x).
func (d *Distribution) CDF(x float64) (lower, upper float64) {
	if math.IsNaN(x) {
		return x, x
	}
	return d.above.least(d.above.upTo(x)), d.below.most(d.below.upTo(x))
}

// Quantile brackets the least x with P(G ≤ x) ≥ p; at p = 0, the least possible
// return. Both ends are NaN unless 0 ≤ p ≤ 1.
func (d *Distribution) Quantile(p float64) (lower, upper float64) {
	if !(p >= 0 && p <= 1) {
		return math.NaN(), math.NaN()
	}
	lower, upper = d.below.x[d.below.reaching(p, d.below.most)], d.above.x[d.above.reaching(p, d.above.least)]
	if d.below.unbounded > 0 && p <= d.below.unbounded {
		lower = math.Inf(-1)
	}
	if d.above.unbounded > 0 && d.above.least(len(d.above.x)) <= p {
		upper = math.Inf(1)
	}
	return lower, upper
}

// CVaR brackets the mean of the lowest fraction p of returns. Both ends are NaN
// unless 0 < p ≤ 1.
func (d *Distribution) CVaR(p float64) (lower, upper float64) { return lowestMean(d.below, d.above, p) }

// UpperCVaR is [Distribution.CVaR] for the highest fraction p, which is the bad
// end where returns are costs.
func (d *Distribution) UpperCVaR(p float64) (lower, upper float64) {
	lower, upper = lowestMean(d.negatedBelow, d.negatedAbove, p)
	return 0 - upper, 0 - lower
}

func lowestMean(below, above staircase, p float64) (lower, upper float64) {
	if !(p > 0 && p <= 1) {
		return math.NaN(), math.NaN()
	}
	return below.lowestMean(p, below.highest).widened(below.shortfall / p).Lower(),
		above.lowestMean(p, above.lowest).widened(above.shortfall / p).Upper()
}
