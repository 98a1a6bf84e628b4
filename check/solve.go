package check

import (
	"context"
	"errors"
	"time"

	"github.com/rollout/rollout/estimator/bounds"
	"github.com/rollout/rollout/exact"
	"github.com/rollout/rollout/sim"
)

// Truth is the exact side of a row.
type Truth struct {
	// Bounded is the value. For a policy whose memory is not finite, it is the
	// middle of the bracket, and its error reaches to both ends.
	exact.Bounded
	SD        *exact.Bounded // of the realised return, where that is what is sampled
	Truncated *exact.Bounded // the mean of what is sampled, up to the horizon
	Bracket   *exact.Bracket // for a policy whose memory is not finite

	variance *exact.Bounded // of what is sampled
}

// Interval returns the interval that is proven to hold the value.
func (t *Truth) Interval() bounds.Interval {
	if b := t.Bracket; b != nil {
		return span(b.Lower, b.Upper)
	}
	return around(t.Bounded)
}

// Solve computes the exact side.
func (p *Plan) Solve(ctx context.Context) error {
	defer p.clock.exact.since(time.Now())
	truths := make([]Truth, len(p.rows))
	var err error
	if p.table == nil {
		err = p.solveTree(ctx, truths)
		if err == nil && p.run != nil {
			err = p.auditHeads(ctx, truths)
		}
	} else {
		chain := exact.NewChain(p.table, p.gamma)
		err = p.solveChain(ctx, chain, truths)
		if err == nil && p.run != nil {
			err = p.auditScript(ctx, chain)
		}
	}
	if err != nil {
		return err
	}
	p.truths = truths
	return nil
}

// Solvable returns an error if the exact side is known to be out of reach without trying.
func (p *Plan) Solvable() error {
	if p.table == nil && p.gamma == 1 && p.options.Wants(Occupancy) {
		return errors.New("the exact occupancy at gamma 1 needs a policy with finite memory; write it with start, update and act, or only estimate it")
	}
	return nil
}

// solveChain solves a tabulated policy by linear algebra.
func (p *Plan) solveChain(ctx context.Context, chain *exact.Chain, truths []Truth) error {
	if !p.finite {
		began := time.Now()
		_, err := chain.Values(ctx) // which the chain keeps
		p.clock.solve.since(began)
		if err != nil {
			return err
		}
	}
	for _, g := range p.groups() {
		if p.rows[g.from].quantity.IsReturn() {
			continue
		}
		if err := p.solveShared(ctx, chain, p.rows[g.from:g.to], truths[g.from:g.to]); err != nil {
			return err
		}
	}
	return p.solveReturns(ctx, chain, truths)
}

// solveReturns fills in the rows of J, v and q, which come first.
func (p *Plan) solveReturns(ctx context.Context, chain *exact.Chain, truths []Truth) error {
	rows := p.returnRows()
	if len(rows) == 0 {
		return nil
	}
	var values *exact.Values
	var variances *exact.Variances
	var truncated *exact.Truncated
	var err error
	if !p.finite {
		if values, err = chain.Values(ctx); err != nil {
			return err
		}
		if variances, err = chain.Variances(ctx); err != nil {
			return err
		}
	}
	if p.horizon > 0 {
		if truncated, err = chain.Truncate(ctx, p.horizon); err != nil {
			return err
		}
	}
	for i, r := range rows {
		start, t := p.startOf(r), &truths[i]
		var whole exact.Moments
		if truncated != nil {
			if whole, err = truncated.At(start); err != nil {
				return err
			}
			t.Truncated, t.variance = new(whole.Mean), new(whole.Variance)
		}
		if !p.finite {
			if whole.Mean, err = values.At(start); err != nil {
				return err
			}
			if whole.Variance, err = variances.At(start); err != nil {
				return err
			}
		}
		t.Bounded, t.SD = whole.Mean, new(squareRoot(whole.Variance))
		if r.estimator != sim.Realised {
			t.SD, t.variance = nil, nil
		}
	}
	return nil
}

// solveShared fills in the rows of the occupancy or of the gradient.
func (p *Plan) solveShared(ctx context.Context, chain *exact.Chain, rows []row, truths []Truth) error {
	solve := chain.Occupancy
	if rows[0].quantity == Gradient {
		solve = chain.Gradient
	}
	var whole, truncated []exact.Bounded
	var err error
	if p.horizon > 0 {
		// Without the truncated values, the verdict allows for the tail instead.
		if truncated, err = solve(ctx, p.options.Start, p.horizon); err != nil && (p.finite || !errors.Is(err, exact.ErrTooLarge)) {
			return err
		}
	}
	whole = truncated
	if !p.finite {
		if whole, err = solve(ctx, p.options.Start, 0); err != nil {
			return err
		}
	}
	for i, r := range rows {
		k := r.state
		if r.action != none {
			position, _ := p.model.Position(r.state, r.action)
			k = p.model.Pair(r.state, position)
		}
		truths[i].Bounded = whole[k]
		if truncated != nil {
			truths[i].Truncated = &truncated[k]
		}
	}
	return nil
}
