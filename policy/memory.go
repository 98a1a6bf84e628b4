package policy

import "github.com/rollout/rollout/mdp"

// Memory is a policy that sees the history through a summary of its own. The
// summary is any value that can be a map key, and a deterministic function of
// the history. The methods must be safe for concurrent use.
type Memory interface {
	// Start returns the memory of an episode that begins in state s.
	Start(s int) (memory any, err error)
	// Update returns the memory after action a, forced or chosen, paid reward r
	// and led to state s. It is not called for a step that ends the episode.
	Update(memory any, a int, r float64, s int) (any, error)
	// Choose returns the distribution of the next action in state s.
	Choose(memory any, s int) (Distribution, error)
}

// WithMemory makes a [Policy] of a [Memory]. Samplers recognise it, and carry
// the memory from step to step.
type WithMemory struct{ Memory }

// MemoryOf returns the memory of p, if p is a [WithMemory] or a pointer to one.
func MemoryOf(p Policy) (Memory, bool) {
	switch p := p.(type) {
	case WithMemory:
		return p.Memory, true
	case *WithMemory:
		return p.Memory, true
	}
	return nil, false
}

// Act replays the history into a memory and chooses by that.
func (p WithMemory) Act(h *mdp.History) (Distribution, error) {
	memory, err := p.Start(h.States[0])
	for t := 0; t < h.T() && err == nil; t++ {
		memory, err = p.Update(memory, h.Actions[t], h.Rewards[t], h.States[t+1])
	}
	if err != nil {
		return nil, err
	}
	return p.Choose(memory, h.State())
}
