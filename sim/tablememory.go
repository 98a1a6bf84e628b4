package sim

import (
	"errors"
	"fmt"

	"github.com/rollout/rollout/mdp"
	"github.com/rollout/rollout/policy"
)

// tableMemory runs a table in a [Simulator], which may go where the table's
// own model does not. Its memory is the node.
type tableMemory struct{ table *policy.Table }

func (t tableMemory) Start(s int) (any, error) {
	if err := t.table.Covers(mdp.FromState(s)); err != nil {
		return nil, err
	}
	return t.table.Root(s), nil
}

func (t tableMemory) Update(memory any, a int, r float64, s int) (any, error) {
	if t.table.Memoryless() {
		return t.Start(s)
	}
	n := t.table.Follow(memory.(int), a, r, s)
	if n == policy.Ended {
		return nil, errors.New("the policy was not tabulated for this history")
	}
	return n, nil
}

func (t tableMemory) Choose(memory any, s int) (policy.Distribution, error) {
	available := t.table.Model().Available(s)
	if len(available) == 0 {
		return nil, fmt.Errorf("state %d is terminal in the policy's model, but the simulator did not end the episode", s)
	}
	d := make(policy.Distribution, len(available))
	for i, p := range t.table.Probabilities(memory.(int)) {
		d[i] = policy.Choice{Action: available[i], P: p}
	}
	return d, nil
}
