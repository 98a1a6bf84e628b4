// Package check samples a model under a policy, computes the same quantities
// exactly, and says whether the two agree. It is the library's front door.
//
// Begin with [Run]. It takes a model, a policy and [Options], and returns a
// [Result] with a [Row] for each quantity and one [Verdict]. [Estimate] and [Exact]
// do one side each. The two sides share the model and the policy and nothing else:
// no estimate or interval uses an exact value.
//
// # Other questions
//
// Each of these also has both sides, and its result embeds a [Study]:
//
//   - [Compare]: which of several policies is better, and by how much?
//   - [Distribution]: what are the return's histogram, quantiles and CVaR?
//   - [Histories] and [History]: how probable is each history?
//   - [Rewards]: what is paid at each step, and what does a horizon leave out?
//
// # For tools
//
// Most programs need nothing more. To look at a run as it goes, save it, or split it
// between machines, take its steps yourself: [Prepare] returns a [Plan]. [Outline],
// [Test] and [Audit] serve the rollout command's checkpoints and shards, and [Probe]
// its convergence studies and its lab.
package check

import (
	"context"

	"github.com/rollout/rollout/mdp"
	"github.com/rollout/rollout/policy"
)

// Run samples, solves and compares. If ctx is cancelled during the sampling, it
// returns the context's error together with a result that is valid for the work done.
func Run(ctx context.Context, m *mdp.Model, p policy.Policy, o Options) (*Result, error) {
	plan, err := Prepare(ctx, m, p, o)
	if err != nil {
		return nil, err
	}
	if err := plan.Solve(ctx); err != nil {
		return nil, err
	}
	return plan.finish(ctx)
}

// Estimate is [Run] without the exact side or a verdict.
func Estimate(ctx context.Context, m *mdp.Model, p policy.Policy, o Options) (*Result, error) {
	plan, err := Prepare(ctx, m, p, o)
	if err != nil {
		return nil, err
	}
	return plan.finish(ctx)
}

// Exact is [Run] without the sampling or a verdict. It gives truncated values
// only if o has a horizon.
func Exact(ctx context.Context, m *mdp.Model, p policy.Policy, o Options) (*Result, error) {
	plan, err := newPlan(m, p, o)
	if err != nil {
		return nil, err
	}
	if plan.rows, err = plan.allRows(); err != nil {
		return nil, err
	}
	if err := plan.tabulate(ctx); err != nil {
		return nil, err
	}
	// The values are those of the horizon's steps whenever they would be in Run.
	if plan.gamma == 1 && plan.horizon > 0 {
		if err := plan.analyse(ctx); err != nil {
			return nil, err
		}
	}
	if err := plan.Solve(ctx); err != nil {
		return nil, err
	}
	return plan.Result(), nil
}

// finish samples, and returns the result unless sampling failed.
func (p *Plan) finish(ctx context.Context) (*Result, error) {
	err := p.Sample(ctx)
	if failed(ctx, err) {
		return nil, err
	}
	return p.Result(), err
}

// failed reports whether sampling stopped for any reason but an interruption.
func failed(ctx context.Context, err error) bool { return err != nil && ctx.Err() == nil }
