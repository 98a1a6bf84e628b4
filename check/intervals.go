package check

import (
	"math"

	"github.com/rollout/rollout/estimator/bounds"
	"github.com/rollout/rollout/exact"
)

// span returns the interval from lower to upper.
func span(lower, upper float64) bounds.Interval { return bounds.Interval{Lower: lower, Upper: upper} }

// around returns the interval that x is proven to lie in.
func around(x exact.Bounded) bounds.Interval {
	return bounds.Interval{Lower: x.Lower(), Upper: x.Upper()}
}

// overlap returns the common part of two intervals that hold the same thing. If
// rounding has kept them apart, it returns the gap.
func overlap(i, j bounds.Interval) bounds.Interval {
	lower, upper := max(i.Lower, j.Lower), min(i.Upper, j.Upper)
	return bounds.Interval{Lower: min(lower, upper), Upper: max(lower, upper)}
}

// middle returns the middle of a bracket, with an error that reaches to both ends.
func middle(b exact.Bracket) exact.Bounded {
	if math.IsInf(b.Upper-b.Lower, 0) {
		return exact.Bounded{Error: math.Inf(1)}
	}
	mid := (b.Lower + b.Upper) / 2
	return exact.Bounded{Value: mid, Error: max(mid-b.Lower, b.Upper-mid) * (1 + 0x1p-51)}
}

// subtract returns a - b.
func subtract(a, b exact.Bounded) exact.Bounded {
	d := a.Value - b.Value
	return exact.Bounded{Value: d, Error: (a.Error + b.Error + math.Abs(d)*0x1p-53) * (1 + 0x1p-50)}
}

// squareRoot returns √x, for an x whose true value is not negative.
func squareRoot(x exact.Bounded) exact.Bounded {
	root := math.Sqrt(max(x.Value, 0))
	if x.Error == 0 {
		return exact.Bounded{Value: root, Error: root * 0x1p-52}
	}
	// |√a - √b| is at most both √|a-b| and |a-b|/√a.
	return exact.Bounded{Value: root, Error: min(math.Sqrt(x.Error), x.Error/root)*(1+0x1p-50) + root*0x1p-52}
}
