package exact

import (
	"context"
	"fmt"
	"math"

	"github.com/rollout/rollout/mdp"
	"github.com/rollout/rollout/policy"
)

// Limits on each side of a [Distribution].
const (
	gridBudget = 1.5e8   // visits to an atom
	gridLinks  = 1 << 22 // of the chain and the start
	gridAtoms  = 1 << 22 // over all nodes
	gridBins   = 1 << 18 // of one node, and of the result
	linkWork   = 4       // what a link costs, beside its atoms

	// negligible is the mass of an atom that is no longer worth a place in the grid.
	negligible = 0x1p-75
)

// gridPlan is a chain laid out for carrying the return so far from step to step.
// It has one more node, the last, which stands for the start as a source of
// links and for the end of the episode as their target.
type gridPlan struct {
	chain             *Chain
	horizon           int         // 0 for none
	first, into       [][]inbound // by target: the links of the first step, and of the others
	firstLinks, links int
	paid              extent    // what a step can pay, with 0 if it may come after the end
	rewards           []float64 // the distinct ones
	unplayed          float64   // the probability of beginning in a terminal state
	slack             float64   // the relative error of a link's probability
	length            float64   // at γ = 1 with no horizon: bounds the expected steps left

	budget   float64
	expected int     // the steps to spread the budget over
	most     int     // the steps to take at most
	quantum  float64 // a power of two, in which every return is an exact float64
}

type inbound struct {
	p            float64
	from, reward int32 // reward indexes gridPlan.rewards
}

func (c *Chain) newGridPlan(ctx context.Context, start origins, horizon int, budget float64) (*gridPlan, error) {
	g := &gridPlan{chain: c, horizon: horizon, budget: budget, paid: emptyExtent(), most: c.feltSteps()}
	if err := g.layOut(start); err != nil {
		return nil, err
	}
	// Once the discount is 2^-13, what is left is below the blur of a fine grid.
	expected := 1 + math.Log(0x1p-13)/math.Log(c.gamma)
	if c.gamma == 1 {
		expected = float64(horizon)
	}
	if c.gamma == 1 && horizon == 0 {
		var err error
		if g.length, err = c.amplification(ctx, c.system); err != nil {
			return nil, err
		}
		expected = 30 * g.length
	}
	affordable := max(1, budget/g.leastWork())
	if horizon > 0 {
		g.most = min(g.most, horizon)
		if min(expected, float64(horizon)) > affordable {
			return nil, affordSteps(horizon, affordable)
		}
	}
	g.most = min(g.most, int(affordable))
	g.expected = int(min(expected, float64(g.most)))

	lowest, highest := c.model.RewardRange()
	discounts, _ := geometric(exactly(c.gamma), g.most)
	_, exponent := math.Frexp(max(-lowest, highest, 0x1p-600) * discounts.Upper())
	g.quantum = math.Ldexp(1, exponent-52)
	return g, nil
}

// leastWork is the cost of a step with one atom at each node.
func (g *gridPlan) leastWork() float64 {
	return float64((linkWork+1)*g.links + 10*len(g.into) + 10*len(g.rewards))
}

// linksAt returns the links of step t, by target.
func (g *gridPlan) linksAt(t int) [][]inbound {
	if t == 0 {
		return g.first
	}
	return g.into
}

// discountsFrom returns the sum of the discounts from step t on, given γ^t. At
// γ = 1 with no horizon there is none, and it returns 0.
func (g *gridPlan) discountsFrom(t int, discount Bounded) Bounded {
	var sum Bounded
	if gamma := g.chain.gamma; g.horizon > 0 {
		sum, _ = geometric(exactly(gamma), g.horizon-t)
	} else if gamma < 1 {
		sum = within(1/(1-gamma), 3*roundoff)
	}
	return sum.times(discount)
}

// layOut sorts the links of the chain, and of the start's first step, by target.
func (g *gridPlan) layOut(start origins) error {
	c, outside, rows := g.chain, g.chain.table.Nodes(), g.chain.newLinkRows()
	tooLarge := fmt.Errorf("%w: the distribution of the return needs a chain, and a start, of at most %d outcomes", ErrTooLarge, gridLinks)
	if rows.first == nil && c.outcomes > gridLinks {
		return tooLarge
	}
	g.first, g.into = make([][]inbound, outside+1), make([][]inbound, outside+1)
	index := map[float64]int32{}
	for n := range outside {
		g.links += g.file(g.into, index, n, 1, rows.of(n))
	}
	g.slack = c.slack
	for _, o := range start.Start {
		links := rows.of(c.table.Root(o.State))
		if o.Action != mdp.NoAction {
			var slack float64
			links, slack = c.firstStep(o, nil)
			g.slack = max(g.slack, slack)
		}
		g.firstLinks += g.file(g.first, index, outside, o.P, links)
		if g.firstLinks > gridLinks {
			return tooLarge
		}
		if len(links) == 0 {
			g.unplayed += o.P
		}
	}
	g.slack += start.slack + float64(len(start.Start)+2)*roundoff
	if len(g.into[outside])+len(g.first[outside]) > 0 || g.unplayed > 0 {
		g.paid.include(exactly(0))
	}
	return nil
}

// file adds links from a node, scaled by p, to the lists of their targets, and
// returns how many they are. It numbers new rewards in index.
func (g *gridPlan) file(into [][]inbound, index map[float64]int32, from int, p float64, links []link) int {
	for _, l := range links {
		to, reward := int(l.to), l.reward+g.chain.offset
		if to == policy.Ended || g.chain.fates.isIdle(to) {
			to = len(into) - 1
		}
		if _, ok := index[reward]; !ok {
			index[reward], g.rewards = int32(len(g.rewards)), append(g.rewards, reward)
			g.paid.include(exactly(reward))
		}
		into[to] = append(into[to], inbound{float64(p * l.p), int32(from), index[reward]})
	}
	return len(links)
}
