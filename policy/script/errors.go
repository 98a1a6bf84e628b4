package script

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

func errorAt(pos syntax.Position, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", pos.Filename(), pos.Line, fmt.Errorf(format, args...))
}

const noRandom = "a script cannot draw random numbers: return a dict of action probabilities, and the sampler draws"

// pythonisms recognise, in a line that does not parse, Python that Starlark lacks.
var pythonisms = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile(`^\s*(import|from)\b.*\brandom\b`), noRandom},
	{regexp.MustCompile(`^\s*(import|from)\b`), "a script cannot import; math is there already"},
	{regexp.MustCompile(`^\s*(global|nonlocal)\b`), "a script cannot keep anything between calls; use start, update and act"},
	{regexp.MustCompile(`^\s*(class|try|with|raise|del|yield|assert)\b`), "Starlark does not have this statement; fail(message) stops with an error"},
	{regexp.MustCompile(`\bis (not )?(None|True|False)\b`), "write == or != in place of is"},
	{regexp.MustCompile(`[\w)\]]\s*\*\*`), "write pow(x, y) in place of x ** y"},
	{regexp.MustCompile(`\bf["']`), "Starlark has no f-strings; use % or format"},
	{regexp.MustCompile(`[<>]=?\s*[\w.]+\s*[<>]`), "write a < b and b < c in place of a < b < c"},
	{regexp.MustCompile(`\w\([^\[{].* for \w.* in `), "put square brackets round a generator, as in sum([x for x in xs])"},
}

// compileError explains a script that cannot be parsed or uses an unknown name.
func compileError(err error, source []byte) error {
	if list, ok := errors.AsType[resolve.ErrorList](err); ok {
		if strings.HasPrefix(list[0].Msg+" ", "undefined: random ") {
			return errorAt(list[0].Pos, noRandom)
		}
		return errorAt(list[0].Pos, "%s", list[0].Msg)
	}
	fault, ok := errors.AsType[syntax.Error](err)
	if !ok {
		return err
	}
	if strings.HasPrefix(fault.Msg, "got newline") && fault.Pos.Col == 1 {
		fault.Pos.Line-- // the parser has already passed it
	}
	if lines := strings.Split(string(source), "\n"); fault.Pos.Line >= 1 && int(fault.Pos.Line) <= len(lines) {
		code, _, _ := strings.Cut(lines[fault.Pos.Line-1], "#")
		for _, p := range pythonisms {
			if p.pattern.MatchString(code) {
				return errorAt(fault.Pos, "syntax error: %s; %s", fault.Msg, p.advice)
			}
		}
	}
	return errorAt(fault.Pos, "syntax error: %s", fault.Msg)
}

// runError gives a failed call the innermost line that is the script's own.
func (w *worker) runError(err error) error {
	fault, ok := errors.AsType[*starlark.EvalError](err)
	if !ok {
		return fmt.Errorf("%s: %w", w.filename, err)
	}
	message := fault.Msg
	if w.thread.Steps >= MaxSteps {
		message = fmt.Sprintf("stopped at the limit of %d steps; look for a loop that does not end", MaxSteps)
	} else if strings.Contains(message, " frozen ") {
		message += "; globals cannot change once a script has loaded, so keep what changes in the memory of start, update and act"
	}
	for _, frame := range slices.Backward(fault.CallStack) {
		if frame.Pos.Line > 0 {
			return errorAt(frame.Pos, "in %s: %s", frame.Name, message)
		}
	}
	return fmt.Errorf("%s: %s", w.filename, message)
}

// describe names a value briefly. Containers may be huge, so it gives their type.
func describe(v starlark.Value) string {
	switch v.(type) {
	case starlark.NoneType, starlark.Bool, starlark.Int, starlark.Float, starlark.String:
		return fmt.Sprintf("%.60s", v.String())
	}
	return "a " + v.Type()
}
