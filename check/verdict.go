package check

import (
	"fmt"
	"math"
	"slices"

	"github.com/rollout/rollout/estimator"
	"github.com/rollout/rollout/estimator/bounds"
	"github.com/rollout/rollout/exact"
)

// Outcome is what a comparison of sampled and exact values came to.
type Outcome string

// The outcomes.
const (
	Agree        Outcome = "agree"
	Disagree     Outcome = "disagree"
	Inconclusive Outcome = "inconclusive" // the comparison could not have failed
)

// Verdict is the judgement on all the rows of a result together.
type Verdict struct {
	Outcome Outcome
	// FalseAlarm bounds the probability of Disagree when nothing is wrong.
	FalseAlarm float64
	// Smallest and Largest are the gaps between a sampled and an exact value that
	// would have meant Disagree: in the row that is sharpest, and in the least
	// sharp of those that could have failed. Rows without randomness count only if
	// there are no others.
	Smallest, Largest float64
	// Reasons explains Disagree or Inconclusive.
	Reasons []string
}

// cell is one sample to be tested. With the exact moments of the very statistic
// that was sampled, it gets Hoeffding's known-variance test; such cells must be
// independent, or be marked shared. Without, its sound interval must meet truth.
type cell struct {
	label       string
	row         int // of the result, or none
	sample      *estimator.Estimate
	size        estimator.Size
	moments     *exact.Moments
	truth       bounds.Interval
	truncated   bool // truth holds the statistic's own mean, without the tail
	informative bool
	shared      bool // other cells have the same episodes, so the joint tests leave it out
}

// judge spends half of the false-alarm rate beta on the cells one by one, and a
// quarter each on scatter and on common bias. It also returns, for each cell, the
// gap at which it would have failed, which is +Inf if there is none.
func judge(cells []cell, beta float64) (Verdict, []float64) {
	v := Verdict{Outcome: Agree, FalseAlarm: beta}
	gaps, failures := make([]float64, len(cells)), 0
	for i, c := range cells {
		var failure string
		failure, gaps[i] = c.test(beta / 2 / float64(len(cells)))
		if failure != "" {
			failures++
			if failures <= 3 {
				v.Reasons = append(v.Reasons, c.label+" "+failure+".")
			}
		}
	}
	if failures > 3 {
		v.Reasons = append(v.Reasons, fmt.Sprintf("%d more rows fail too.", failures-3))
	}
	v.Reasons = append(v.Reasons, jointTests(cells, beta/4)...)
	v.Smallest, v.Largest = sharpness(cells, gaps)
	if len(v.Reasons) > 0 {
		v.Outcome = Disagree
	} else if math.IsInf(v.Smallest, 1) {
		v.Outcome = Inconclusive
	}
	return v, gaps
}

// sharpness returns the extremes of the gaps that count, or +Inf if none does.
func sharpness(cells []cell, gaps []float64) (smallest, largest float64) {
	random := slices.ContainsFunc(cells, func(c cell) bool { return c.informative && c.random() })
	smallest = math.Inf(1)
	for i, c := range cells {
		if c.informative && !math.IsInf(gaps[i], 1) && c.random() == random {
			smallest, largest = min(smallest, gaps[i]), max(largest, gaps[i])
		}
	}
	return smallest, max(smallest, largest)
}

func (c cell) random() bool {
	st := c.sample.Statistic
	if c.moments != nil {
		return c.moments.Variance.Lower() > 0
	}
	return st.Range.Width() > st.Allowance()
}

// planned reports whether the cell has a number of episodes chosen in advance.
func (c cell) planned() bool { return c.size.Precision == 0 && c.sample.Episodes == c.size.Episodes }

// test says how the cell fails at level alpha, if it does, and gives its gap.
func (c cell) test(alpha float64) (failure string, gap float64) {
	s, st := c.sample.Summary, c.sample.Statistic
	if s.N == 0 {
		return "", math.Inf(1)
	}
	if tau := st.Allowance(); s.Min < -tau || s.Max > st.Range.Width()+tau {
		return fmt.Sprintf("has episodes worth %.6g to %.6g, but only %.6g to %.6g is possible",
			st.Range.Lower+s.Min, st.Range.Lower+s.Max, st.Range.Lower, st.Range.Upper), 0
	}
	if c.moments != nil {
		return c.testMoments(alpha)
	}
	return c.testInterval(alpha)
}

func (c cell) testInterval(alpha float64) (failure string, gap float64) {
	st, method := c.sample.Statistic, estimator.Anytime
	if c.planned() {
		method = estimator.Fixed
	}
	if c.truncated {
		st.Tail = bounds.Interval{}
	}
	i := st.Interval(c.sample.Summary, method, alpha)
	if !i.Meets(c.truth) {
		failure = fmt.Sprintf("is sampled within [%.6g, %.6g], but is exactly %s", i.Lower, i.Upper, describe(c.truth))
	}
	// It could have failed if a sample at one end of the range would have.
	for _, end := range []float64{0, st.Range.Width()} {
		if st.Range.Width() <= st.Allowance() || !st.Interval(estimator.Repeat(end, c.sample.Episodes), method, alpha).Meets(c.truth) {
			return failure, max(c.sample.Mean-i.Lower, i.Upper-c.sample.Mean) + c.truth.Width()/2
		}
	}
	return failure, math.Inf(1)
}

func describe(i bounds.Interval) string {
	if lower, upper := fmt.Sprintf("%.6g", i.Lower), fmt.Sprintf("%.6g", i.Upper); lower != upper {
		return "within [" + lower + ", " + upper + "]"
	}
	return fmt.Sprintf("%.6g", i.Lower)
}

// conclude is judge, with a reason for a verdict that is inconclusive.
func conclude(cells []cell, beta float64) Verdict {
	v, _ := judge(cells, beta)
	switch {
	case v.Outcome != Inconclusive:
	case unpaid(cells):
		v.Reasons = []string{nothingPaid}
	default:
		v.Reasons = []string{"No error could have shown: there are too few episodes, or the exact side says too little."}
	}
	return v
}

const nothingPaid = "No episode can be paid anything up to the horizon, so more episodes would show no more."

// unpaid reports whether every cell samples a number that can only be 0.
func unpaid(cells []cell) bool {
	return !slices.ContainsFunc(cells, func(c cell) bool { return c.sample.Statistic.Range != bounds.Interval{} })
}

// overrule makes the verdict Disagree if there is any reason to.
func (v *Verdict) overrule(reasons ...string) {
	if len(reasons) == 0 {
		return
	}
	if v.Outcome != Disagree {
		v.Outcome, v.Reasons = Disagree, nil
	}
	v.Reasons = append(v.Reasons, reasons...)
}
