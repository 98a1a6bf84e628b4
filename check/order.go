package check

import (
	"context"
	"fmt"
	"math"

	"github.com/rollout/rollout/exact"
	"github.com/rollout/rollout/mdp"
)

// Relation says which of two policies, A and B, is at least as good in every state.
// Where returns are costs, lower is better.
type Relation string

// The relations.
const (
	ADominates Relation = "a"       // A is, and is better in some state
	BDominates Relation = "b"       // B is, and is better in some state
	Equivalent Relation = "both"    // they have the same values
	Crossing   Relation = "neither" // each is better in some state
	Undecided  Relation = "unknown" // the exact values are not known closely enough
)

// Order is what the exact values of two policies prove. A policy with memory is
// valued in each state as an episode that begins there.
type Order struct {
	Relation Relation
	// Tolerance is the most that the values can differ by in the states counted as
	// ties, because their error bounds overlap.
	Tolerance float64
	// ABetter and BBetter are the states where each is proven better by most, or nil.
	ABetter, BBetter *Witness
}

// Witness is a state, and its value under A minus that under B.
type Witness struct {
	State      string
	Difference exact.Bounded
}

// tieTolerance is the widest error bound, as a share of the largest value, within
// which two values count as the same.
const tieTolerance = 1e-7

// order fills in the order of each pair.
func (c *contest) order(ctx context.Context) error {
	values := make([][]exact.Bounded, len(c.plans))
	for k, p := range c.plans {
		var err error
		if values[k], err = p.stateValues(ctx); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil { // in a state that the start does not reach
			c.notes = append(c.notes, fmt.Sprintf("%s cannot be valued in every state: %v.", c.candidates[k].Name, err))
		}
	}
	for j, d := range c.pairs {
		c.pairs[j].Order.Relation = Undecided
		if values[d.A] != nil && values[d.B] != nil {
			c.pairs[j].Order = orderOf(c.plans[0].model, values[d.A], values[d.B])
		}
	}
	return nil
}

// stateValues returns v in every state, over the horizon if the plan's J is.
func (p *Plan) stateValues(ctx context.Context) ([]exact.Bounded, error) {
	o := p.options
	o.Of = []Quantity{V}
	if !p.finite {
		o.Horizon = 0
	}
	all, err := newPlan(p.model, p.policy, o)
	if err != nil {
		return nil, err
	}
	all.finite = p.finite
	if all.rows, err = all.allRows(); err != nil {
		return nil, err
	}
	if err := all.tabulate(ctx); err != nil {
		return nil, err
	}
	if err := all.Solve(ctx); err != nil {
		return nil, err
	}
	values := make([]exact.Bounded, len(all.truths))
	for s, t := range all.truths {
		values[s] = t.Bounded
	}
	return values, nil
}

func orderOf(m *mdp.Model, a, b []exact.Bounded) Order {
	var o Order
	var scale, highest, lowest float64
	for s := range a {
		d := subtract(a[s], b[s])
		scale = max(scale, math.Abs(a[s].Value), math.Abs(b[s].Value))
		switch {
		case d.Lower() > highest:
			highest, o.ABetter = d.Lower(), &Witness{m.States().Name(s), d}
		case d.Upper() < lowest:
			lowest, o.BBetter = d.Upper(), &Witness{m.States().Name(s), d}
		case d.Lower() <= 0 && d.Upper() >= 0:
			o.Tolerance = max(o.Tolerance, around(d).Magnitude())
		}
	}
	if m.Objective() == mdp.Cost {
		o.ABetter, o.BBetter = o.BBetter, o.ABetter
	}
	least, most := m.RewardRange()
	switch {
	case o.ABetter != nil && o.BBetter != nil:
		o.Relation = Crossing
	case o.Tolerance > tieTolerance*max(scale, -least, most, 0x1p-500):
		o.Relation = Undecided
	case o.ABetter != nil:
		o.Relation = ADominates
	case o.BBetter != nil:
		o.Relation = BDominates
	default:
		o.Relation = Equivalent
	}
	return o
}
