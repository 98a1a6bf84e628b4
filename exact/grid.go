package exact

import (
	"context"
	"fmt"
	"math"

	"github.com/rollout/rollout/policy"
)

// Limits on each side of a [Distribution].
const (
	gridBudget = 3e8     // visits to an atom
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
	chain    *Chain
	horizon  int         // 0 for none
	into     [][]inbound // by target
	links    int
	rewards  []float64 // the distinct ones
	unplayed float64   // the probability of beginning in a terminal state
	slack    float64   // the relative error of a link's probability
	length   float64   // at γ = 1 with no horizon: bounds the expected steps left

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
	g := &gridPlan{chain: c, horizon: horizon, budget: budget, most: c.feltSteps()}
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

// layOut sorts the links by target.
func (g *gridPlan) layOut(start origins) error {
	c, outside := g.chain, g.chain.table.Nodes()
	g.into = make([][]inbound, outside+1)
	index := map[float64]int32{}
	add := func(from int, p float64, links []link) {
		for _, l := range links {
			to, reward := int(l.to), l.reward+c.offset
			if to == policy.Ended || c.fates.isIdle(to) {
				to = outside
			}
			if _, ok := index[reward]; !ok {
				index[reward], g.rewards = int32(len(g.rewards)), append(g.rewards, reward)
			}
			g.into[to] = append(g.into[to], inbound{float64(p * l.p), int32(from), index[reward]})
		}
		g.links += len(links)
	}
	rows := c.newLinkRows()
	fits := rows.first != nil || c.outcomes <= gridLinks
	for n := 0; n < outside && fits; n++ {
		add(n, 1, rows.of(n))
	}
	g.slack = c.slack
	var links []link
	for _, o := range start.Start {
		var slack float64
		links, slack = c.firstStep(o, links)
		if fits = fits && g.links+len(links) <= gridLinks; !fits {
			return fmt.Errorf("%w: the distribution of the return needs a chain and start of at most %d outcomes", ErrTooLarge, gridLinks)
		}
		add(outside, o.P, links)
		if len(links) == 0 {
			g.unplayed += o.P
		}
		g.slack = max(g.slack, slack)
	}
	g.slack += start.slack + float64(len(start.Start)+2)*roundoff
	return nil
}
