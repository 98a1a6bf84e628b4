package check

import (
	"context"
	"errors"
	"slices"

	"github.com/rollout/rollout/estimator"
	"github.com/rollout/rollout/exact"
	"github.com/rollout/rollout/mdp"
	"github.com/rollout/rollout/policy"
	"github.com/rollout/rollout/sim"
)

// Study is what the results of [Histories], [Rewards], [Distribution] and
// [Compare] have in common. Each looks at the episodes from the start, so the
// options Of, States and Estimators play no part. If its context is cancelled
// during the sampling, each returns the context's error together with a result
// that is valid for the work done.
type Study struct {
	Model   *mdp.Model
	Options Options // with the defaults filled in
	Horizon int     // the steps before an episode was cut
	// Finite says that a return is that of the first Horizon steps, because the
	// whole return cannot be bounded at γ = 1.
	Finite   bool
	Episodes int64
	Steps    int64 // the transitions of those episodes
	Partial  bool  // sampling was interrupted; the intervals allow for that
	Verdict  Verdict
	Notes    []string // what a reader should know
}

// ofStart returns the options for the one row J.
func (o Options) ofStart() Options {
	o.Of, o.States, o.Estimators = []Quantity{J}, nil, nil
	return o
}

// planStart settles the table, the bounds and the horizon of the row J.
func planStart(ctx context.Context, m *mdp.Model, p policy.Policy, o Options) (*Plan, error) {
	plan, err := newPlan(m, p, o.ofStart())
	if err != nil {
		return nil, err
	}
	return plan, plan.settleRows(ctx)
}

// fromStart returns the episodes from the start that serve one purpose.
func (p *Plan) fromStart(sampler sim.Sampler, use purpose) sim.Source {
	return sampler.From(p.options.Start, p.rows[0].stream(p.options.Seed, use))
}

// take makes job the plan's only one.
func (p *Plan) take(job estimator.Job) {
	p.jobs = []estimator.Job{job}
	p.run = estimator.NewRun(p.jobs, p.options.Settings)
}

// study describes a run, of which e is any one estimate.
func (p *Plan) study(e estimator.Estimate, interrupted bool) Study {
	return Study{
		Model: p.model, Options: p.options, Horizon: p.horizon, Finite: p.finite, Notes: slices.Clone(p.notes),
		Episodes: e.Episodes, Steps: e.Steps, Partial: interrupted,
	}
}

// firstSteps returns the law of the histories of as many steps as are quickly
// listed, up to the horizon, and that number.
func (p *Plan) firstSteps(ctx context.Context) ([]exact.Path, int, error) {
	tree, err := exact.NewTree(ctx, p.model, p.policy, p.gamma, p.horizon)
	if err != nil {
		return nil, 0, err
	}
	reach, err := tree.Unroll(ctx, p.options.Start, p.deepest(), exact.MaxHistories/4)
	if err != nil {
		return nil, 0, err
	}
	for depth := reach.Depth; ; depth = depth * 3 / 4 {
		paths, err := exact.Histories(ctx, p.model, p.policy, p.options.Start, depth)
		if depth == 0 || !errors.Is(err, exact.ErrTooLarge) {
			return paths, depth, err
		}
	}
}
