package check

import (
	"cmp"
	"context"
	"errors"
	"math"

	"golang.org/x/sync/errgroup"

	"github.com/rollout/rollout/estimator"
	"github.com/rollout/rollout/estimator/bounds"
	"github.com/rollout/rollout/exact"
)

// treeBudget is the number of policy calls that the history trees of all the rows
// may make.
const treeBudget = 800_000

// solveTree brackets the values of a policy whose memory is not finite.
func (p *Plan) solveTree(ctx context.Context, truths []Truth) error {
	if err := p.Solvable(); err != nil {
		return err
	}
	if err := p.bracketOccupancy(ctx, truths); err != nil {
		return err
	}
	if err := p.unroll(ctx, truths); err != nil || p.finite || p.run != nil {
		return err
	}
	for _, t := range truths {
		if !math.IsInf(t.Error, 1) {
			continue
		}
		if p.horizon == 0 {
			return errors.New("at gamma 1 the value of a policy whose memory is not finite cannot be bracketed on this model\n" +
				"  use a gamma below 1, or give a horizon to get the value of that many steps")
		}
		p.finite = true // episodes end, but too late for the tree's own bounds to see
		return p.unroll(ctx, truths)
	}
	return nil
}

func (p *Plan) unroll(ctx context.Context, truths []Truth) error {
	steps := 0
	if p.finite {
		steps = p.horizon
	}
	tree, err := exact.NewTree(ctx, p.model, p.policy, p.gamma, steps)
	if err != nil {
		return err
	}
	// Allowing for rounding must not carry a bracket to the wrong side of 0.
	signs := span(math.Inf(-1), math.Inf(1))
	if lowest, highest := p.model.RewardRange(); lowest >= 0 {
		signs.Lower = 0
	} else if highest <= 0 {
		signs.Upper = 0
	}
	rows := p.returnRows()
	failures := make([]error, len(rows))
	var workers errgroup.Group
	workers.SetLimit(p.options.Workers)
	for i, r := range rows {
		workers.Go(func() error {
			b, err := tree.Unroll(ctx, p.startOf(r), p.deepest(), max(1, treeBudget/len(rows)))
			b.Lower, b.Upper = max(b.Lower, signs.Lower), min(b.Upper, signs.Upper)
			truths[i], failures[i] = Truth{Bounded: middle(b), Bracket: &b}, err
			return nil
		})
	}
	return cmp.Or(workers.Wait(), cmp.Or(failures...)) // the first row's error, whatever the workers
}

// deepest returns the depth past which no tree need go: the horizon, or without
// one, where the rest is lost in rounding.
func (p *Plan) deepest() int {
	if p.horizon > 0 || p.gamma == 1 {
		return cmp.Or(p.horizon, estimator.MaxHorizon)
	}
	return int(min(estimator.MaxHorizon, 1+math.Log(0x1p-53)/math.Log(p.gamma)))
}

// bracketOccupancy counts the visits of the first steps exactly. An episode that is
// still running may spend all its later steps in any one state, or none.
func (p *Plan) bracketOccupancy(ctx context.Context, truths []Truth) error {
	first := len(p.returnRows())
	if first == len(p.rows) {
		return nil
	}
	paths, depth, err := p.firstSteps(ctx)
	if err != nil {
		return err
	}
	visits, rest := make([]float64, p.model.NumStates()), 0.0
	slack := bounds.Rounding(len(paths)*(depth+1), 1)
	for _, path := range paths {
		weight := path.P.Value
		for _, s := range path.History.States[:path.History.T()] {
			visits[s], weight = visits[s]+weight, weight*p.gamma
		}
		slack += path.P.Error
		if !path.History.Ended {
			rest += weight / (1 - p.gamma)
		}
	}
	slack /= 1 - p.gamma
	for i, r := range p.rows[first:] {
		b := exact.Bracket{Depth: depth, Varied: true}
		if !p.model.Terminal(r.state) {
			b.Head.Mean = exact.Bounded{Value: visits[r.state], Error: slack}
			b.Lower, b.Upper = max(0, visits[r.state]-slack), visits[r.state]+rest+slack
		}
		truths[first+i] = Truth{Bounded: middle(b), Bracket: &b}
	}
	return nil
}

// informative reports whether a tree says anything that sampling could
// contradict: it met rewards that vary, or it followed to the end a return that is
// certain and is not 0.
func (p *Plan) informative(b *exact.Bracket) bool {
	head := math.Abs(b.Head.Mean.Value)
	return b.Varied || (head > 0 && (b.Depth >= p.horizon || b.Upper-b.Lower <= 1e-9*head))
}
