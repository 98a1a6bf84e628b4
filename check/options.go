package check

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/rollout/rollout/estimator"
	"github.com/rollout/rollout/mdp"
	"github.com/rollout/rollout/sim"
)

// Quantity is something that can be both sampled and computed.
type Quantity string

// The quantities.
const (
	J         Quantity = "j"         // the expected return from the start
	V         Quantity = "v"         // the same from each state
	Q         Quantity = "q"         // the same from each state, with the first action forced
	Occupancy Quantity = "occupancy" // Σ γ^t·P(S_t = s), from the start
	Gradient  Quantity = "gradient"  // of J, by the softmax logit of each state and action
)

// Quantities returns every quantity, in the order that their rows come in.
func Quantities() []Quantity { return []Quantity{J, V, Q, Occupancy, Gradient} }

// IsReturn reports whether each row of q has episodes of its own, of which it is
// the mean return. The rows of the other quantities share the start's episodes.
func (q Quantity) IsReturn() bool { return q == J || q == V || q == Q }

// Options say what to compute. The zero value asks for J, v and q at the model's
// own γ and start, with as many episodes as about two seconds of one core allow.
type Options struct {
	Discount *float64  // γ; nil means the model's
	Start    mdp.Start // μ or ν; nil means the model's, else uniform over all states
	// Of lists the quantities. Nil means J, V and Q; if that is too many rows to
	// sample well, J and a seeded choice of the others.
	Of []Quantity
	// States, if not empty, keeps only the rows of these states, and J only if Of
	// names it.
	States []int
	// Estimators gives J, V and Q a row for each; nil means sim.Realised.
	Estimators []sim.Estimator
	// FalseAlarm bounds the probability of the verdict "disagree" when nothing is
	// wrong; 0 means 0.001.
	FalseAlarm float64
	estimator.Sampling
	// Watch, if not nil, is called as sampling begins, with a function that any
	// goroutine may call for the episodes drawn and planned. What it returns is
	// called as sampling ends.
	Watch func(progress func() (done, total int64)) (stop func()) `json:"-"`

	// replaceSampler lets tests plant faults.
	replaceSampler func(rules sim.Rules, honest sim.Sampler) sim.Sampler
}

// ErrNoDiscount means that neither the model nor the options give γ.
var ErrNoDiscount = errors.New("the model has no discount of its own; give gamma, such as 0.95")

// DiscountFor returns the γ that the options give for m.
func (o Options) DiscountFor(m *mdp.Model) (float64, error) {
	if o.Discount != nil {
		return *o.Discount, mdp.CheckDiscount(*o.Discount)
	}
	if gamma, ok := m.Discount(); ok {
		return gamma, nil
	}
	return 0, ErrNoDiscount
}

// startFor returns the start that the options give for m.
func (o Options) startFor(m *mdp.Model) (mdp.Start, error) {
	switch {
	case o.Start != nil:
		return m.NewStart(o.Start)
	case m.Start() != nil:
		return m.Start(), nil
	}
	return m.UniformStart(), nil
}

// resolve validates the options against m, and fills in their defaults.
func (o Options) resolve(m *mdp.Model) (Options, error) {
	gamma, gammaErr := o.DiscountFor(m)
	start, startErr := o.startFor(m)
	if err := cmp.Or(o.Validate(), gammaErr, startErr); err != nil {
		return o, err
	}
	for _, q := range o.Of {
		if !slices.Contains(Quantities(), q) {
			return o, fmt.Errorf("there is no quantity %q; choose from %v", q, Quantities())
		}
	}
	for _, s := range o.States {
		if s < 0 || s >= m.NumStates() {
			return o, fmt.Errorf("there is no state with index %d; the model has %d", s, m.NumStates())
		}
	}
	for _, e := range o.Estimators {
		if e < sim.Realised || e > sim.Geometric {
			return o, fmt.Errorf("there is no estimator %d", e)
		}
	}
	if !(o.FalseAlarm >= 0 && o.FalseAlarm < 1) {
		return o, fmt.Errorf("the false-alarm rate is %v, but must be between 0 and 1", o.FalseAlarm)
	}
	o.Discount = &gamma
	o.Start = start
	o.FalseAlarm = cmp.Or(o.FalseAlarm, 0.001)
	o.Settings = o.WithDefaults()
	o.States, o.Estimators = sortedSet(o.States), sortedSet(o.Estimators)
	if len(o.Estimators) == 0 {
		o.Estimators = []sim.Estimator{sim.Realised}
	}
	return o, nil
}

func sortedSet[T cmp.Ordered](values []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}
