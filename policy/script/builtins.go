package script

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"

	starlarkmath "go.starlark.net/lib/math"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// builtins returns the names that a script has beyond Starlark's own.
func (in *interpreter) builtins() starlark.StringDict {
	return starlark.StringDict{
		"math":    starlarkmath.Module,
		"actions": starlark.NewBuiltin("actions", in.available),
		"sum":     starlark.NewBuiltin("sum", sum),
		"round":   starlark.NewBuiltin("round", round),
		"pow":     starlark.NewBuiltin("pow", pow),
		"divmod":  starlark.NewBuiltin("divmod", divmod),
		"range":   starlark.NewBuiltin("range", boundedRange),
	}
}

// available is actions(state). The list is new, so the script may change it.
func (in *interpreter) available(thread *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	state, err := onlyArgument(b, args, kwargs)
	if err != nil {
		return nil, err
	}
	s, err := in.states.index(state)
	if err != nil {
		return nil, fmt.Errorf("actions: %w", err)
	}
	available := in.model.Available(s)
	thread.Steps += uint64(callSteps + len(available))
	items := make([]starlark.Value, len(available))
	for i, a := range available {
		items[i] = in.actions.value(a)
	}
	return starlark.NewList(items), nil
}

// onlyArgument does without starlark.UnpackArgs, which allocates.
func onlyArgument(b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	if len(args) != 1 || len(kwargs) != 0 {
		return nil, fmt.Errorf("%s takes one argument, without a keyword", b.Name())
	}
	return args[0], nil
}

func countMethod(count func(starlark.Value) (int, error)) starlark.Value {
	return starlark.NewBuiltin("count", func(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		x, err := onlyArgument(b, args, kwargs)
		if err != nil {
			return nil, err
		}
		n, err := count(x)
		return starlark.MakeInt(n), err
	})
}

// sum adds from the left, and counts True as 1.
func sum(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	if len(args) == 1 && len(kwargs) == 0 {
		if v, ok := args[0].(*view); ok && v.labels == nil && v.Len() > 0 {
			v.worker.charge(callSteps + v.Len()/scansPerStep)
			total := 0.0
			for _, r := range v.worker.history.Rewards {
				total += r
			}
			return starlark.Float(total), nil
		}
	}
	var items starlark.Iterable
	var total starlark.Value = starlark.MakeInt(0)
	err := starlark.UnpackArgs(b.Name(), args, kwargs, "iterable", &items, "start?", &total)
	if err != nil {
		return nil, err
	}
	for item := range starlark.Elements(items) {
		switch item {
		case starlark.True:
			item = starlark.MakeInt(1)
		case starlark.False:
			item = starlark.MakeInt(0)
		}
		if total, err = starlark.Binary(syntax.PLUS, total, item); err != nil {
			return nil, fmt.Errorf("sum: %w", err)
		}
	}
	return total, nil
}

// round takes halves to the even neighbour. It gives an int unless told how
// many digits to keep.
func round(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var number starlark.Value
	var digits uint8
	if err := starlark.UnpackArgs(b.Name(), args, kwargs, "number", &number, "ndigits?", &digits); err != nil {
		return nil, err
	}
	switch x := number.(type) {
	case starlark.Int:
		return x, nil
	case starlark.Float:
		if len(args)+len(kwargs) == 1 {
			return starlark.NumberToInt(starlark.Float(math.RoundToEven(float64(x))))
		}
		rounded, err := strconv.ParseFloat(strconv.FormatFloat(float64(x), 'f', int(digits), 64), 64)
		return starlark.Float(rounded), err
	}
	return nil, fmt.Errorf("round: %s is not a number", describe(number))
}

// pow stands in for **, which Starlark lacks. Whole numbers stay whole.
func pow(thread *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var x, y starlark.Value
	if err := starlark.UnpackPositionalArgs(b.Name(), args, kwargs, 2, &x, &y); err != nil {
		return nil, err
	}
	base, wholeBase := x.(starlark.Int)
	exponent, wholeExponent := y.(starlark.Int)
	if !wholeBase || !wholeExponent || exponent.Sign() < 0 {
		return starlark.Call(thread, starlarkmath.Module.Members["pow"], args, nil)
	}
	const mostBits = 1 << 16
	if float64(base.BigInt().BitLen()-1)*float64(exponent.Float()) > mostBits {
		return nil, errors.New("pow: the result is too large")
	}
	return starlark.MakeBigInt(new(big.Int).Exp(base.BigInt(), exponent.BigInt(), nil)), nil
}

func divmod(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var x, y starlark.Value
	if err := starlark.UnpackPositionalArgs(b.Name(), args, kwargs, 2, &x, &y); err != nil {
		return nil, err
	}
	quotient, err := starlark.Binary(syntax.SLASHSLASH, x, y)
	if err != nil {
		return nil, err
	}
	remainder, err := starlark.Binary(syntax.PERCENT, x, y)
	return starlark.Tuple{quotient, remainder}, err
}

// boundedRange refuses a range that no loop could finish: list or max would
// walk all of it in what counts as one step.
func boundedRange(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	numbers, err := starlark.Universe["range"].(*starlark.Builtin).CallInternal(thread, args, kwargs)
	if err == nil && uint(starlark.Len(numbers)) > MaxSteps {
		return nil, fmt.Errorf("range: more than the limit of %d numbers", MaxSteps)
	}
	return numbers, err
}
