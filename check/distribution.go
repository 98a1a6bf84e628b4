package check

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/rollout/rollout/estimator"
	"github.com/rollout/rollout/estimator/bounds"
	"github.com/rollout/rollout/mdp"
	"github.com/rollout/rollout/policy"
	"github.com/rollout/rollout/sim"
)

// The default and limits of a [Detail].
const (
	DefaultBins = 12
	MinBins     = 3
	MaxBins     = 1000
	MinLevel    = 1e-9
)

// Detail says what to report of a distribution. The zero value is valid.
type Detail struct {
	// Levels are shares of the worst episodes; nil means 0.05, 0.5 and 0.95.
	Levels []float64
	Bins   int // the most that the histogram has; 0 means DefaultBins
}

// DistributionResult is what [Distribution] found.
//
// Its estimates are of the return up to the horizon. Its intervals and exact
// brackets are for the whole return, unless Finite. All the intervals but Mean's
// come from one band, and so hold together at the stated confidence.
type DistributionResult struct {
	Study
	Mean      Row // J
	Histogram []Bin
	Risks     []Risk  // one for each level, ascending
	CDF       []Point // at each edge of the fine grid that the returns were counted on

	// Running bounds the probability that an episode is cut at the horizon, and
	// Remainder what the rest of such an episode adds to its return.
	Running   float64
	Remainder bounds.Interval
	// Depth is the steps that the exact side expanded, if the policy's memory is
	// not finite, and otherwise 0.
	Depth int
}

// Feature is a number that describes a distribution.
type Feature struct {
	Estimate        float64         // NaN without episodes
	bounds.Interval                 // from the sampled band
	Exact           bounds.Interval // a proven bracket; infinite if there is none
}

// Holds reports whether the interval meets the exact bracket.
func (f Feature) Holds() bool { return f.Meets(f.Exact) }

// Bin is P(From < G ≤ To). The bins at the two ends also have whatever lies beyond
// them, and reach to the proven range of the return up to the horizon. The others
// are equally wide.
type Bin struct {
	From, To float64
	Count    int64
	Feature
}

// Point is P(G ≤ X).
type Point struct {
	X float64
	Feature
}

// Risk describes the worst share Level of episodes: those of lowest return, or of
// highest where returns are costs.
type Risk struct {
	Level    float64
	P        float64 // Level, or 1 - Level for costs
	Quantile Feature // the least x with P(G ≤ x) ≥ P
	CVaR     Feature // the mean return of those episodes
}

// Distribution samples the law of the return from the start, and brackets it
// exactly. See [Study] for the options and for cancelling.
func Distribution(ctx context.Context, m *mdp.Model, p policy.Policy, d Detail, o Options) (*DistributionResult, error) {
	d, err := d.resolve()
	if err := cmp.Or(err, o.checkCounting()); err != nil {
		return nil, err
	}
	plan, err := Prepare(ctx, m, p, o.ofStart())
	if err != nil {
		return nil, err
	}
	g, err := plan.countReturns(ctx, d.Bins)
	if err != nil {
		return nil, err
	}
	if err := plan.Solve(ctx); err != nil {
		return nil, err
	}
	laws, err := plan.solveLaws(ctx)
	if err != nil {
		return nil, err
	}
	if err = plan.Sample(ctx); failed(ctx, err) {
		return nil, err
	}
	return plan.distribution(g, laws, d.Levels), err
}

func (d Detail) resolve() (Detail, error) {
	d.Bins = cmp.Or(d.Bins, DefaultBins)
	if d.Bins < MinBins || d.Bins > MaxBins {
		return d, fmt.Errorf("bins is %d, but must be between %d and %d", d.Bins, MinBins, MaxBins)
	}
	d.Levels = sortedSet(d.Levels)
	if len(d.Levels) == 0 {
		d.Levels = []float64{0.05, 0.5, 0.95}
	}
	for _, level := range d.Levels {
		if !(level >= MinLevel && level <= 1-MinLevel) {
			return d, fmt.Errorf("a level is %v, but must be between 0 and 1, such as 0.05, and at least %g from both", level, MinLevel)
		}
	}
	return d, nil
}

// countReturns lays out a grid from a pilot, and makes the plan's job count the
// episodes of J on it.
func (p *Plan) countReturns(ctx context.Context, bins int) (*grid, error) {
	job := p.jobs[0]
	st, source := job.Statistics[0], p.source(p.rows[0])
	pilot := make([]float64, min(max(job.Episodes/16, min(job.Episodes, 64)), 8192))
	if _, err := p.fromStart(p.samplers[sim.Realised], forGrid).Returns(ctx, 0, pilot); err != nil {
		return nil, err
	}
	for i, x := range pilot { // a return outside the range is for the verdict to find
		pilot[i] = min(max(x, st.Range.Lower), st.Range.Upper)
	}
	slices.Sort(pilot)
	g := newGrid(pilot, st.Range, st.Allowance(), bins, job.Episodes)
	counter := newInOrder(g.count)
	job.Sample = func(ctx context.Context, first int64, n int, summaries []estimator.Summary) (sim.Work, error) {
		returns, block := make([]float64, n), make([]binned, n)
		work, err := source.Returns(ctx, first, returns)
		if err != nil {
			return work, err
		}
		for i, x := range returns {
			block[i] = binned{x, g.bin(x)}
		}
		counter.add(first, block)
		summaries[0] = estimator.Summarise(returns, st.Range.Lower)
		return work, nil
	}
	p.take(job)
	return g, nil
}

// cutOff describes what the horizon leaves out of a sampled return.
func (p *Plan) cutOff() remainder {
	running := 1.0
	if discount := math.Pow(p.gamma, float64(p.horizon)); discount > 0x1p-500 || p.finite {
		running = min(1, p.cuts[0].Weight/discount*(1+0x1p-50))
	}
	return p.remainderAfter(p.horizon, running, p.jobs[0].Statistics[0].Allowance())
}

func (p *Plan) distribution(g *grid, laws exactLaws, levels []float64) *DistributionResult {
	ofMean := p.Result()
	mean, rest, atMost := *ofMean.Rows[0].Sampled, p.cutOff(), g.atMost()
	r := &DistributionResult{
		Study: p.study(mean, ofMean.Partial), Mean: ofMean.Rows[0],
		Running: rest.running, Remainder: rest.always, Depth: laws.depth,
	}
	alpha := mean.Alpha
	if blocks := float64(r.Episodes / int64(p.jobs[0].Block)); r.Partial {
		alpha /= (blocks + 1) * (blocks + 2) // shared between all the places where it could have stopped
	}
	sampled := newBand(g.edges, atMost, r.Episodes, alpha, rest)
	for j, x := range g.edges {
		r.CDF = append(r.CDF, Point{x, Feature{share(atMost[j], r.Episodes), span(sampled.CDF(x)), span(laws.whole.CDF(x))}})
	}
	r.Histogram = r.histogram(g, atMost, mean.Statistic.Range)
	for _, level := range levels {
		r.Risks = append(r.Risks, risk(g, sampled, laws.whole, level, p.model.Objective()))
	}
	r.Verdict = p.judgeLaw(g, laws, &mean)
	return r
}

func (r *DistributionResult) histogram(g *grid, atMost []int64, proven bounds.Interval) (bins []Bin) {
	from, counted, certain := Point{X: proven.Lower}, int64(0), span(1, 1)
	add := func(to Point, count int64) {
		f := Feature{
			Estimate: share(count-counted, r.Episodes),
			Interval: overlap(to.Sub(from.Interval), span(0, 1)),
			Exact:    overlap(to.Exact.Sub(from.Exact), span(0, 1)),
		}
		bins = append(bins, Bin{from.X, to.X, count - counted, f})
		from, counted = to, count
	}
	for _, x := range g.shown {
		add(r.CDF[g.bin(x)], atMost[g.bin(x)])
	}
	add(Point{proven.Upper, Feature{Interval: certain, Exact: certain}}, r.Episodes)
	return bins
}

func risk(g *grid, sampled, truth law, level float64, objective mdp.Objective) Risk {
	r, cvar, from, to := Risk{Level: level, P: level}, law.CVaR, 0.0, level
	if objective == mdp.Cost {
		r.P = decimal(math.Round(decimal(1-level, 15)), -15) // 0.05, not 0.05000000000000004
		cvar, from, to = law.UpperCVaR, 1-level, 1
	}
	r.Quantile = Feature{math.NaN(), span(sampled.Quantile(r.P)), span(truth.Quantile(r.P))}
	r.CVaR = Feature{math.NaN(), span(cvar(sampled, level)), span(cvar(truth, level))}
	if x, counts := g.sample(); len(x) > 0 {
		cdf := floats.CumSum(make([]float64, len(x)), counts) // of whole numbers, so exact
		for j, total := 0, cdf[len(cdf)-1]; j < len(cdf); j++ {
			cdf[j] /= total
		}
		r.Quantile.Estimate = stat.Quantile(r.P, stat.Empirical, x, counts)
		r.CVaR.Estimate = quantileMean(x, cdf, from, to)
	}
	return r
}
