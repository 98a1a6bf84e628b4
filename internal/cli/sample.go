package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rollout/rollout/check"
	"github.com/rollout/rollout/estimator"
	"github.com/rollout/rollout/internal/report"
	"github.com/rollout/rollout/internal/request"
	"github.com/rollout/rollout/mdp"
)

// maxSampledSteps bounds what sample holds in memory.
const maxSampledSteps = 20_000_000

func newSample() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sample MODEL",
		Short: "What do the trajectories look like?",
		Long: `Print episodes. They are the very ones that check and estimate use with the same seed: those of
J, or with --state those of v, or with --state and --action those of q.`,
		Example: `  rollout sample student
  rollout sample frozenlake --episode 137
  rollout sample gridworld --state r0c1 --action north -n 100 --horizon 10 --format csv`,
	}
	r := takeModel(cmd, problemFlags, []string{"horizon", "seed", "workers"})
	var first, count int64 = 0, 5
	cmd.Flags().VarP(request.Count(&count, 1, maxSampledSteps), "episodes", "n", "the `count` of episodes")
	cmd.Flags().Var(request.Count(&first, 0, estimator.MaxEpisodes-1), "episode", "replay the episode of this `number`, from 0; with -n, begin there")
	cmd.Flags().AddFlagSet(r.RowFlags())
	out := takeOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("episode") && !cmd.Flags().Changed("episodes") {
			count = 1
		}
		problem, err := load(cmd, r, out)
		if err != nil {
			return err
		}
		problem, row := problem.Row()
		plan, err := check.Prepare(cmd.Context(), problem.Model, problem.Policy, problem.Options)
		if err != nil {
			return err
		}
		var episodes []*mdp.History
		for steps := 0; int64(len(episodes)) < count; {
			h, err := plan.Episode(cmd.Context(), row, first+int64(len(episodes)))
			if err != nil {
				return err
			}
			episodes = append(episodes, h)
			if steps += h.T(); steps > maxSampledSteps {
				return fmt.Errorf("that is more than the limit of %s steps; ask for fewer episodes, or a shorter --horizon", report.Count(maxSampledSteps))
			}
		}
		return out.write(report.Episodes(problem.Subject, r.Seed, plan.Result().Horizon, first, episodes))
	}
	return cmd
}
