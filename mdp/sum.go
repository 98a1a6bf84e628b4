package mdp

import "math"

// SumTolerance is how far from 1 the probabilities of a distribution may sum.
// Within it they are divided by their sum; beyond it they are refused.
const SumTolerance = 1e-4

// Divisor returns the number to divide n probabilities with the given total by,
// and whether the total is within [SumTolerance] of 1. A total that is 1 to
// within rounding gives 1, so normalising twice changes nothing.
func Divisor(total float64, n int) (divisor float64, ok bool) {
	off := math.Abs(total - 1)
	if off <= float64(min(n, 4))*0x1p-52 {
		return 1, true
	}
	return total, off <= SumTolerance*(1+1e-9) // 0.9999 is a little further off in binary
}

// sum adds with Kahan's compensation, so its error does not grow with the count.
type sum struct{ total, lost float64 }

func (s *sum) add(x float64) {
	y := x - s.lost
	t := s.total + y
	s.total, s.lost = t, (t-s.total)-y
}

func (s *sum) value() float64 { return s.total }

func (s *sum) divisor(n int) (float64, bool) { return Divisor(s.total, n) }
