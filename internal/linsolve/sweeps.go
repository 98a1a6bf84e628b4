package linsolve

import (
	"context"
	"math"
)

// sweeps is the iteration d ← b + γPd with span extrapolation. When every row
// of P sums to 1, a constant residual c is removed by adding c/(1−γ) to d, so
// only the spread of the residual has to die out. On a chain that mixes quickly
// it does so in a few dozen sweeps, whatever γ is, and there is no set-up.
type sweeps struct {
	p     Matrix
	gamma float64
}

// Sweeps go on while each batch leaves at most batchGain of the residual.
const (
	batch     = 4
	batchGain = 0.7
)

func (m sweeps) correct(ctx context.Context, b, d []float64, enough func([]float64) float64) {
	// What a row loses in a step is what adding 1 to d takes off its residual.
	loss, totalLoss := make([]float64, len(b)), 0.0
	for i := range loss {
		loss[i] = 1 - float64(m.gamma*halvedTotal(m.p.P[m.p.First[i]:m.p.First[i+1]]))
		totalLoss += loss[i]
	}
	next := make([]float64, len(b))
	copy(d, b)
	target, previous := 0.0, math.Inf(1)
	for k := 0; ctx.Err() == nil; k++ {
		// The shift makes the residual's mean zero; the step then follows it.
		shift := m.step(b, d, next) / totalLoss
		var worst float64
		for i, x := range next {
			residual := x - d[i] - float64(shift*loss[i])
			d[i] += shift + residual
			if residual = math.Abs(residual); residual > worst {
				worst = residual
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

// step sets next to b + γPd, and returns the sum of next − d.
func (m sweeps) step(b, d, next []float64) (change float64) {
	to, p := m.p.To, m.p.P[:len(m.p.To)]
	k := int(m.p.First[0])
	for i, end := range m.p.First[1:] {
		var sum float64
		for ; k < int(end); k++ {
			sum += float64(p[k] * d[to[k]])
		}
		next[i] = b[i] + float64(m.gamma*sum)
		change += next[i] - d[i]
	}
	return change
}

func (m sweeps) stronger(ctx context.Context) method { return newKrylov(ctx, m.p, m.gamma) }
