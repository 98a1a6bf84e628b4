// Package linsolve solves x = r + γPx for a substochastic matrix P, and proves
// how far its answer can be from the true one.
package linsolve

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Matrix is a square substochastic matrix in compressed rows: row i has the
// entries P[First[i]:First[i+1]], in the columns To[First[i]:First[i+1]]. A row's
// columns may repeat and be unsorted.
type Matrix struct {
	First, To []int32
	P         []float64
}

// EntryError is how far each entry of P and r may be from the true one, as a
// fraction of itself: eight roundings. Bounds hold for every such system.
const EntryError = 8 * unit

const unit = 0x1p-53

// ErrNoBound means that no finite error bound could be proven.
var ErrNoBound = errors.New("no error bound can be proven, as episodes last too long for 64-bit arithmetic; use a lower gamma")

// System is x = r + γPx for one P and γ. It is not safe for concurrent use.
type System struct {
	p             Matrix
	gamma         float64
	lu            *mat.LU
	amplification float64
}

// New returns the system of p, which it keeps and does not change. At γ = 1 the
// caller guarantees that P^k → 0.
func New(p Matrix, gamma float64) *System { return &System{p: p, gamma: gamma} }

// Solve returns x with max|x − true| ≤ bound.
func (s *System) Solve(ctx context.Context, r []float64) (x []float64, bound float64, err error) {
	h, err := s.Amplification(ctx)
	if err != nil {
		return nil, 0, err
	}
	if x, err = s.approximate(ctx, r); err != nil {
		return nil, 0, err
	}
	if bound = h * s.residual(r, x) * (1 + 4*unit); !(bound <= math.MaxFloat64) {
		return nil, 0, ErrNoBound
	}
	return x, bound, nil
}

// Amplification returns a proven bound on the max-norm of (I − γP)^-1.
func (s *System) Amplification(ctx context.Context) (float64, error) {
	if s.amplification > 0 {
		return s.amplification, nil
	}
	ones := slices.Repeat([]float64{1}, max(len(s.p.First)-1, 0))
	h, err := s.approximate(ctx, ones)
	if err != nil || len(h) == 0 {
		return 1, err
	}
	miss := s.residual(ones, h)
	if !(miss < 1 && slices.Min(h) > 0) {
		return 0, ErrNoBound
	}
	s.amplification = slices.Max(h) / (1 - miss) * (1 + 4*unit)
	return s.amplification, nil
}

func (s *System) residual(r, x []float64) (worst float64) {
	for i := range x {
		var sum, size float64
		for k := s.p.First[i]; k < s.p.First[i+1]; k++ {
			t := float64(s.p.P[k] * x[s.p.To[k]])
			sum, size = sum+t, size+math.Abs(t)
		}
		n := float64(s.p.First[i+1] - s.p.First[i])
		worst = max(worst, math.Abs(r[i]+float64(s.gamma*sum)-x[i])+float64((n+16)*unit*(size+math.Abs(r[i])+math.Abs(x[i]))))
	}
	return worst
}

func (s *System) approximate(ctx context.Context, r []float64) ([]float64, error) {
	n := len(r)
	x := make([]float64, n)
	if n > 0 && n <= 1000 {
		if s.lu == nil {
			a := mat.NewDense(n, n, nil)
			for i := range n {
				a.Set(i, i, 1)
				for k := s.p.First[i]; k < s.p.First[i+1]; k++ {
					a.RawRowView(i)[s.p.To[k]] -= float64(s.gamma * s.p.P[k])
				}
			}
			s.lu = new(mat.LU)
			s.lu.Factorize(a)
		}
		_ = s.lu.SolveVecTo(mat.NewVecDense(n, x), false, mat.NewVecDense(n, slices.Clone(r)))
		return x, ctx.Err()
	}
	for range 100_000 {
		var change, largest float64
		for i := range x {
			sum := 0.0
			for k := s.p.First[i]; k < s.p.First[i+1]; k++ {
				sum += float64(s.p.P[k] * x[s.p.To[k]])
			}
			next := r[i] + float64(s.gamma*sum)
			change, largest, x[i] = max(change, math.Abs(next-x[i])), max(largest, math.Abs(next)), next
		}
		if change <= 1e-15*largest || ctx.Err() != nil {
			break
		}
	}
	return x, ctx.Err()
}
