// Package policy defines how actions are chosen.
//
// A [Policy] is π(a|H_t): any function from the history to a distribution over
// the available actions. It draws no random numbers; the sampler does. Write
// one as a [Func] of the whole history, or as a [Memory] that is updated at
// each step. A [Table] is a policy with finitely many (state, memory) nodes,
// which is what the tuned sampler and the linear algebra need: make one with
// [Uniform], [NewTable], [Deterministic] or [Tabulate].
package policy

import (
	"errors"
	"fmt"
	"math"

	"github.com/rollout/rollout/mdp"
)

// Policy chooses actions. It must be safe for concurrent use, give the same
// answer for the same history, and neither change nor keep h. It is never asked
// about a terminal state.
type Policy interface {
	Act(h *mdp.History) (Distribution, error)
}

// Func makes a [Policy] of a function.
type Func func(h *mdp.History) (Distribution, error)

// Act calls f.
func (f Func) Act(h *mdp.History) (Distribution, error) { return f(h) }

// Metered is an option for a [Policy] or a [Memory] that may be slow. It lets the
// default number of episodes, and the depth of a history tree, allow for that
// without looking at a clock.
type Metered interface {
	// Effort returns the work of the step after h. A one-line script's is 1.
	Effort(h *mdp.History) float64
}

// Effort returns the work of p's step after h, which is 1 unless p or its memory
// is [Metered].
func Effort(p Policy, h *mdp.History) float64 {
	meter, ok := p.(Metered)
	if memory, hasMemory := MemoryOf(p); hasMemory {
		meter, ok = memory.(Metered)
	}
	if !ok {
		return 1
	}
	return meter.Effort(h)
}

// Choice is an action and its probability.
type Choice struct {
	Action int
	P      float64
}

// Distribution gives actions their probabilities; an action left out has none.
// Whoever receives one must not change it, so a policy may return it many times.
type Distribution []Choice

// Take returns the distribution that is certain of action a.
func Take(a int) Distribution {
	if a >= 0 && a < len(certain) {
		return certain[a : a+1 : a+1]
	}
	return Distribution{{Action: a, P: 1}}
}

// certain saves Take an allocation at each step.
var certain = func() Distribution {
	d := make(Distribution, 1024)
	for a := range d {
		d[a] = Choice{Action: a, P: 1}
	}
	return d
}()

// Probabilities checks that d is a distribution over the actions of state s,
// and returns it as one probability for each of m.Available(s), divided by their
// sum. It overwrites buffer if that is large enough.
func (d Distribution) Probabilities(m *mdp.Model, s int, buffer []float64) ([]float64, error) {
	p := append(buffer[:0], make([]float64, len(m.Available(s)))...)
	total := 0.0
	for _, c := range d {
		if !(c.P >= 0) || math.IsInf(c.P, 0) {
			return nil, fmt.Errorf("in state %q, %v is not a probability", m.States().Name(s), c.P)
		}
		if c.P == 0 {
			continue
		}
		i, ok := m.Position(s, c.Action)
		if !ok {
			return nil, m.CheckAction(s, c.Action)
		}
		p[i] += c.P
		total += c.P
	}
	divisor, ok := mdp.Divisor(total, len(d))
	if !ok {
		return nil, fmt.Errorf("in state %q, the action probabilities sum to %.6g, not 1", m.States().Name(s), total)
	}
	if divisor != 1 {
		for i := range p {
			p[i] /= divisor
		}
	}
	return p, nil
}

// Error is a policy's failure, with the history that led to it.
type Error struct {
	Err     error
	History string
}

func (e *Error) Error() string { return fmt.Sprintf("%v\n  after the history: %s", e.Err, e.History) }

// Unwrap returns the policy's own error.
func (e *Error) Unwrap() error { return e.Err }

// Failed adds the history h to a policy's error, unless it has one already.
func Failed(m *mdp.Model, h *mdp.History, err error) error {
	if _, ok := errors.AsType[*Error](err); ok {
		return err
	}
	return &Error{Err: err, History: m.FormatHistory(h, 8)}
}
