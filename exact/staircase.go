package exact

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// staircase is the law of a return X with finitely many values.
type staircase struct {
	x, mass []float64 // by ascending x
	sum     []float64 // sum[k] is the mass of the first k values
	slack   float64   // the relative error of a mass

	// At γ = 1 and with no horizon, a few episodes were cut off with no limit to
	// what they might still be paid. X bounds G only in the others.
	unbounded float64 // at least their probability
	shortfall float64 // at least the mean of the amount by which X fails to bound G
}

// valued is a return and its probability.
type valued struct{ x, mass float64 }

func newStaircase(values []valued, slack float64) staircase {
	slices.SortStableFunc(values, func(a, b valued) int { return cmp.Compare(a.x, b.x) })
	s := staircase{slack: slack}
	for _, v := range values {
		s.x, s.mass = append(s.x, v.x), append(s.mass, v.mass)
	}
	return s.summed()
}

func (s staircase) summed() staircase {
	s.sum = make([]float64, len(s.mass)+1)
	for k, mass := range s.mass {
		s.sum[k+1] = s.sum[k] + mass
	}
	return s
}

func (s staircase) negated() staircase {
	s.x, s.mass = slices.Clone(s.x), slices.Clone(s.mass)
	slices.Reverse(s.x)
	slices.Reverse(s.mass)
	for k, x := range s.x {
		s.x[k] = 0 - x
	}
	return s.summed()
}

// upTo returns how many of the values are at most x.
func (s staircase) upTo(x float64) int {
	return sort.Search(len(s.x), func(k int) bool { return s.x[k] > x })
}

func (s staircase) first(k int) Bounded {
	switch k {
	case 0:
		return exactly(0)
	case len(s.x):
		return exactly(1)
	}
	return within(s.sum[k], s.slack+float64(2*len(s.x))*roundoff).widened(0x1p-800)
}

// lowest and highest bound the probability that X has one of its first k values.
func (s staircase) lowest(k int) float64  { return max(0, s.first(k).Lower()) }
func (s staircase) highest(k int) float64 { return min(1, s.first(k).Upper()) }

// least and most do so allowing for the episodes in which X does not bound G.
func (s staircase) least(k int) float64 {
	return max(0, exactly(s.lowest(k)).widened(s.unbounded).Lower())
}

func (s staircase) most(k int) float64 {
	return min(1, exactly(s.highest(k)).widened(s.unbounded).Upper())
}

// reaching returns the index of the first value at which cdf reaches p, or else the last.
func (s staircase) reaching(p float64, cdf func(k int) float64) int {
	return sort.Search(len(s.x)-1, func(k int) bool { return cdf(k+1) >= p })
}

// quantileFloor bounds G's p-quantile from below, if X is never above G.
func (s staircase) quantileFloor(p float64) float64 {
	if s.unbounded > 0 && p <= s.unbounded {
		return math.Inf(-1)
	}
	return s.x[s.reaching(p, s.most)]
}

// quantileCeiling bounds G's p-quantile from above, if X is never below G. At
// p = 0 it still needs a value that has some probability.
func (s staircase) quantileCeiling(p float64) float64 {
	p = max(p, math.SmallestNonzeroFloat64)
	if s.least(len(s.x)) < p {
		return math.Inf(1)
	}
	return s.x[s.reaching(p, s.least)]
}

// lowestMean returns the greatest z − (1/p)·∫^z cdf, which is the CVaR of that cdf
// (Rockafellar and Uryasev, 2000). It falls as the cdf rises.
func (s staircase) lowestMean(p float64, cdf func(k int) float64) Bounded {
	z := s.reaching(p, cdf)
	mean := exactly(s.x[z])
	for k := range z {
		mean = mean.minus(exactly(s.x[k+1]).minus(exactly(s.x[k])).times(within(cdf(k+1)/p, 2*roundoff)))
	}
	return mean
}
