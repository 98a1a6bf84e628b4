package exact

import (
	"context"
	"math"
	"math/bits"

	"github.com/rollout/rollout/policy"
)

// leap describes k steps of a small chain, with G their return. Two leaps make
// a longer one, so a horizon T takes about log T products instead of T sweeps.
// The last row and column stand for an episode that has ended.
type leap struct {
	discount Bounded     // γ^k
	moments  []Moments   // of G, by the first node
	reach    [][]Bounded // P(S_k = j | S_0 = i)
	cross    [][]Bounded // E[(G − E G)·1{S_k = j} | S_0 = i]
}

func newLeap(size int, discount Bounded) *leap {
	l := &leap{discount: discount, moments: make([]Moments, size)}
	for range size {
		l.reach = append(l.reach, make([]Bounded, size))
		l.cross = append(l.cross, make([]Bounded, size))
	}
	return l
}

// doublingCost returns the work of double, in the units of [linkRows.cost].
func (c *Chain) doublingCost(steps int) float64 {
	return 6 * float64(bits.Len(uint(steps))) * math.Pow(float64(c.table.Nodes()+1), 3)
}

// double returns each node's moments over at least one step, by repeated squaring.
func (c *Chain) double(ctx context.Context, steps int) ([]Moments, error) {
	one := c.oneStep()
	total := one
	for bit := bits.Len(uint(steps)) - 2; bit >= 0; bit-- {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		total = total.then(total)
		if steps>>bit&1 == 1 {
			total = total.then(one)
		}
	}
	return total.moments[:c.table.Nodes()], nil
}

func (c *Chain) oneStep() *leap {
	ended := c.table.Nodes()
	one := newLeap(ended+1, exactly(c.gamma))
	one.reach[ended][ended] = exactly(1)
	for n := range ended {
		links := c.appendLinks(nil, n)
		one.moments[n] = c.backup(links, c.slack, nothing, new([]branch))
		for _, l := range links {
			to, p := int(l.to), within(l.p, c.slack).widened(underflow)
			if to == policy.Ended {
				to = ended
			}
			one.reach[n][to] = one.reach[n][to].plus(p)
			one.cross[n][to] = one.cross[n][to].plus(p.times(exactly(l.reward).minus(one.moments[n].Mean)))
		}
	}
	return one
}

// then returns the leap that takes a's steps and then b's.
func (a *leap) then(b *leap) *leap {
	both := newLeap(len(a.moments), a.discount.times(b.discount))
	for i, reach := range a.reach {
		var later Bounded
		for j, p := range reach {
			later = later.plus(p.times(b.moments[j].Mean))
		}
		variance := a.moments[i].Variance
		for j, p := range reach {
			// Passing through j raises the expected return by d.
			d := a.discount.times(b.moments[j].Mean.minus(later))
			cross, weight := a.cross[i][j].plus(p.times(d)), p.times(a.discount)
			variance = variance.plus(cross.plus(a.cross[i][j]).times(d))
			variance = variance.plus(weight.times(a.discount).times(b.moments[j].Variance))
			for k, q := range b.reach[j] {
				both.reach[i][k] = both.reach[i][k].plus(p.times(q))
				both.cross[i][k] = both.cross[i][k].plus(cross.times(q)).plus(weight.times(b.cross[j][k]))
			}
		}
		both.moments[i] = Moments{a.moments[i].Mean.plus(a.discount.times(later)), nonNegative(variance)}
	}
	return both
}
