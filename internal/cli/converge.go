package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rollout/rollout/check"
	"github.com/rollout/rollout/internal/atomicfile"
	"github.com/rollout/rollout/internal/converge"
	"github.com/rollout/rollout/internal/figure"
	"github.com/rollout/rollout/internal/handout"
	"github.com/rollout/rollout/internal/report"
	"github.com/rollout/rollout/internal/request"
)

func newConverge() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "converge MODEL",
		Short: "How does the error fall with episodes and with the horizon?",
		Long: `Study the estimate of J, or with --state that of v, or with --state and --action that of q.

  running    the estimate against n, in a band that is valid at every n at once
  error      the error over many seeds against n, beside σ/√n from the exact variance
  horizon    the truncation error against the horizon, inside its bound
  coverage   an interval for each of many seeds, Student t beside the sound one
  peeking    how often an interval that is looked at again and again ever misses
  visits     first-visit against every-visit estimates

Here -n is the episodes of each seed.`,
		Example: `  rollout converge gridworld
  rollout converge maze --policy optimal --plot maze.png
  rollout converge gridworld --state r0c0 --action east --view error --format csv
  rollout converge bandit:contexts=1,arms=1,p=0.001 --view coverage`,
	}
	r := takeModel(cmd, problemFlags, samplingFlags)
	cmd.Flags().AddFlagSet(r.RowFlags())
	var o converge.Options
	cmd.Flags().Var(request.Parse("running,error,horizon", func(list string) error { return addViews(&o, list) }), "view", "a `list` of the views above, or all")
	cmd.Flags().Var(request.Count(&o.Seeds, 1, converge.MaxSeeds), "seeds", "the `count` of seeds that a view compares, from --seed on (default: the view's own)")
	out := takeOutput(cmd).withPlot()
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		problem, err := load(cmd, r, out)
		if err != nil {
			return err
		}
		problem, o.Row = problem.Row()
		o.Options = problem.Options
		result, err := converge.Run(cmd.Context(), problem.Model, problem.Policy, o)
		if result == nil {
			return err
		}
		out.draw(problem.Subject, func() figure.Figure { return figure.Converge(result) })
		return out.conclude(report.Converge(problem.Subject, result), nil, err)
	}
	return cmd
}

func addViews(o *converge.Options, list string) error {
	chosen, err := request.ChooseSome(list, converge.Views())
	for _, i := range chosen {
		o.Views = append(o.Views, converge.Views()[i])
	}
	return err
}

func newReport() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report MODEL --output FILE.html",
		Short: "One page to hand in",
		Long: `Write one HTML file with the verdict and the rows of check, figures of sampled against exact
values, of how J converges and of the return's distribution, and the command that reproduces it.
It needs no network, and prints well. The exit status is 1 if sampled and exact disagree.`,
		Example: `  rollout report gridworld --output gridworld.html
  rollout report examples/robot.yaml --policy examples/cautious.star --output robot.html`,
	}
	r := takeModel(cmd, problemFlags, rowFlags, samplingFlags, checkFlags)
	out := &output{cmd: cmd}
	cmd.Flags().StringVarP(&out.path, "output", "o", "", "the .html `file` to write")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if !slices.Contains([]string{".html", ".htm"}, strings.ToLower(filepath.Ext(out.path))) {
			return errors.New("report needs an HTML file to write, such as --output report.html; for a PDF, print that from a browser")
		}
		problem, err := load(cmd, r, out)
		if err != nil {
			return err
		}
		result, err := check.Run(cmd.Context(), problem.Model, problem.Policy, problem.Options)
		if result == nil {
			return err
		}
		page := handout.New(cmd.Context(), problem, result)
		page.Version = Version()
		page.Command = request.Quote(slices.Concat([]string{"rollout", "report"}, r.Arguments(), []string{"--output", filepath.Base(out.path)})...)
		if err := atomicfile.Write(out.path, page.Write); err != nil {
			return err
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. Verdict: %s.\n", out.path, page.Verdict.Outcome)
		return cmp.Or(err, cmd.Context().Err(), disagreement(&page.Verdict))
	}
	return cmd
}
