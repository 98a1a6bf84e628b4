package sim

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/rollout/rollout/mdp"
)

// Law is p(r,s'|H_t,a): dynamics that may depend on the whole history. It must
// be safe for concurrent use, and neither change nor keep h. An episode ends
// only on an outcome marked End.
type Law func(h *mdp.History, action int) []mdp.Outcome

// FromLaw returns the simulator that begins at start, which cannot force an
// action, and then follows law, whose rewards lie between lowest and highest.
// It uses one random number a step, so policies run on common random numbers.
func FromLaw(start mdp.Start, law Law, lowest, highest float64) (Simulator, error) {
	if _, err := totalOf(len(start), func(i int) float64 { return start[i].P }); err != nil {
		return nil, fmt.Errorf("in the start, %w", err)
	}
	if forces(start) {
		return nil, errors.New("a simulator's start cannot force an action; give each origin the action mdp.NoAction")
	}
	return &lawSimulator{newOrigins(slices.Clone(start)), law, lowest, highest}, nil
}

type lawSimulator struct {
	origins         origins
	law             Law
	lowest, highest float64
}

func (l *lawSimulator) Begin(r *rand.Rand) (int, error) {
	return l.origins.draw(r.Float64()).State, nil
}

func (l *lawSimulator) Step(h *mdp.History, action int, r *rand.Rand) (Step, error) {
	outcomes := l.law(h, action)
	total, err := totalOf(len(outcomes), func(j int) float64 { return outcomes[j].P })
	if err != nil {
		return Step{}, fmt.Errorf("among its outcomes, %w", err)
	}
	// A reward out of range spoils the intervals even if it is never drawn.
	for _, o := range outcomes {
		if o.P > 0 && !(l.lowest <= o.Reward && o.Reward <= l.highest) {
			return Step{}, fmt.Errorf("the reward %v is outside the declared range, [%v, %v]", o.Reward, l.lowest, l.highest)
		}
	}
	o := outcomes[drawOutcome(outcomes, float64(r.Float64()*total))]
	return Step{Reward: o.Reward, Next: int(o.Next), End: o.End}, nil
}

func (l *lawSimulator) RewardRange() (lowest, highest float64) { return l.lowest, l.highest }
