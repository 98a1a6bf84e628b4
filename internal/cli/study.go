package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rollout/rollout/check"
	"github.com/rollout/rollout/internal/figure"
	"github.com/rollout/rollout/internal/report"
	"github.com/rollout/rollout/internal/request"
)

// stepFlags are the sampling flags of a command whose --steps is its horizon.
var stepFlags = []string{"episodes", "confidence", "seed", "workers"}

func newRewards() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rewards MODEL",
		Short: "What does each step pay, and how does the value build up?",
		Long: `Sample the expected reward of each time step, beside its exact value. Add them up into the value
at each horizon, and show that inside its tail bound around the whole value.`,
		Example: `  rollout rewards gridworld
  rollout rewards frozenlake --policy optimal --steps 200 --format csv
  rollout rewards examples/robot.yaml --policy examples/cautious.star --steps 40`,
	}
	r := takeModel(cmd, problemFlags, stepFlags, []string{"precision", "interval"})
	steps := 10
	cmd.Flags().Var(request.Count(&steps, 1, check.MaxRewardSteps), "steps", "the `count` of time steps")
	out := takeOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		problem, err := load(cmd, r, out)
		if err != nil {
			return err
		}
		result, err := check.Rewards(cmd.Context(), problem.Model, problem.Policy, steps, problem.Options)
		if result == nil {
			return err
		}
		return out.conclude(report.Rewards(problem.Subject, result), &result.Verdict, err)
	}
	return cmd
}

func newDistribution() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "distribution MODEL",
		Short: "How is the return distributed, and how bad can it get?",
		Long: `Sample the return from the start: its histogram, quantiles and CVaR, with intervals that all hold
together, beside an exact bracket on each.

A level is a share of the worst episodes. At 0.05, CVaR is the mean of the lowest 5% of returns
and the quantile is the 5% one. Where the model's returns are costs, they are the mean of the
highest 5% and the 95% quantile.`,
		Example: `  rollout distribution gridworld
  rollout distribution maze --policy optimal --levels 0.01,0.1
  rollout distribution examples/robot.yaml --policy examples/cautious.star --bins 50 --format csv`,
	}
	r := takeModel(cmd, problemFlags, samplingFlags)
	detail := check.Detail{Bins: check.DefaultBins}
	cmd.Flags().Var(request.Parse("0.05,0.5,0.95", func(list string) error {
		for text := range strings.SplitSeq(list, ",") {
			level, err := request.Number(text)
			if err != nil || level <= 0 || level >= 1 {
				return fmt.Errorf("%s is not a share between 0 and 1, such as 0.05 or 5%%", strconv.Quote(text))
			}
			detail.Levels = append(detail.Levels, level)
		}
		return nil
	}), "levels", "a `list` of shares of the worst episodes")
	cmd.Flags().Var(request.Count(&detail.Bins, check.MinBins, check.MaxBins), "bins", "the histogram has at most this `count` of bins")
	out := takeOutput(cmd).withPlot()
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		problem, err := load(cmd, r, out)
		if err != nil {
			return err
		}
		result, err := check.Distribution(cmd.Context(), problem.Model, problem.Policy, detail, problem.Options)
		if result == nil {
			return err
		}
		out.draw(problem.Subject, func() figure.Figure { return figure.Distribution(result) })
		return out.conclude(report.Distribution(problem.Subject, result), &result.Verdict, err)
	}
	return cmd
}
