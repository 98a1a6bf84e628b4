package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/rollout/rollout/estimator"
	"github.com/rollout/rollout/estimator/bounds"
	"github.com/rollout/rollout/exact"
)

// exactLaws is the exact side of a distribution.
type exactLaws struct {
	whole law
	cut   law // of the return up to the horizon; nil where the horizon hardly matters
	depth int
}

// solveLaws brackets the law of the return. If the model is too large for that,
// it says so in a note.
func (p *Plan) solveLaws(ctx context.Context) (laws exactLaws, err error) {
	if p.table == nil {
		laws.whole, laws.depth, err = p.lawOfTree(ctx)
	} else {
		laws, err = p.lawsOfChain(ctx)
	}
	if errors.Is(err, exact.ErrTooLarge) {
		p.note("The distribution is %v. So it is only sampled, and the verdict is on its mean.", err)
		return exactLaws{whole: unknownLaw{}}, nil
	}
	return laws, err
}

func (p *Plan) lawsOfChain(ctx context.Context) (laws exactLaws, err error) {
	chain := exact.NewChain(p.table, p.gamma)
	if p.options.Horizon > 0 {
		// Without this law, the verdict allows for the remainder instead.
		if cut, err := chain.Distribution(ctx, p.options.Start, p.horizon); err == nil {
			laws.cut = cut
		} else if p.finite || !errors.Is(err, exact.ErrTooLarge) {
			return laws, err
		}
	}
	laws.whole = laws.cut
	if !p.finite {
		laws.whole, err = chain.Distribution(ctx, p.options.Start, 0)
	}
	return laws, err
}

// lawOfTree lists the returns of the first steps, and allows for any rest.
func (p *Plan) lawOfTree(ctx context.Context) (law, int, error) {
	paths, depth, err := p.firstSteps(ctx)
	if err != nil {
		return nil, 0, err
	}
	slices.SortStableFunc(paths, func(a, b exact.Path) int {
		return cmp.Compare(a.History.Return(p.gamma), b.History.Return(p.gamma))
	})
	var b band
	var least, most, running float64
	slack := bounds.Rounding(len(paths), 1)
	edge := func(x float64) {
		b.edges = append(b.edges, x)
		b.lower = append(b.lower, least*(1-slack))
		b.upper = append(b.upper, min(1, most*(1+slack)))
	}
	for k, path := range paths {
		x := path.History.Return(p.gamma)
		if before := math.Nextafter(x, math.Inf(-1)); k == 0 || before > b.edges[len(b.edges)-1] {
			edge(before)
		}
		least += max(0, path.P.Lower())
		most += path.P.Upper()
		if !path.History.Ended {
			running += path.P.Upper()
		}
		if k+1 == len(paths) || paths[k+1].History.Return(p.gamma) > x {
			edge(x)
		}
	}
	b.lower[len(b.edges)-1], b.upper[len(b.edges)-1] = 1, 1
	rounding := bounds.Rounding(depth, p.bounds.Rewards().Magnitude()*bounds.Weight(p.gamma, depth))
	b.rest = p.remainderAfter(depth, min(1, running*(1+slack)), rounding)
	return b, depth, nil
}

// unknownLaw is what holds of any law.
type unknownLaw struct{}

func (unknownLaw) CDF(float64) (lower, upper float64)       { return 0, 1 }
func (unknownLaw) Quantile(float64) (lower, upper float64)  { return math.Inf(-1), math.Inf(1) }
func (unknownLaw) CVaR(float64) (lower, upper float64)      { return math.Inf(-1), math.Inf(1) }
func (unknownLaw) UpperCVaR(float64) (lower, upper float64) { return math.Inf(-1), math.Inf(1) }

// testedEdges is about the most edges of a grid at which the verdict compares the
// two distribution functions.
const testedEdges = 256

// judgeLaw spends half of the false-alarm rate on the distribution function, and
// half on the mean. The gaps of its verdict are probabilities, unless only the mean
// could have failed.
func (p *Plan) judgeLaw(g *grid, laws exactLaws, mean *estimator.Estimate) Verdict {
	// An exact law is asked a little to each side of an edge, so an atom that
	// rounding moves across it is no failure.
	truth, rest := laws.whole, p.cutOff().reversed()
	if laws.cut != nil {
		truth, rest = laws.cut, remainder{rounding: rest.rounding}
	}
	var cells []cell
	atMost, proven := g.atMost(), mean.Statistic.Range
	for j := 1; j < len(g.edges)-1; j += 1 + len(g.edges)/testedEdges {
		c := cell{
			label: fmt.Sprintf("The probability of a return of at most %.6g", g.edges[j]), size: p.jobs[0].Size,
			sample: frequency(atMost[j], mean.Episodes), truth: rest.carry(truth.CDF, g.edges[j]),
		}
		c.informative = g.edges[j] > proven.Lower && g.edges[j] < proven.Upper && c.truth.Width() < 0.5 &&
			(p.table != nil || (c.truth.Lower > 0 && c.truth.Upper < 1))
		cells = append(cells, c)
	}
	beta := p.options.FalseAlarm
	v := conclude(cells, beta/2)
	ofMean := conclude(append(slices.Clone(p.audits), p.cell(0, 0, mean)), beta/2)
	if v.Outcome == Inconclusive {
		v = ofMean
	} else if ofMean.Outcome == Disagree {
		v.overrule(ofMean.Reasons...)
	}
	v.FalseAlarm = beta
	return v
}
