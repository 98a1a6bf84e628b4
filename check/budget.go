package check

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/rollout/rollout/estimator"
	"github.com/rollout/rollout/estimator/bounds"
)

// Budgets of steps, each about two seconds of one core. They are constants, so
// that the same command gives the same bytes on every machine.
const (
	smallTableBudget  = 1.8e9 // the tuned sampler, on a table that fits the nearest caches
	mediumTableBudget = 4e8
	largeTableBudget  = 1e8
	recordingBudget   = 5e7 // episodes that are written down step by step
	policyCallBudget  = 3e6 // a call of the policy at each step

	smallTable, mediumTable = 8_000, 500_000 // outcomes

	horizonEpisodes = 100 // that a budget allows at the longest automatic horizon
	episodeOverhead = 8   // steps that beginning an episode costs as much as
)

// When the rows are left to us, all are kept if each gets fewestEpisodes. If not,
// up to mostChosen are, as many as get chosenEpisodes each.
const (
	fewestEpisodes = 30
	mostRows       = 100_000
	mostChosen     = 100
	chosenEpisodes = 2000
)

// budget returns the steps that the rows of returns may take in all.
func (p *Plan) budget() float64 {
	if p.table == nil {
		return policyCallBudget
	}
	switch size := float64(p.model.NumOutcomes()) * float64(p.table.Nodes()) / float64(p.model.NumStates()); {
	case size <= smallTable:
		return smallTableBudget
	case size <= mediumTable:
		return mediumTableBudget
	}
	return largeTableBudget
}

// settleRows fixes the rows, the table and the horizon.
func (p *Plan) settleRows(ctx context.Context) (err error) {
	all := p.model.NumStates() + p.model.NumPairs()
	chosen := p.options.mayChooseRows() && all > mostRows
	if chosen {
		p.rows = p.someRows(mostChosen)
	} else if p.rows, err = p.allRows(); err != nil {
		return err
	}
	if len(p.rows) == 0 {
		return errors.New("there are no rows: a terminal state has no actions")
	}
	if err := p.tabulate(ctx); err != nil {
		return err
	}
	if err := p.bound(ctx); err != nil {
		return err
	}
	// A small number of episodes, if given, lets more rows stay.
	episodes := min(fewestEpisodes, float64(p.options.Size(estimator.DefaultEpisodes, 0).Episodes)/4)
	if cost := p.cost(); chosen || (p.options.mayChooseRows() && cost*max(episodes, 1) > p.budget()) {
		perRow := cost / float64(len(p.rows)) * float64(len(p.options.Estimators))
		p.rows = p.someRows(int(min(mostChosen, p.budget()/(chosenEpisodes*perRow))))
		if err := p.bound(ctx); err != nil {
			return err
		}
		p.note("The budget is too small to sample every row well, so these are J and a seeded choice of %d of the %d of v and q. Name the quantities or states to choose yourself.",
			len(p.rows)/len(p.options.Estimators)-1, all)
	}
	return nil
}

// analyse bounds the rows' episodes, and settles whether their whole returns have values.
func (p *Plan) analyse(ctx context.Context) (err error) {
	if p.bounds, err = bounds.New(ctx, p.model, p.table, p.gamma, p.starts()); err != nil {
		return err
	}
	if why := p.bounds.Unbounded(); why != nil && p.options.Horizon == 0 {
		return fmt.Errorf("%w\n  use a gamma below 1, or give a horizon to get the value of that many steps", why)
	}
	p.finite = p.bounds.Unbounded() != nil
	return nil
}

// bound analyses the rows' episodes and picks the horizon.
func (p *Plan) bound(ctx context.Context) (err error) {
	if err := p.analyse(ctx); err != nil {
		return err
	}
	if p.options.Horizon == 0 {
		if p.horizon, err = p.chooseHorizon(ctx); err != nil {
			return err
		}
	}
	if p.cuts, err = p.bounds.Cuts(ctx, p.horizon); err != nil {
		return err
	}
	if p.table == nil {
		return p.pilot(ctx)
	}
	return nil
}

// longestHorizon is where the automatic horizon stops growing, so that the budget
// allows some episodes.
func (p *Plan) longestHorizon() int {
	longest := p.budget() / horizonEpisodes
	if p.options.Wants(Occupancy) || p.options.Wants(Gradient) {
		longest = min(longest, recordingBudget/horizonEpisodes)
	}
	if p.options.Episodes > 0 || p.options.Precision > 0 {
		longest = max(longest, 1e6)
	}
	return int(longest)
}

func (p *Plan) chooseHorizon(ctx context.Context) (int, error) {
	weight := p.options.NegligibleWeight(p.bounds.Values())
	if p.options.Wants(Occupancy) {
		weight = min(weight, p.options.NegligibleWeight(span(0, p.bounds.Remaining())))
	}
	horizon, err := p.bounds.Horizon(ctx, weight, p.longestHorizon())
	if err != nil || !p.options.Wants(Gradient) {
		return horizon, err
	}
	// What is cut off enters the gradient once for each step; see gradientJob.
	return p.bounds.Horizon(ctx, weight/(2*float64(horizon)+p.bounds.Remaining()), p.longestHorizon())
}

// length returns what an episode of a group costs, in steps.
func (p *Plan) length(g int) float64 { return p.cuts[g].Steps*p.effort + episodeOverhead }

// cost returns the steps that one episode for each row of returns takes.
func (p *Plan) cost() (steps float64) {
	for g, rows := range p.groups() {
		if p.rows[rows.from].quantity.IsReturn() {
			steps += p.length(g)
		}
	}
	return steps
}

// size returns the size of a job whose episodes have the given length, among jobs
// that take cost steps for one episode each and share a budget.
func (p *Plan) size(length, cost, budget float64) estimator.Size {
	return p.options.Size(affordable(cost, budget), estimator.BlockSize(length, budget/256))
}

// affordable returns the episodes that a budget allows, rounded down to two digits.
func affordable(cost, budget float64) int64 {
	n := int64(math.Min(math.Max(budget/cost, 1), estimator.DefaultEpisodes))
	unit := int64(1)
	for n/unit >= 100 {
		unit *= 10
	}
	return n / unit * unit
}
