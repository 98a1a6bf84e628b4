package check

import (
	"context"

	"github.com/rollout/rollout/mdp"
	"github.com/rollout/rollout/policy"
	"github.com/rollout/rollout/sim"
)

// pilot measures how long the episodes of a policy without a table are, and how
// much work its steps take. The bounds know only the longest-lived policy, and a
// script that scans its history can be a thousand times slower than one that does
// not. The pilot's episodes are no part of the result, and the same for every seed.
func (p *Plan) pilot(ctx context.Context) error {
	const episodes = 64
	plain := sim.NewPlain(p.model, p.policy, p.rules(p.horizon, sim.Realised))
	groups := p.groups()
	var h mdp.History
	var steps, allowed, work float64
	for k := 0; k < episodes && work < policyCallBudget/50; k++ {
		g := k * 37 % episodes * len(groups) / episodes // spread out, even if the budget stops it early
		r := p.rows[groups[g].from]
		if err := plain.From(p.startOf(r), r.stream(0, forPilot)).Record(ctx, int64(k), &h); err != nil {
			return err
		}
		steps += float64(h.T())
		allowed += p.cuts[g].Steps
		work += float64(h.T()) * effortOf(p.policy, &h)
	}
	for g := range p.cuts {
		p.cuts[g].Steps *= (steps + 1) / (allowed + 1)
	}
	p.effort = max(1, work/max(steps, 1))
	return nil
}

// effortOf averages a policy's effort over a few steps of an episode.
func effortOf(p policy.Policy, h *mdp.History) (mean float64) {
	if h.T() == 0 {
		return 1
	}
	const looks = 4
	for k := range looks {
		t := (2*k + 1) * h.T() / (2 * looks)
		mean += policy.Effort(p, &mdp.History{States: h.States[:t+1], Actions: h.Actions[:t], Rewards: h.Rewards[:t]}) / looks
	}
	return mean
}
