package cli

import (
	"errors"
	"fmt"
	"slices"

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
	var state, action string
	var first, count int64 = 0, 5
	cmd.Flags().VarP(request.Count(&count, 1, maxSampledSteps), "episodes", "n", "the `count` of episodes")
	cmd.Flags().Var(request.Count(&first, 0, estimator.MaxEpisodes-1), "episode", "replay the episode of this `number`, from 0; with -n, begin there")
	cmd.Flags().StringVar(&state, "state", "", "sample the row of v for this `state`")
	cmd.Flags().StringVar(&action, "action", "", "with --state, sample the row of q for this `action`")
	out := takeOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("episode") && !cmd.Flags().Changed("episodes") {
			count = 1
		}
		if err := askForRow(r, state, action); err != nil {
			return err
		}
		problem, err := load(cmd, r, out)
		if err != nil {
			return err
		}
		plan, row, err := planRow(cmd, problem, state, action)
		if err != nil {
			return err
		}
		var episodes []*mdp.History
		for steps := 0; int64(len(episodes)) < count; {
			h, err := plan.Episode(cmd.Context(), row, first+int64(len(episodes)))
			if err != nil {
				return err
			}
			if episodes, steps = append(episodes, h), steps+h.T(); steps > maxSampledSteps {
				return fmt.Errorf("that is more than the limit of %s steps; ask for fewer episodes, or a shorter --horizon", report.Count(maxSampledSteps))
			}
		}
		return out.write(report.Episodes(problem.Subject, r.Seed, plan.Result().Horizon, first, episodes))
	}
	return cmd
}

func askForRow(r *request.Request, state, action string) error {
	switch {
	case state == "" && action != "":
		return errors.New("--action needs --state; to force the first action from the start, use --start-action")
	case state == "":
		r.Of = []check.Quantity{check.J}
	case action == "":
		r.Of, r.States = []check.Quantity{check.V}, []string{state}
	default:
		r.Of, r.States = []check.Quantity{check.Q}, []string{state}
	}
	return nil
}

// planRow plans the problem, and finds the row that the episodes belong to.
func planRow(cmd *cobra.Command, problem *request.Problem, state, action string) (*check.Plan, int, error) {
	m, row := problem.Model, 0
	if state != "" {
		problem.Subject.Start = state
	}
	if action != "" {
		s := problem.Options.States[0]
		a, err := m.Actions().Find(action)
		if err == nil {
			err = m.CheckAction(s, a)
		}
		if err != nil {
			return nil, 0, fmt.Errorf("--action: %w", err)
		}
		row, problem.Subject.Start = slices.Index(m.Available(s), a), state+", first action "+action
	}
	plan, err := check.Prepare(cmd.Context(), m, problem.Policy, problem.Options)
	return plan, row, err
}
