package linsolve

import (
	"context"
	"math"
	"slices"
)

// sweeps is Gauss-Seidel iteration with extrapolation. On a chain that mixes
// quickly, the only error that is slow to die out is nearly the same in every
// state, and one shift of the whole vector removes it. The rest takes a few dozen
// sweeps at most, whatever γ is, and there is hardly any set-up.
type sweeps struct {
	p     Matrix
	gamma float64
}

// Sweeps go on while each batch of shifts leaves at most batchGain of the residual.
const (
	batch     = 3
	batchGain = 0.5
)

func (m sweeps) correct(ctx context.Context, b, d []float64, enough func([]float64) float64) {
	// Adding 1 to d before a sweep adds carried to it afterwards.
	carried, change := slices.Repeat([]float64{1}, len(b)), make([]float64, len(b))
	lost := -m.sweep(d, carried, change) // d is still 0
	target, previous := 0.0, math.Inf(1)
	for k := 0; ctx.Err() == nil; k++ {
		m.sweep(b, d, change)
		// Had d been higher by shift, this sweep's mean change would have been 0.
		shift := m.sweep(b, d, change) / lost
		var worst float64 // the largest change then, which bounds the residual
		for i, c := range carried {
			added := float64(shift * c)
			d[i] += added
			if size := math.Abs(change[i] + added - shift); size > worst {
				worst = size
			}
		}
		if k%batch == 0 {
			if !(worst < batchGain*previous) {
				return
			}
			target, previous = enough(d), worst
		}
		if worst <= target {
			return
		}
	}
}

// sweep sets x to b + γPx, state by state. It records each change and returns their sum.
func (m sweeps) sweep(b, x, change []float64) (total float64) {
	// The slicing and the min spare the loops most of their bounds checks.
	to, p := m.p.To, m.p.P[:len(m.p.To)]
	ends, b, change := m.p.First[1:len(x)+1], b[:len(x)], change[:len(x)]
	k := uint(0)
	for i := range x {
		var sum float64
		for end := min(uint(ends[i]), uint(len(to))); k < end; k++ {
			sum += float64(p[k] * x[to[k]])
		}
		next := b[i] + float64(m.gamma*sum)
		total += next - x[i]
		x[i], change[i] = next, next-x[i]
	}
	return total
}

func (m sweeps) stronger(ctx context.Context) method { return newKrylov(ctx, m.p, m.gamma) }
