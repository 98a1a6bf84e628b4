// Package cli is the rollout command: a function of its arguments and two writers.
// Each command reads its flags into a request, calls the library, and writes a
// document.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rollout/rollout/internal/suggest"
)

// Exit statuses.
const (
	statusDone        = 0
	statusDisagree    = 1
	statusBadInput    = 2
	statusInterrupted = 130
)

// errDisagree ends a command whose output has already said why.
var errDisagree = errors.New("the sampled and exact values disagree")

// version is set by the release build.
var version string

// Version returns the release, or else what the Go tool recorded of the source.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	} else if version == "" {
		return "devel"
	}
	return version
}

// Main runs a command and returns its exit status.
func Main(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := newRoot()
	root.SetArgs(append([]string{}, args...)) // cobra takes nil to mean os.Args
	root.SetOut(stdout)
	root.SetErr(stderr)
	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return statusDone
	case errors.Is(err, errDisagree):
		return statusDisagree
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(stderr, "rollout: interrupted")
		return statusInterrupted
	default:
		fmt.Fprintln(stderr, "rollout:", strings.TrimSpace(err.Error()))
		return statusBadInput
	}
}

// The headings that commands are listed under, in order.
const (
	groupValues      = "Sampled and exact values:"
	groupTheory      = "Other results, sampled beside exact:"
	groupTeaching    = "Teaching:"
	groupExperiments = "Experiments:"
	groupModels      = "Models:"
)

// commands lists every command under its heading.
func commands() map[string][]*cobra.Command {
	return map[string][]*cobra.Command{
		groupValues:      {newCheck(), newEstimate(), newExact(), newSample(), newSolve()},
		groupTheory:      {newCompare(), newDistribution(), newHistories(), newRewards()},
		groupTeaching:    {newConverge(), newReport(), newLab()},
		groupExperiments: {newRun(), newMerge()},
		groupModels:      {newModels(), newDescribe(), newConvert()},
	}
}

func init() { cobra.EnableCommandSorting = false }

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "rollout",
		Short: "Monte Carlo rollouts of finite MDPs, checked against exact values",
		Long: `rollout samples a finite Markov decision process under any policy, puts intervals that really
hold around the sampled values, computes the same values by linear algebra, and says whether
the two agree.

Exit status: 0 done, 1 sampled and exact disagree, 2 bad usage or input, 130 interrupted.`,
		Example: `  rollout check gridworld
  rollout check my-model.csv --gamma 0.95 --policy optimal
  rollout models`,
		Version:       Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(explainFlagError)
	all := commands()
	for _, heading := range []string{groupValues, groupTheory, groupTeaching, groupExperiments, groupModels} {
		root.AddGroup(&cobra.Group{ID: heading, Title: heading})
		for _, command := range all[heading] {
			command.GroupID, command.Flags().SortFlags = heading, false
			root.AddCommand(command)
		}
	}
	return root
}

func explainFlagError(cmd *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return fmt.Errorf("--%s %s: %w", invalid.GetFlag().Name, invalid.GetValue(), invalid.Unwrap())
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
		typed := unknown.GetSpecifiedName()
		if shorthands := unknown.GetSpecifiedShortnames(); len(shorthands) > 1 {
			typed = shorthands // a long flag with one dash
		}
		if meant := meantFlag(typed, names); meant != "" {
			return fmt.Errorf("%w; did you mean --%s?", err, meant)
		}
	}
	return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
}

// meantFlag allows for a typing slip, an abbreviation, or another tool's word.
func meantFlag(typed string, names []string) string {
	synonyms := map[string]string{"discount": "gamma", "n": "episodes", "samples": "episodes", "threads": "workers", "jobs": "workers", "json": "format", "csv": "format"}
	for _, meant := range []string{typed, synonyms[typed]} {
		if slices.Contains(names, meant) {
			return meant
		}
	}
	if meant, ok := suggest.Closest(typed, names); ok {
		return meant
	}
	if i := slices.IndexFunc(names, func(name string) bool { return len(typed) > 1 && strings.HasPrefix(name, typed) }); i >= 0 {
		return names[i]
	}
	return ""
}
