package script

import (
	"errors"
	"fmt"
	"math"
	"sync"

	"go.starlark.net/starlark"

	"github.com/rollout/rollout/mdp"
	"github.com/rollout/rollout/policy"
)

// interpreter runs one script for one model, on any number of goroutines.
type interpreter struct {
	filename        string
	model           *mdp.Model
	states, actions labels
	workers         sync.Pool
	entries         []entry // of the fast path
	variableCount   int
}

func newInterpreter(filename string, m *mdp.Model) *interpreter {
	in := &interpreter{filename: filename, model: m, states: newLabels(m.States()), actions: newLabels(m.Actions())}
	in.workers.New = func() any { return in.newWorker() }
	return in
}

func (in *interpreter) borrow() *worker { return in.workers.Get().(*worker) }

func (in *interpreter) release(w *worker) {
	w.history.History = nil // a policy must not keep it
	in.workers.Put(w)
}

// worker is what one call needs, kept for the next so that calls seldom allocate.
type worker struct {
	*interpreter
	thread        starlark.Thread
	args          starlark.Tuple
	history       history
	codec         codec
	probabilities []float64
	rewards       [1 << rewardBits]starlark.Value // recent ones, by a hash

	// The state of the fast path.
	variables []operand
	result    operand
	returned  mixture
	item      starlark.Value
	givenUp   int

	builtinCalls int // that the fast path has made, for effort
}

const rewardBits = 8

func (in *interpreter) newWorker() *worker {
	w := &worker{interpreter: in, variables: make([]operand, in.variableCount)}
	w.history.attach(w)
	w.thread.SetMaxExecutionSteps(MaxSteps)
	w.thread.Print = func(*starlark.Thread, string) {}
	w.thread.Load = func(*starlark.Thread, string) (starlark.StringDict, error) {
		return nil, errors.New("a script is one file, and cannot load others")
	}
	return w
}

// reward returns r as a Starlark value. Making a new one allocates.
func (w *worker) reward(r float64) starlark.Value {
	slot := &w.rewards[math.Float64bits(r)*0x9e3779b97f4a7c15>>(64-rewardBits)]
	if old, ok := (*slot).(starlark.Float); !ok || math.Float64bits(float64(old)) != math.Float64bits(r) {
		*slot = starlark.Float(r)
	}
	return *slot
}

// call runs fn with a fresh allowance of steps.
func (w *worker) call(fn starlark.Value, args ...starlark.Value) (result starlark.Value, err error) {
	defer func() {
		// Starlark's built-ins panic on some absurd arguments.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s: the interpreter failed: %v", w.filename, cause)
		}
		if err != nil {
			w.thread.Uncancel()
		}
	}()
	w.thread.Steps, w.args = 0, append(w.args[:0], args...)
	if result, err = starlark.Call(&w.thread, fn, w.args, nil); err != nil {
		return nil, w.runError(err)
	}
	return result, nil
}

// remember calls a function that returns a memory.
func (w *worker) remember(fn *starlark.Function, args ...starlark.Value) (any, error) {
	if result, ok := w.fastCall(fn, args); ok {
		if memory, err := w.codec.encode(result); err == nil {
			return memory, nil
		}
	}
	result, err := w.call(fn, args...)
	if err != nil {
		return nil, err
	}
	memory, err := w.codec.encode(result)
	if err != nil {
		return nil, errorAt(fn.Position(), "%s returned a memory that %w", fn.Name(), err)
	}
	return memory, nil
}

// update calls the function that takes a step into a memory.
func (w *worker) update(fn *starlark.Function, memory any, a int, r float64, s int) (any, error) {
	return w.remember(fn, w.codec.decode(memory), w.actions.value(a), w.reward(r), w.states.value(s))
}

// choose calls a function that returns a choice of action in state s.
func (w *worker) choose(fn *starlark.Function, s int, args ...starlark.Value) (policy.Distribution, error) {
	if result, ok := w.fastCall(fn, args); ok {
		if d, err := w.distribution(result, s); err == nil {
			return d, nil
		}
	}
	result, err := w.call(fn, args...)
	if err != nil {
		return nil, err
	}
	d, err := w.distribution(result, s)
	if err != nil {
		return nil, errorAt(fn.Position(), "%s returned %s: %w", fn.Name(), describe(result), err)
	}
	return d, nil
}

func (w *worker) distribution(result starlark.Value, s int) (policy.Distribution, error) {
	switch result := result.(type) {
	case starlark.String, starlark.Int:
		a, err := w.actions.index(result)
		if err != nil {
			return nil, err
		}
		return policy.Take(a), w.model.CheckAction(s, a)
	case *starlark.Dict:
		return w.dict(result, s)
	case *mixture:
		return w.mixture(result, s)
	case starlark.NoneType:
		return nil, errors.New("every path through it must return an action or a dict of action probabilities")
	}
	return nil, errors.New("it must return an action or a dict of action probabilities")
}

func (w *worker) dict(dict *starlark.Dict, s int) (policy.Distribution, error) {
	w.charge(mixtureSteps)
	m := &w.returned
	m.actions, m.probabilities = m.actions[:0], m.probabilities[:0]
	for action, probability := range dict.Entries() {
		p, ok := starlark.AsFloat(probability)
		if !ok {
			return nil, fmt.Errorf("the probability of %s is %s, not a number", describe(action), describe(probability))
		}
		m.actions, m.probabilities = append(m.actions, action), append(m.probabilities, p)
	}
	return w.mixture(m, s)
}

func (w *worker) mixture(m *mixture, s int) (d policy.Distribution, err error) {
	d = make(policy.Distribution, len(m.actions))
	for i, action := range m.actions {
		if d[i].Action, err = w.actions.index(action); err != nil {
			return nil, err
		}
		d[i].P = m.probabilities[i]
	}
	// The caller checks too, but could not name the script's line.
	w.probabilities, err = d.Probabilities(w.model, s, w.probabilities)
	return d, err
}
