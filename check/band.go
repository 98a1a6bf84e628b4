package check

import (
	"math"
	"sort"

	"github.com/rollout/rollout/estimator"
	"github.com/rollout/rollout/estimator/bounds"
)

// law brackets the law of a return. [exact.Distribution] is one.
type law interface {
	CDF(x float64) (lower, upper float64)
	Quantile(p float64) (lower, upper float64)
	CVaR(p float64) (lower, upper float64)
	UpperCVaR(p float64) (lower, upper float64)
}

// remainder is what is known of G - X, where G is a return and X is the computed
// return of its first steps.
type remainder struct {
	rounding float64         // bounds it in an episode that has ended
	running  float64         // at least the probability of any other episode
	always   bounds.Interval // holds it, but for rounding; infinite at γ = 1
	mean     bounds.Interval // the ends bound the means of its negative and positive parts
	sign     int             // +1 if G cannot be negative, -1 if not positive, else 0
}

// remainderAfter describes what is left of the plan's return after so many steps,
// which episodes outlast with at most the given probability.
func (p *Plan) remainderAfter(steps int, running, rounding float64) remainder {
	rewards := p.bounds.Rewards().Union(bounds.Interval{})
	discount := math.Pow(p.gamma, float64(steps))
	r := remainder{
		rounding: rounding,
		running:  running,
		always:   bounds.Tail(p.bounds.Values(), discount, steps),
		sign:     rewards.Sign(),
	}
	if p.finite {
		r.always = rewards.Scale(float64(p.horizon - steps))
	}
	r.mean = r.always.Union(bounds.Interval{}).Scale(running)
	// At γ = 1 the values bound only the mean of what is left.
	if p.gamma == 1 && !p.finite && rewards.Lower < 0 {
		r.always.Lower = math.Inf(-1)
	}
	if p.gamma == 1 && !p.finite && rewards.Upper > 0 {
		r.always.Upper = math.Inf(1)
	}
	if running == 0 {
		r.always = bounds.Interval{}
	}
	r.always = span(r.signed(r.always))
	return r
}

// signed returns the ends of an interval for a return, without the part that has
// the wrong sign.
func (r remainder) signed(i bounds.Interval) (lower, upper float64) {
	switch r.sign {
	case +1:
		return max(i.Lower, 0), max(i.Upper, 0)
	case -1:
		return min(i.Lower, 0), min(i.Upper, 0)
	}
	return i.Lower, i.Upper
}

// carry brackets P(G ≤ x), given a bracket on the distribution function of X.
func (r remainder) carry(cdf func(x float64) (lower, upper float64), x float64) bounds.Interval {
	between := func(shift bounds.Interval) bounds.Interval {
		lower, _ := cdf(x - shift.Upper - r.rounding)
		_, upper := cdf(x - shift.Lower + r.rounding)
		return span(lower, upper)
	}
	return overlap(between(r.always), between(bounds.Interval{}).Widen(r.running))
}

// reversed returns the remainder that carries a bracket from G back to X.
func (r remainder) reversed() remainder {
	return remainder{rounding: r.rounding, running: r.running, always: bounds.Interval{}.Sub(r.always)}
}

// band is the law of G, from bounds on P(X ≤ edge) at ascending edges. X is above
// the first edge, and not above the last.
type band struct {
	edges, lower, upper []float64
	rest                remainder
}

// newBand bounds the distribution function at every edge at once, at level alpha,
// given how many of n returns are at most each. Half of alpha goes to the
// Dvoretzky-Kiefer-Wolfowitz inequality, which is the tighter in the middle, and
// half is shared by an interval for each edge, which is the tighter in the tails.
func newBand(edges []float64, atMost []int64, n int64, alpha float64, rest remainder) band {
	b := band{edges, make([]float64, len(edges)), make([]float64, len(edges)), rest}
	dkw := math.Sqrt(math.Log(4/alpha) / (2 * float64(n)))
	for j, k := range atMost {
		s := hits(k, n)
		i := overlap(indicator.Interval(s, estimator.Fixed, alpha/2/float64(len(edges))), span(s.Mean-dkw, s.Mean+dkw))
		b.lower[j], b.upper[j] = i.Lower, min(1, i.Upper)
	}
	last := len(edges) - 1
	b.lower[0], b.upper[0], b.lower[last], b.upper[last] = 0, 0, 1, 1
	return b
}

// cutCDF brackets P(X ≤ x).
func (b band) cutCDF(x float64) (lower, upper float64) {
	j := sort.SearchFloat64s(b.edges, x)
	switch {
	case j == len(b.edges):
		return 1, 1
	case j == 0 || b.edges[j] == x:
		return b.lower[j], b.upper[j]
	}
	return b.lower[j-1], b.upper[j]
}

// cutQuantiles returns bounds below X's quantile at p - slack and above that at p + slack.
func (b band) cutQuantiles(p, slack float64) bounds.Interval {
	i := span(math.Inf(-1), math.Inf(1))
	if p-slack > 0 {
		i.Lower = b.edges[sort.SearchFloat64s(b.upper, p-slack)-1]
	}
	if p+slack <= 1 {
		i.Upper = b.edges[sort.SearchFloat64s(b.lower, p+slack)]
	}
	return i.Widen(b.rest.rounding)
}

func (b band) CDF(x float64) (lower, upper float64) {
	i := b.rest.carry(b.cutCDF, x)
	return i.Lower, i.Upper
}

func (b band) Quantile(p float64) (lower, upper float64) {
	return b.rest.signed(overlap(b.cutQuantiles(p, 0).Add(b.rest.always), b.cutQuantiles(p, b.rest.running)))
}

func (b band) CVaR(p float64) (lower, upper float64) { return b.meanBetween(0, p) }

func (b band) UpperCVaR(p float64) (lower, upper float64) { return b.meanBetween(1-p, 1) }

// meanBetween brackets the mean of G's quantiles between two probabilities. Each
// bin's returns are put at its lower edge as early as the band allows, and then at
// its upper edge as late.
func (b band) meanBetween(from, to float64) (lower, upper float64) {
	last := len(b.edges) - 1
	i := span(quantileMean(b.edges[:last], b.upper[1:], from, to), quantileMean(b.edges[1:], b.lower[1:], from, to))
	i = i.Widen(b.rest.rounding + bounds.Rounding(len(b.edges), span(b.edges[0], b.edges[last]).Magnitude()))
	return b.rest.signed(i.Add(overlap(b.rest.always, b.rest.mean.Scale(1/(to-from)))))
}

// quantileMean averages, between two probabilities, the quantiles of the law that
// has P(X ≤ x[j]) = cdf[j].
func quantileMean(x, cdf []float64, from, to float64) (mean float64) {
	reached := from
	for j, p := range cdf {
		p = min(p, to)
		if p > reached {
			mean += float64((p - reached) / (to - from) * x[j])
			reached = p
		}
	}
	return mean
}
