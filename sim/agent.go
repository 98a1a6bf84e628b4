package sim

import (
	"github.com/rollout/rollout/mdp"
	"github.com/rollout/rollout/policy"
)

// agent follows a policy through one episode at a time. It carries a table's
// node or a policy's memory along, so a step's cost does not grow with t.
type agent struct {
	policy policy.Policy
	table  *policy.Table // the policy, if it is one
	keeper policy.Memory // the policy, if it has a memory

	node   int // the table's node; for any other policy, the state
	memory any
	buffer []float64
}

func newAgent(p policy.Policy) agent {
	a := agent{policy: p}
	a.table, _ = p.(*policy.Table)
	a.keeper, _ = policy.MemoryOf(p)
	return a
}

func (a *agent) readsHistory() bool { return a.table == nil && a.keeper == nil }

// root returns the node of an episode that begins in state s.
func (a *agent) root(s int) int {
	if a.table != nil {
		return a.table.Root(s)
	}
	return s
}

// next returns the node after outcome j, which is o, of the action at position i.
func (a *agent) next(i, j int, o mdp.Outcome) int {
	if a.table != nil {
		return a.table.Next(a.node, i, j, o)
	}
	return int(o.Next)
}

// begin starts the memory, if there is one, in state s.
func (a *agent) begin(s int) (err error) {
	if a.keeper != nil {
		a.memory, err = a.keeper.Start(s)
	}
	return err
}

// remember updates the memory, if there is one, after a step that the episode
// outlives.
func (a *agent) remember(action int, r float64, s int) (err error) {
	if a.keeper != nil {
		a.memory, err = a.keeper.Update(a.memory, action, r, s)
	}
	return err
}

// choose returns π(·|h), unchecked. The history ends in state s.
func (a *agent) choose(h *mdp.History, s int) (policy.Distribution, error) {
	if a.keeper != nil {
		return a.keeper.Choose(a.memory, s)
	}
	return a.policy.Act(h)
}

// probabilities returns π(·|h) as one number for each of m.Available(s).
func (a *agent) probabilities(m *mdp.Model, h *mdp.History, s int) ([]float64, error) {
	if a.table != nil {
		return a.table.Probabilities(a.node), nil
	}
	d, err := a.choose(h, s)
	if err == nil {
		a.buffer, err = d.Probabilities(m, s, a.buffer)
	}
	return a.buffer, err
}
