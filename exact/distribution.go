package exact

import (
	"context"
	"math"

	"github.com/rollout/rollout/mdp"
)

// Distribution brackets the law of a return G between those of returns on a
// grid, some never above G and some never below. Its methods return proven bounds.
type Distribution struct{ envelopes []envelope }

// Distribution brackets the law of the return over horizon steps, or over whole
// episodes if horizon is 0. The grid is as fine as a fixed amount of work allows,
// so the brackets widen with the chain's size and the episodes' length. A return
// that takes few enough values is found exactly, but for rounding. If the chain
// is too large even for a coarse grid, it returns [ErrTooLarge].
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
	below, err := plan.below(ctx, +1)
	if err != nil {
		return nil, err
	}
	negatedBelow, err := plan.below(ctx, -1)
	if err != nil {
		return nil, err
	}
	d := &Distribution{[]envelope{newEnvelope(below, negatedBelow)}}
	s, err := plan.spectrum(ctx, d.envelopes[0])
	if err != nil {
		return nil, err
	}
	if s != nil {
		d.envelopes = append(d.envelopes, newEnvelope(s.below(below.x[0]), s.negated().below(negatedBelow.x[0])))
	}
	return d, nil
}

// tightest returns what all the envelopes' brackets have in common, or NaNs for
// an argument that is not valid.
func (d *Distribution) tightest(valid bool, bracket func(envelope) (lower, upper float64)) (lower, upper float64) {
	if !valid {
		return math.NaN(), math.NaN()
	}
	lower, upper = math.Inf(-1), math.Inf(1)
	for _, e := range d.envelopes {
		l, u := bracket(e)
		lower, upper = max(lower, l), min(upper, u)
	}
	return lower, upper
}

// CDF brackets P(G ≤ x).
func (d *Distribution) CDF(x float64) (lower, upper float64) {
	return d.tightest(!math.IsNaN(x), func(e envelope) (float64, float64) {
		return e.above.least(e.above.upTo(x)), e.below.most(e.below.upTo(x))
	})
}

// Quantile brackets the least x with P(G ≤ x) ≥ p; at p = 0, the least possible
// return. Both ends are NaN unless 0 ≤ p ≤ 1.
func (d *Distribution) Quantile(p float64) (lower, upper float64) {
	return d.tightest(p >= 0 && p <= 1, func(e envelope) (float64, float64) {
		return e.below.quantileFloor(p), e.above.quantileCeiling(p)
	})
}

// CVaR brackets the mean of the lowest fraction p of returns. Both ends are NaN
// unless 0 < p ≤ 1.
func (d *Distribution) CVaR(p float64) (lower, upper float64) {
	return d.tightest(p > 0 && p <= 1, func(e envelope) (float64, float64) { return e.lowestMean(p) })
}

// UpperCVaR is [Distribution.CVaR] for the highest fraction p, which is the bad
// end where returns are costs.
func (d *Distribution) UpperCVaR(p float64) (lower, upper float64) {
	lower, upper = d.tightest(p > 0 && p <= 1, func(e envelope) (float64, float64) { return e.negated().lowestMean(p) })
	return 0 - upper, 0 - lower
}

// envelope is the laws of a return never above G and of one never below it, and
// the same for −G.
type envelope struct{ below, above, negatedBelow, negatedAbove staircase }

func newEnvelope(below, negatedBelow staircase) envelope {
	return envelope{below, negatedBelow.negated(), negatedBelow, below.negated()}
}

func (e envelope) negated() envelope {
	return envelope{e.negatedBelow, e.negatedAbove, e.below, e.above}
}

func (e envelope) lowestMean(p float64) (lower, upper float64) {
	return e.below.lowestMean(p, e.below.highest).widened(e.below.shortfall / p).Lower(),
		e.above.lowestMean(p, e.above.lowest).widened(e.above.shortfall / p).Upper()
}
