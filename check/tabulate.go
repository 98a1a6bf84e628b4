package check

import (
	"context"
	"errors"

	"github.com/rollout/rollout/mdp"
	"github.com/rollout/rollout/policy"
)

// tabulate makes the policy a table, if its memory is finite from the rows' starts.
func (p *Plan) tabulate(ctx context.Context) (err error) {
	p.table, err = p.findTable(ctx)
	if errors.Is(err, policy.ErrNotFinite) {
		if _, hasMemory := policy.MemoryOf(p.policy); hasMemory {
			p.note("The policy is run step by step, because %v.", err)
		}
		err = nil
	}
	if err == nil && p.options.Wants(Gradient) && (p.table == nil || !p.table.Memoryless()) {
		return errors.New("the gradient is defined for memoryless policies only; give a table of action probabilities")
	}
	return err
}

// findTable tabulates a small policy from every start, if it can be. The tuned sampler's
// episodes depend on the table's size, and should not on the rows that were asked for.
func (p *Plan) findTable(ctx context.Context) (*policy.Table, error) {
	m := p.model
	if t, ok := p.policy.(*policy.Table); ok && t.Memoryless() {
		return policy.Tabulate(ctx, m, t)
	}
	small := m.NumOutcomes() <= smallTable
	if small && p.hasEveryStart() {
		return policy.Tabulate(ctx, m, p.policy, everyStart(m)...)
	}
	table, err := policy.Tabulate(ctx, m, p.policy, p.starts()...)
	if err != nil || !small || table.Nodes() > smallTable {
		return table, err
	}
	// A script need not make sense from starts that nobody asked about.
	if wide, err := policy.Tabulate(ctx, m, p.policy, everyStart(m)...); err == nil {
		return wide, nil
	}
	return table, nil
}

// hasEveryStart reports whether the rows include all those of v and q.
func (p *Plan) hasEveryStart() bool {
	count := 0
	for _, r := range p.returnRows() {
		if r.quantity != J && r.estimator == p.options.Estimators[0] {
			count++
		}
	}
	return count == p.model.NumStates()+p.model.NumPairs()
}

func everyStart(m *mdp.Model) (starts []mdp.Start) {
	for s := range m.NumStates() {
		starts = append(starts, mdp.FromState(s))
		for _, a := range m.Available(s) {
			starts = append(starts, mdp.FromAction(s, a))
		}
	}
	return starts
}
