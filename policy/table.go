package policy

import (
	"errors"
	"fmt"

	"github.com/rollout/rollout/mdp"
)

// Ended is the node after an outcome that ends the episode.
const Ended = -1

// Table is a policy for one model, with finitely many nodes. A node is a state
// together with a memory; in a memoryless table, node n is state n. A table is
// immutable, and callers must not change the slices that its methods return.
//
// Actions are given by position: i stands for Model().Available(State(n))[i].
type Table struct {
	model *mdp.Model
	p     []float64 // by node and position

	// The rest is nil in a memoryless table.
	nodes     []node
	root      []int32 // by state; -1 if no episode was to begin there
	firstNext []int32 // by node and position; -1 if that action is never taken there
	next      []int32 // by node, position and outcome
}

type node struct {
	state, first int32 // first indexes p and firstNext
	memory       any
}

// Uniform returns the policy that takes each available action equally often.
func Uniform(m *mdp.Model) *Table {
	t := &Table{model: m, p: make([]float64, m.NumPairs())}
	for s := range m.NumStates() {
		p := t.Probabilities(s)
		for i := range p {
			p[i] = 1 / float64(len(p))
		}
	}
	return t
}

// NewTable returns the memoryless policy that acts as choose does. It asks once
// about each state that is not terminal.
func NewTable(m *mdp.Model, choose func(s int) (Distribution, error)) (*Table, error) {
	t := &Table{model: m, p: make([]float64, m.NumPairs())}
	for s := range m.NumStates() {
		if m.Terminal(s) {
			continue
		}
		d, err := choose(s)
		if err != nil {
			return nil, err
		}
		if _, err := d.Probabilities(m, s, t.Probabilities(s)); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// Deterministic returns the policy that takes actions[s] in state s. The entries
// of terminal states are ignored.
func Deterministic(m *mdp.Model, actions []int) (*Table, error) {
	if len(actions) != m.NumStates() {
		return nil, fmt.Errorf("the policy has %d actions, but the model has %d states", len(actions), m.NumStates())
	}
	return NewTable(m, func(s int) (Distribution, error) { return Take(actions[s]), nil })
}

// Model returns the model that the table was made for.
func (t *Table) Model() *mdp.Model { return t.model }

// Memoryless reports whether the nodes are just the states.
func (t *Table) Memoryless() bool { return t.root == nil }

// Nodes returns the number of nodes.
func (t *Table) Nodes() int {
	if t.Memoryless() {
		return t.model.NumStates()
	}
	return len(t.nodes)
}

// State returns the state of node n.
func (t *Table) State(n int) int {
	if t.Memoryless() {
		return n
	}
	return int(t.nodes[n].state)
}

// Memory returns the memory of node n, which is nil in a memoryless table.
func (t *Table) Memory(n int) any {
	if t.Memoryless() {
		return nil
	}
	return t.nodes[n].memory
}

// Root returns the node of an episode that begins in state s, which must belong
// to a start that the table covers.
func (t *Table) Root(s int) int {
	if t.Memoryless() {
		return s
	}
	return int(t.root[s])
}

// Covers returns an error if episodes from start could leave the table, which
// holds only what the starts given to [Tabulate] can reach.
func (t *Table) Covers(start mdp.Start) error {
	for _, o := range start {
		if o.State < 0 || o.State >= t.model.NumStates() {
			return fmt.Errorf("there is no state with index %d", o.State)
		}
		covered := t.Root(o.State) >= 0
		if o.Action != mdp.NoAction {
			i, ok := t.model.Position(o.State, o.Action)
			if !ok {
				return t.model.CheckAction(o.State, o.Action)
			}
			covered = covered && t.follows(t.Root(o.State), i)
		}
		if !covered {
			return fmt.Errorf("the policy was not tabulated for this start in state %q", t.model.States().Name(o.State))
		}
	}
	return nil
}

func (t *Table) follows(n, i int) bool {
	return t.Memoryless() || t.firstNext[int(t.nodes[n].first)+i] >= 0
}

// Probabilities returns π(·|n), one number for each available action.
func (t *Table) Probabilities(n int) []float64 {
	s := t.State(n)
	first := t.model.Pair(s, 0)
	if !t.Memoryless() {
		first = int(t.nodes[n].first)
	}
	end := first + len(t.model.Available(s))
	return t.p[first:end:end]
}

// Next returns the node that follows n when the action at position i has its
// j-th outcome, o; or Ended. The action must have positive probability at n, or
// be forced there by a start that the table covers.
func (t *Table) Next(n, i, j int, o mdp.Outcome) int {
	switch {
	case o.Ends():
		return Ended
	case t.root == nil:
		return int(o.Next)
	}
	return int(t.next[int(t.firstNext[int(t.nodes[n].first)+i])+j])
}

// Act follows the history through the nodes and returns the last one's choice.
func (t *Table) Act(h *mdp.History) (Distribution, error) {
	n := h.State()
	if !t.Memoryless() {
		n = t.Root(h.States[0])
		for k := 0; k < h.T() && n >= 0; k++ {
			n = t.Follow(n, h.Actions[k], h.Rewards[k], h.States[k+1])
		}
		if n < 0 {
			return nil, errors.New("the policy was not tabulated for this history")
		}
	}
	available := t.model.Available(h.State())
	d := make(Distribution, len(available))
	for i, p := range t.Probabilities(n) {
		d[i] = Choice{Action: available[i], P: p}
	}
	return d, nil
}

// Follow returns the node after n when action a paid r and led to state s, or
// Ended if the table has no such step after which the episode goes on.
func (t *Table) Follow(n, a int, r float64, s int) int {
	if i, ok := t.model.Position(t.State(n), a); ok && t.follows(n, i) {
		for j, o := range t.model.OutcomesAt(t.State(n), i) {
			if int(o.Next) == s && o.Reward == r && !o.Ends() {
				return t.Next(n, i, j, o)
			}
		}
	}
	return Ended
}
