// Package script runs policies written in Starlark, a small dialect of Python.
//
// A script defines either a function of the whole history,
//
//	def policy(history): ...  # .t, .state, .states, .actions, .rewards
//
// or three functions that keep a memory of their own:
//
//	def start(state): ...                           # the first memory
//	def update(memory, action, reward, state): ...  # the next memory
//	def act(memory, state): ...
//
// Both policy and act return an action, or a dict of action probabilities.
// States and actions are strings, or ints where the model numbers them.
//
// A script has no files, clock or random numbers, and its globals are frozen
// once it has loaded, so its answers depend on their arguments alone. Its steps
// are limited, but the bytes that it allocates are not.
package script

import (
	"fmt"
	"io"
	"os"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rollout/rollout/mdp"
	"github.com/rollout/rollout/policy"
)

// Limits on a script.
const (
	MaxSourceBytes = 1 << 20
	MaxSteps       = 10_000_000 // of the interpreter, in the top level and in each call
	MaxMemoryBytes = 1 << 20    // of one memory; an item takes its own size and a byte or two
	MaxMemoryDepth = 10_000     // of tuples within tuples
)

// Load reads the script at path and compiles it as [Compile] does.
func Load(path string, m *mdp.Model) (policy.Policy, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the script: %w", err)
	}
	defer func() { _ = f.Close() }()
	source, err := io.ReadAll(io.LimitReader(f, MaxSourceBytes+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the script: %w", err)
	}
	return Compile(path, source, m)
}

// Compile runs the top level of a script and returns its policy for m, which is
// a [policy.WithMemory] if it defines start, update and act. The policy is safe
// for concurrent use. Errors, now and later, give filename and the line.
func Compile(filename string, source []byte, m *mdp.Model) (policy.Policy, error) {
	if len(source) > MaxSourceBytes {
		return nil, fmt.Errorf("%s: the script is larger than the limit of %d bytes", filename, MaxSourceBytes)
	}
	source, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), source)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", filename, err)
	}
	in := newInterpreter(filename, m)
	globals, err := in.runTopLevel(source)
	if err != nil {
		return nil, err
	}
	return in.choosePolicy(globals)
}

// dialect allows what Python does, where the step limit makes that safe.
var dialect = syntax.FileOptions{Set: true, While: true, TopLevelControl: true, GlobalReassign: true}

func (in *interpreter) runTopLevel(source []byte) (starlark.StringDict, error) {
	file, err := dialect.Parse(in.filename, source, 0)
	if err != nil {
		return nil, compileError(err, source)
	}
	predeclared := in.builtins()
	rewrite(file, predeclared)
	program, err := starlark.FileProgram(file, predeclared.Has)
	if err != nil {
		return nil, compileError(err, source)
	}
	var globals starlark.StringDict
	topLevel := starlark.NewBuiltin("top level",
		func(thread *starlark.Thread, _ *starlark.Builtin, _ starlark.Tuple, _ []starlark.Tuple) (_ starlark.Value, err error) {
			globals, err = program.Init(thread, predeclared)
			return starlark.None, err
		})
	if _, err := in.newWorker().call(topLevel); err != nil {
		return nil, err
	}
	globals.Freeze()
	in.compileEntries(file, globals, predeclared)
	return globals, nil
}
