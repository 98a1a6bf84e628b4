package script

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/rollout/rollout/internal/suggest"
	"github.com/rollout/rollout/mdp"
	"github.com/rollout/rollout/policy"
)

// historyForm is a script that defines policy.
type historyForm struct {
	*interpreter
	policy *starlark.Function
}

func (f historyForm) Act(h *mdp.History) (policy.Distribution, error) {
	w := f.borrow()
	defer f.release(w)
	w.history.History = h
	return w.choose(f.policy, h.State(), &w.history)
}

// memoryForm is a script that defines start, update and act.
type memoryForm struct {
	*interpreter
	start, update, act *starlark.Function
}

func (f memoryForm) Start(s int) (any, error) {
	w := f.borrow()
	defer f.release(w)
	return w.remember(f.start, f.states.value(s))
}

func (f memoryForm) Update(memory any, a int, r float64, s int) (any, error) {
	w := f.borrow()
	defer f.release(w)
	return w.update(f.update, memory, a, r, s)
}

func (f memoryForm) Choose(memory any, s int) (policy.Distribution, error) {
	w := f.borrow()
	defer f.release(w)
	return w.choose(f.act, s, w.codec.decode(memory), f.states.value(s))
}

const bothForms = "policy(history), or start(state), update(memory, action, reward, state) and act(memory, state)"

// choosePolicy finds which form the script has. Beside policy, one or two of
// the other names are just the script's own helpers.
func (in *interpreter) choosePolicy(globals starlark.StringDict) (policy.Policy, error) {
	hasPolicy := globals.Has("policy")
	hasMemory := globals.Has("start") && globals.Has("update") && globals.Has("act")
	switch {
	case hasPolicy && hasMemory:
		return nil, fmt.Errorf("%s: the script has both forms; keep either %s", in.filename, bothForms)
	case hasPolicy:
		fn, err := in.function(globals, "policy", "history")
		if err != nil {
			return nil, err
		}
		return historyForm{in, fn}, nil
	case globals.Has("start") || globals.Has("update") || globals.Has("act"):
		start, badStart := in.function(globals, "start", "state")
		update, badUpdate := in.function(globals, "update", "memory", "action", "reward", "state")
		act, badAct := in.function(globals, "act", "memory", "state")
		if err := cmp.Or(badStart, badUpdate, badAct); err != nil {
			return nil, err
		}
		return policy.WithMemory{Memory: memoryForm{in, start, update, act}}, nil
	}
	return nil, in.missing(globals, "policy")
}

func (in *interpreter) missing(globals starlark.StringDict, name string) error {
	hint := ""
	if typed, ok := suggest.Closest(name, globals.Keys()); ok {
		hint = fmt.Sprintf(" (is %q a misspelling?)", typed)
	}
	return fmt.Errorf("%s: the script does not define %s%s; it needs either %s", in.filename, name, hint, bothForms)
}

// function returns the named function, if it takes the given parameters.
func (in *interpreter) function(globals starlark.StringDict, name string, parameters ...string) (*starlark.Function, error) {
	if !globals.Has(name) {
		return nil, in.missing(globals, name)
	}
	usage := fmt.Sprintf("def %s(%s)", name, strings.Join(parameters, ", "))
	fn, ok := globals[name].(*starlark.Function)
	if !ok {
		return nil, fmt.Errorf("%s: %s has type %s, but must be a function: %s", in.filename, name, globals[name].Type(), usage)
	}
	if !accepts(fn, len(parameters)) {
		return nil, errorAt(fn.Position(), "%s has the wrong number of parameters; write %s", name, usage)
	}
	// Arguments go by position, so policy(state) and act(state, memory) would
	// run, and quietly compare the wrong things.
	for i, want := range parameters[:min(len(parameters), fn.NumParams())] {
		got, _ := fn.Param(i)
		if got != want && (got == "state" || slices.Contains(parameters, got)) {
			return nil, errorAt(fn.Position(), "%s is given the %s where it has the parameter %q; write %s", name, want, got, usage)
		}
	}
	return fn, nil
}

// accepts reports whether fn can be called with n positional arguments.
func accepts(fn *starlark.Function, n int) bool {
	named := fn.NumParams()
	if fn.HasVarargs() {
		named--
	}
	if fn.HasKwargs() {
		named--
	}
	positional := named - fn.NumKwonlyParams()
	for i := min(n, positional); i < named; i++ {
		if fn.ParamDefault(i) == nil {
			return false
		}
	}
	return n <= positional || fn.HasVarargs()
}
