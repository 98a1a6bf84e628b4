package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rollout/rollout/internal/report"
	"github.com/rollout/rollout/internal/request"
	"github.com/rollout/rollout/mdp/catalog"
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
