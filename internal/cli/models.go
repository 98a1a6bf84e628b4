package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rollout/rollout/exact"
	"github.com/rollout/rollout/internal/report"
	"github.com/rollout/rollout/internal/request"
	"github.com/rollout/rollout/mdp/catalog"
	"github.com/rollout/rollout/mdp/mdpfile"
)

func newModels() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "models [NAME]",
		Short:             "Which models are built in?",
		Example:           "  rollout models\n  rollout models garnet",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeModel,
	}
	out := takeOutput(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		entries := catalog.List()
		if len(args) == 1 {
			var names []string
			for _, e := range entries {
				names = append(names, e.Name)
			}
			i, err := request.Choose(args[0], names)
			if err != nil {
				return fmt.Errorf("among the built-in models %w", err)
			}
			entries = entries[i : i+1]
		}
		return out.write(report.Models(entries))
	}
	return cmd
}

func newDescribe() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "describe MODEL",
		Short:   "What is in a model?",
		Long:    "Give a model's sizes, discount, start and rewards, the states that cannot be reached from the\nstart, and whether episodes end.",
		Example: "  rollout describe examples/robot.yaml\n  rollout describe cliffwalking --format json",
	}
	r := takeModel(cmd, []string{"start", "axes"})
	out := takeOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := out.check(r.Model, r.Start); err != nil {
			return err
		}
		d, err := interruptible(cmd.Context(), func() (report.Document, error) {
			m, err := r.LoadModel()
			if err != nil {
				return report.Document{}, err
			}
			start, words, err := r.LoadStart(m)
			if err != nil {
				return report.Document{}, err
			}
			return report.Description(m, words, exact.Analyse(m, start)), nil
		})
		if err != nil {
			return err
		}
		return out.write(d)
	}
	return cmd
}

func newConvert() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "convert MODEL --output FILE",
		Short: "Write a model as YAML, JSON or CSV",
		Long: `Write a model in the format that the output's extension names: .yaml, .json, .csv or .tsv, with
.gz after it to compress. Whatever that format cannot hold is said on standard error.`,
		Example: "  rollout convert gridworld --output gridworld.yaml\n  rollout convert examples/robot.yaml --output robot.csv",
	}
	r := takeModel(cmd, []string{"axes"})
	path := cmd.Flags().StringP("output", "o", "", "the `file` to write")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *path == "" {
			return errors.New("convert needs a file to write, such as --output model.yaml")
		}
		if err := checkDestination(*path, r.Model); err != nil {
			return err
		}
		m, err := interruptible(cmd.Context(), r.LoadModel)
		if err != nil {
			return err
		}
		lost, err := mdpfile.Write(*path, m)
		for _, sentence := range lost {
			fmt.Fprintln(cmd.ErrOrStderr(), "rollout:", sentence)
		}
		return err
	}
	return cmd
}
