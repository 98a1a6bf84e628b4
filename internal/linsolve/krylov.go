package linsolve

import (
	"context"
	"math"

	"github.com/rollout/rollout/internal/graph"
)

// krylov is BiCGSTAB (van der Vorst, 1992), preconditioned by incomplete LU.
type krylov struct {
	p        Matrix // renumbered
	gamma    float64
	place    []int32 // by state: its number in p
	factors  *factors
	patience int
}

// The factors first leave out probabilities below firstDrop, and dropRatio times
// less after each stall.
const (
	firstDrop = 0.03
	dropRatio = 10
	lastDrop  = 1e-14
)

// It is a stall if the residual does not fall tenfold in so many iterations.
// Each set of factors costs far more than the last, so patience grows with them.
const (
	firstPatience = 10
	patienceRatio = 4
	mostPatience  = 200
	lastPatience  = 500 // when there are no better factors to be had
)

func newKrylov(ctx context.Context, p Matrix, gamma float64) method {
	m := &krylov{gamma: gamma, patience: firstPatience}
	m.p, m.place = successorsFirst(p)
	for drop := firstDrop; m.factors == nil; drop *= dropRatio { // above 1, nothing is kept
		if ctx.Err() != nil {
			return nil
		}
		m.factors = factorise(ctx, m.p, gamma, drop)
	}
	return m
}

func (m *krylov) stronger(ctx context.Context) method {
	if m.factors.complete || m.patience == lastPatience {
		return nil
	}
	if drop := m.factors.drop / dropRatio; drop >= lastDrop {
		if f := factorise(ctx, m.p, m.gamma, drop); f != nil {
			m.factors, m.patience = f, min(m.patience*patienceRatio, mostPatience)
			return m
		}
	}
	m.patience = lastPatience
	return m
}

// successorsFirst renumbers the states by strongly connected component, so that
// only the cycles of the chain lie above the diagonal.
func successorsFirst(p Matrix) (_ Matrix, place []int32) {
	place, count := graph.Graph{First: p.First, To: p.To}.Components()
	next := make([]int32, count+1)
	for _, c := range place {
		next[c+1]++
	}
	for c := range count {
		next[c+1] += next[c]
	}
	state := make([]int32, len(place))
	for s, c := range place {
		place[s], state[next[c]] = next[c], int32(s)
		next[c]++
	}
	if count == 1 {
		return p, place
	}
	q := NewMatrix(len(place), len(p.P))
	for _, s := range state {
		for k := p.First[s]; k < p.First[s+1]; k++ {
			q.Add(place[p.To[k]], p.P[k])
		}
		q.EndRow()
	}
	return q, place
}

func (m *krylov) correct(ctx context.Context, b, d []float64, enough func([]float64) float64) {
	r := make([]float64, len(b))
	for s, i := range m.place {
		r[i] = b[s]
	}
	m.iterate(ctx, r, func(x []float64) float64 {
		for s, i := range m.place {
			d[s] = x[i]
		}
		return enough(d)
	})
}

// iterate starts from x = 0, whose residual is r. It hands publish each x that
// is much better than the last, and the final one, and learns its target.
func (m *krylov) iterate(ctx context.Context, r []float64, publish func(x []float64) (target float64)) {
	vector := func() []float64 { return make([]float64, len(r)) }
	x, shadow, p, v, y, t := vector(), vector(), vector(), vector(), vector(), vector()
	for i := range shadow {
		// Any vector without a pattern will do; r itself often breaks down.
		shadow[i] = float64(uint32(i+1)*2654435761)*0x1p-32 + r[i]
	}
	rho, alpha, omega := 1.0, 1.0, 1.0
	target, published, mark, markedAt := 0.0, math.Inf(1), math.Inf(1), 0
	for k := 0; k-markedAt <= m.patience && ctx.Err() == nil; k++ {
		previous := rho
		rho = dot(shadow, r)
		beta := rho / previous * alpha / omega
		for i := range p {
			p[i] = r[i] + float64(beta*(p[i]-float64(omega*v[i])))
		}
		m.apply(p, y, v)
		alpha = rho / dot(shadow, v)
		worst := advance(alpha, y, v, x, r)
		if worst > max(target, unit) {
			m.apply(r, y, t)
			omega = dot(t, r) / dot(t, t)
			worst = advance(omega, y, t, x, r)
		}
		if math.IsNaN(worst) {
			return
		}
		done := worst <= max(target, unit)
		if done || worst < published/4 {
			target, published = publish(x), worst
		}
		if done || worst <= target {
			return
		}
		if worst < mark/10 {
			mark, markedAt = worst, k
		}
	}
}

// apply sets y to the factors' solution for b, and product to (I − γP)y.
func (m *krylov) apply(b, y, product []float64) {
	m.factors.solve(b, y)
	to, p := m.p.To, m.p.P[:len(m.p.To)]
	k := int(m.p.First[0])
	for i, end := range m.p.First[1:] {
		var sum float64
		for ; k < int(end); k++ {
			sum += float64(p[k] * y[to[k]])
		}
		product[i] = y[i] - float64(m.gamma*sum)
	}
}

// advance moves x along y, and its residual r with it. It returns max|r|, or NaN
// after a breakdown.
func advance(step float64, y, product, x, r []float64) (worst float64) {
	if math.IsNaN(step) || math.IsInf(step, 0) {
		return math.NaN()
	}
	for i := range x {
		x[i] += float64(step * y[i])
		r[i] -= float64(step * product[i])
		if size := math.Abs(r[i]); size > worst {
			worst = size
		}
	}
	return worst
}

func dot(a, b []float64) (sum float64) {
	for i, x := range a {
		sum += float64(x * b[i])
	}
	return sum
}
