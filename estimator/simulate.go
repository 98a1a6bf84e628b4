package estimator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/rollout/rollout/estimator/bounds"
	"github.com/rollout/rollout/mdp"
	"github.com/rollout/rollout/policy"
	"github.com/rollout/rollout/sim"
)

// Limits and defaults for the size of a run.
const (
	MaxHorizon      = 100_000_000
	DefaultEpisodes = 100_000
)

// Sampling says how much to sample, and how. The zero value is valid.
type Sampling struct {
	// Episodes is the number for each row, or with Precision the most allowed.
	Episodes int64
	// Precision, if positive, samples until every interval is within ± this.
	Precision float64
	// Horizon is the number of steps before an episode is cut; 0 picks one that
	// is long enough not to matter.
	Horizon int
	Seed    uint64
	Settings
}

// Validate returns an error for values that make no sense or are past a limit.
func (s Sampling) Validate() error {
	switch {
	case s.Episodes < 0 || s.Episodes > MaxEpisodes:
		return fmt.Errorf("episodes is %d, but must be between 1 and %d", s.Episodes, int64(MaxEpisodes))
	case !(s.Precision >= 0) || math.IsInf(s.Precision, 0):
		return fmt.Errorf("precision is %v, but must be a positive number", s.Precision)
	case s.Horizon < 0 || s.Horizon > MaxHorizon:
		return fmt.Errorf("horizon is %d, but must be between 1 and %d", s.Horizon, MaxHorizon)
	}
	return s.Settings.Validate()
}

// NegligibleWeight returns how small γ^T·p_T must be for truncation not to matter
// beside the sampling error, if what is cut off is worth something in values.
func (s Sampling) NegligibleWeight(values bounds.Interval) float64 {
	if s.Precision > 0 {
		return min(0.1, s.Precision/50/values.Magnitude())
	}
	weight := 0.1 / float64(cmp.Or(s.Episodes, DefaultEpisodes))
	// Rewards of 100 ± 0.01 give a narrow interval, but a tail that is not small.
	if 2*values.Width() < values.Magnitude() {
		return min(weight, max(0x1p-50, weight*2*values.Width()/values.Magnitude()))
	}
	return weight
}

// Size returns the size of a job, given the episodes to plan if s does not say.
func (s Sampling) Size(planned int64, block int) Size {
	if s.Precision > 0 {
		planned = MaxEpisodes
	}
	return Size{Episodes: cmp.Or(s.Episodes, planned), Precision: s.Precision, Block: block}
}

// Simulate estimates the expected discounted return of a simulator that has no
// table, such as one whose dynamics depend on the history. The interval rests on
// the declared reward range alone. At γ = 1 a horizon is needed, and the estimate
// is of that many steps.
//
// If ctx is cancelled it returns the context's error, with an estimate that is
// valid for the work done.
func Simulate(ctx context.Context, simulator sim.Simulator, p policy.Policy, gamma float64, s Sampling) (Estimate, error) {
	if err := cmp.Or(mdp.CheckDiscount(gamma), s.Validate()); err != nil {
		return Estimate{}, err
	}
	lowest, highest := simulator.RewardRange()
	if !(-mdp.MaxReward <= lowest && lowest <= highest && highest <= mdp.MaxReward) {
		return Estimate{}, fmt.Errorf("the reward range [%v, %v] is not an interval within ±%g", lowest, highest, mdp.MaxReward)
	}
	// The episode may end at any step, after which it is paid nothing.
	rewards := bounds.Interval{Lower: lowest, Upper: highest}.Union(bounds.Interval{})
	var values bounds.Interval
	horizon := s.Horizon
	if gamma < 1 {
		values = rewards.Scale(1 / (1 - gamma))
		enough := math.Ceil(math.Log(s.NegligibleWeight(values)) / math.Log(gamma))
		horizon = cmp.Or(horizon, int(min(max(1, enough), MaxHorizon)))
	} else if horizon == 0 {
		return Estimate{}, errors.New("at gamma 1 a simulator needs a horizon, since nothing bounds the length of its episodes")
	}
	st := Statistic{Range: rewards.Scale(bounds.Weight(gamma, horizon)), Tail: bounds.Tail(values, math.Pow(gamma, float64(horizon)), horizon)}
	st.Rounding, st.Sign = bounds.Rounding(horizon, st.Range.Magnitude()), rewards.Sign()
	if s.Precision > 0 {
		if err := st.Reachable(s.Precision); err != nil {
			return Estimate{}, err
		}
	}
	source := sim.NewCustom(simulator, p, sim.Rules{Discount: gamma, Horizon: horizon}, sim.Stream{Seed: s.Seed})
	run := NewRun([]Job{Returns(source, st, s.Size(DefaultEpisodes, BlockSize(float64(horizon), 1e5)))}, s.Settings)
	err := run.Sample(ctx)
	return run.Estimates()[0][0], err
}
