package exact

import (
	"context"
	"math"
	"slices"
)

// gridRun carries forward, for each node, the law of the return so far. It only
// ever rounds a return down.
type gridRun struct {
	*gridPlan
	binner
	sign   float64 // rewards are multiplied by it
	lowest float64 // that a step can then pay

	t        int
	discount Bounded  // γ^t
	at, next [][]atom // by node
	running  float64  // the mass in at
	ended    []atom   // by ascending x
	pending  []parcel // ended too, but not yet merged
	waiting  int      // atoms in pending
	stray    valued   // all the negligible atoms, at the least they could come to

	lowestStray int64 // of this step
	parcels     []parcel
	shifts      []int64 // by reward: what it pays at this step
}

// below returns the law of a return that is never above sign·G.
func (g *gridPlan) below(ctx context.Context, sign float64) (staircase, error) {
	r := &gridRun{gridPlan: g, sign: sign, discount: exactly(1), stray: valued{x: math.Inf(1)}}
	r.lowest = min(sign*g.paid.lower, sign*g.paid.upper)
	r.at, r.next = make([][]atom, len(g.into)), make([][]atom, len(g.into))
	r.at[len(g.into)-1] = []atom{{0, 1}}
	if g.unplayed > 0 {
		r.ended = []atom{{0, g.unplayed}}
	}
	for {
		if err := ctx.Err(); err != nil {
			return staircase{}, err
		}
		r.step()
		// Stop once a step blurs the returns more than it tells them apart.
		gain := r.running * r.discount.Value * (g.paid.upper - g.paid.lower) / r.quantum
		if r.t == g.most || r.running == 0 || (g.chain.gamma < 1 && gain < r.blur) || r.work > 2*g.budget {
			return r.finish(), nil
		}
	}
}

// step moves every atom along every link.
func (r *gridRun) step() {
	r.shifts = r.shifts[:0]
	for _, reward := range r.rewards {
		paid := r.discount.times(exactly(r.sign * reward)).Lower()
		quanta := math.Floor(paid / r.quantum)
		if paid < 0 {
			quanta = min(quanta, -1) // even if the division underflowed
		}
		r.shifts = append(r.shifts, int64(quanta))
	}
	into, limit, outside := r.linksAt(r.t), r.binLimit(), len(r.into)-1
	r.t++
	r.discount = r.discount.times(exactly(r.chain.gamma))
	r.work += r.leastWork()
	r.running, r.blur, r.lowestStray = 0, 0, vacant
	for n := range outside {
		r.next[n] = r.next[n][:0]
		if r.gather(into[n]) {
			r.next[n] = r.sift(r.next[n], r.merge(r.parcels, limit))
		}
	}
	r.next[outside] = nil
	if r.gather(into[outside]) {
		blur := r.blur
		r.retire(slices.Clone(r.merge(r.parcels, min(gridBins, 8*limit))))
		r.blur = blur
	}
	r.at, r.next = r.next, r.at
	if r.lowestStray != vacant {
		r.stray.x = min(r.stray.x, r.valueOf(r.lowestStray, r.leastRest()))
	}
}

// binLimit returns how many atoms a node can have for the budget to last.
func (r *gridRun) binLimit() int {
	left := min(r.most-r.t, max(r.expected-r.t, r.expected/4+1))
	// Aligned bins fill about two thirds of their limit.
	affordable := 1.5 * ((r.budget-r.work)/float64(left) - r.leastWork()) / float64(r.links+3*len(r.into))
	return max(2, int(min(affordable, gridBins, gridAtoms/float64(len(r.into)))))
}

// gather sets parcels to what arrives by the links, and reports whether anything does.
func (r *gridRun) gather(links []inbound) bool {
	r.parcels = r.parcels[:0]
	for _, in := range links {
		if atoms := r.at[in.from]; len(atoms) > 0 {
			r.parcels = append(r.parcels, parcel{atoms, r.shifts[in.reward], in.p})
		}
	}
	return len(r.parcels) > 0
}

// sift appends the atoms that matter to kept. The others would only stretch the
// grid, so they join the stray atom.
func (r *gridRun) sift(kept, atoms []atom) []atom {
	for _, a := range atoms {
		if a.mass > negligible {
			kept, r.running = append(kept, a), r.running+a.mass
			continue
		}
		r.stray.mass += a.mass
		r.lowestStray = min(r.lowestStray, a.x)
	}
	return kept
}

// retire adds atoms to those whose episodes are over.
func (r *gridRun) retire(atoms []atom) {
	r.pending, r.waiting = append(r.pending, parcel{atoms, 0, 1}), r.waiting+len(atoms)+2
	if r.waiting > 4*gridBins {
		r.settle()
	}
}

func (r *gridRun) settle() {
	if len(r.ended) > 0 {
		r.pending = append(r.pending, parcel{r.ended, 0, 1})
	}
	if len(r.pending) > 0 {
		r.ended = slices.Clone(r.merge(r.pending, gridBins))
	}
	r.pending, r.waiting = nil, 0
}

// finish pays the episodes that are still running the least they could get, and
// returns the law of all episodes.
func (r *gridRun) finish() staircase {
	r.settle()
	ended, running := r.ended, r.running+r.stray.mass
	r.ended = nil
	for _, atoms := range r.at {
		if len(atoms) > 0 {
			r.retire(atoms)
		}
	}
	r.settle()

	var values []valued
	add := func(atoms []atom, rest Bounded) {
		for _, a := range atoms {
			values = append(values, valued{r.valueOf(a.x, rest), a.mass})
		}
	}
	add(ended, Bounded{})
	add(r.ended, r.leastRest())
	strayed := !math.IsInf(r.stray.x, 1)
	if strayed {
		values = append(values, r.stray)
	}
	law := newStaircase(values, math.Expm1(2*(float64(r.t)*r.slack+r.roundings*roundoff)))
	if r.horizon == 0 && r.chain.gamma == 1 && r.lowest < 0 && (r.running > 0 || strayed) {
		law.unbounded = padded(running*(1+law.slack)) + 0x1p-800
		law.shortfall = padded(law.unbounded * r.length * -r.lowest)
	}
	return law
}

// valueOf returns x quanta plus rest, rounded down.
func (r *gridRun) valueOf(x int64, rest Bounded) float64 {
	return exactly(float64(x) * r.quantum).plus(rest).Lower()
}

// leastRest returns the least that the remaining steps can pay. At γ = 1 with no
// horizon there may be no least, which finish allows for.
func (r *gridRun) leastRest() Bounded {
	return r.discountsFrom(r.t, r.discount).times(exactly(r.lowest))
}
