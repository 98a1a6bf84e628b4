package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rollout/rollout/check"
	"github.com/rollout/rollout/internal/atomicfile"
	"github.com/rollout/rollout/internal/figure"
	"github.com/rollout/rollout/internal/report"
	"github.com/rollout/rollout/internal/request"
)

// output is where a command's document goes, and in what form.
type output struct {
	cmd     *cobra.Command
	format  report.Format
	path    string
	timings bool
	plot    string // the file for figure
	figure  *figure.Figure
}

// takeOutput gives cmd the flags --format and --output.
func takeOutput(cmd *cobra.Command) *output {
	o := &output{cmd: cmd}
	cmd.Flags().Var(request.Parse("", func(text string) error {
		i, err := request.Choose(text, report.Formats())
		o.format = report.Format(report.Formats()[i])
		return err
	}), "format", "the `form`: table, json, csv or markdown (default: by --output's extension, else table)")
	cmd.Flags().StringVarP(&o.path, "output", "o", "", "write to this `file` instead of standard output")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(report.Formats(), cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return o
}

// withTimings adds the flag --timings.
func (o *output) withTimings() *output {
	o.cmd.Flags().BoolVar(&o.timings, "timings", false, "add the seconds that each part took")
	return o
}

// check fails before any work if the output would be lost, or would replace an input.
func (o *output) check(inputs ...string) error {
	return cmp.Or(checkDestination(o.path, inputs...), o.checkBeside("--plot", o.plot, inputs...))
}

// checkBeside is check for a second file that a flag names, which must not be the output.
func (o *output) checkBeside(flag, path string, inputs ...string) error {
	if path != "" && o.path != "" && sameDestination(path, o.path) {
		return fmt.Errorf("%s and --output are both %s; give each a file of its own", flag, path)
	}
	return checkDestination(path, inputs...)
}

func checkDestination(path string, inputs ...string) error {
	if path == "" || path == "-" {
		return nil
	}
	if folder, err := os.Stat(filepath.Dir(path)); err != nil || !folder.IsDir() {
		return fmt.Errorf("cannot write %s: there is no folder %s", path, filepath.Dir(path))
	}
	if existing, err := os.Stat(path); err == nil && existing.IsDir() {
		return fmt.Errorf("cannot write %s: it is a folder", path)
	}
	for _, input := range inputs {
		if file, _ := request.File(input); sameFile(path, file) {
			return fmt.Errorf("cannot write %s: it is an input of this command; choose another name", path)
		}
	}
	return nil
}

// sameFile reports whether two paths lead to one file or folder that exists.
func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// sameDestination is sameFile for files that need not exist yet.
func sameDestination(a, b string) bool {
	folderA, nameA := filepath.Split(a)
	folderB, nameB := filepath.Split(b)
	return sameFile(a, b) || (nameA == nameB && sameFile(folderA+".", folderB+"."))
}

// formatOf returns the format that a file's extension names, or "".
func formatOf(path string) report.Format {
	return map[string]report.Format{".json": report.JSON, ".csv": report.CSV, ".md": report.Markdown}[strings.ToLower(filepath.Ext(path))]
}

func (o *output) write(d report.Document) error {
	format := cmp.Or(o.format, formatOf(o.path), report.Terminal)
	if o.path == "" || o.path == "-" {
		return d.Write(o.cmd.OutOrStdout(), format)
	}
	return atomicfile.Write(o.path, func(w io.Writer) error { return d.Write(w, format) })
}

// conclude writes the document and any plot of a run, and returns what decides the exit status:
// the interruption that stopped it, or else a verdict of disagree.
func (o *output) conclude(d report.Document, verdict *check.Verdict, stopped error) error {
	return cmp.Or(o.write(d), o.savePlot(), stopped, disagreement(verdict))
}

func disagreement(verdict *check.Verdict) error {
	if verdict != nil && verdict.Outcome == check.Disagree {
		return errDisagree
	}
	return nil
}
