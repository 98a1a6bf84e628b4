package script

import (
	"math"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// operand is a Starlark value in the fast path, where numbers need no allocation.
type operand struct {
	kind   kind
	number float64
	value  starlark.Value // may be nil unless the kind is other
}

type kind uint8

const (
	unset kind = iota // a variable that has no value yet
	other
	boolean
	integer // within ±largestInteger
	float
)

const largestInteger = 1 << 30

func whole(n int) operand { return operand{kind: integer, number: float64(n)} }

func truth(b bool) operand {
	if b {
		return operand{kind: boolean, number: 1}
	}
	return operand{kind: boolean}
}

func unbox(v starlark.Value) operand {
	switch x := v.(type) {
	case starlark.Int:
		if n, ok := x.Int64(); ok && n >= -largestInteger && n <= largestInteger {
			return operand{integer, float64(n), v}
		}
	case starlark.Float:
		return operand{float, float64(x), v}
	case starlark.Bool:
		return truth(bool(x))
	}
	return operand{kind: other, value: v}
}

// unboxed takes the result of one of Starlark's own operations.
func unboxed(v starlark.Value, err error) operand {
	must(err == nil && v != nil)
	return unbox(v)
}

func (x operand) box() starlark.Value {
	switch {
	case x.value != nil:
		return x.value
	case x.kind == boolean:
		return starlark.Bool(x.number != 0)
	case x.kind == integer:
		return starlark.MakeInt64(int64(x.number))
	}
	return starlark.Float(x.number)
}

func (x operand) isTrue() bool {
	if x.kind == other {
		return bool(x.value.Truth())
	}
	return x.number != 0
}

// isNumber leaves out NaN, which Starlark orders in its own way.
func (x operand) isNumber() bool { return x.kind >= integer && !math.IsNaN(x.number) }

func compare(op syntax.Token, x, y operand) bool {
	if !x.isNumber() || !y.isNumber() {
		holds, err := starlark.Compare(op, x.box(), y.box())
		must(err == nil)
		return holds
	}
	switch op {
	case syntax.EQL:
		return x.number == y.number
	case syntax.NEQ:
		return x.number != y.number
	case syntax.LT:
		return x.number < y.number
	case syntax.LE:
		return x.number <= y.number
	case syntax.GT:
		return x.number > y.number
	}
	return x.number >= y.number
}

func arithmetic(op syntax.Token, x, y operand) operand {
	if x.isNumber() && y.isNumber() {
		r, ints := operand{kind: max(x.kind, y.kind)}, x.kind == integer && y.kind == integer
		switch {
		case op == syntax.PLUS:
			r.number = x.number + y.number
		case op == syntax.MINUS:
			r.number = x.number - y.number
		case op == syntax.STAR:
			r.number = x.number * y.number
		case op == syntax.SLASH && y.number != 0:
			r.kind, r.number = float, x.number/y.number
		case op == syntax.SLASHSLASH && ints && y.number != 0:
			r.number = math.Floor(x.number / y.number) // exact, for integers this small
		case op == syntax.PERCENT && ints && y.number != 0:
			r.number = x.number - y.number*math.Floor(x.number/y.number)
		default:
			r.kind = unset
		}
		if r.kind == float {
			return r
		} else if r.kind == integer && math.Abs(r.number) <= largestInteger {
			return whole(int(r.number)) // and never -0
		}
	}
	return unboxed(starlark.Binary(op, x.box(), y.box()))
}

// item returns v[i], for i in range.
func (v *view) item(i int) operand {
	if v.labels == nil {
		return operand{kind: float, number: v.worker.history.Rewards[i]}
	}
	return v.labels.operand(v.indices()[i])
}

func (l *labels) operand(i int) operand {
	if l.values == nil {
		return whole(i)
	}
	return unbox(l.values[i])
}

// position returns the place among n items that an index names.
func position(index operand, n int) int {
	i := int(index.number)
	if i < 0 {
		i += n
	}
	must(index.kind == integer && i >= 0 && i < n)
	return i
}

func itemOf(x, index operand) operand {
	switch x := x.value.(type) {
	case *view:
		return x.item(position(index, x.Len()))
	case starlark.Mapping:
		v, found, err := x.Get(index.box())
		must(found)
		return unboxed(v, err)
	case starlark.Indexable:
		return unbox(x.Index(position(index, x.Len())))
	}
	panic(unusual{})
}

func setItem(x, index, item operand) {
	switch x := x.value.(type) {
	case *starlark.Dict:
		must(x.SetKey(index.box(), item.box()) == nil)
	case *starlark.List:
		must(x.SetIndex(position(index, x.Len()), item.box()) == nil)
	default:
		panic(unusual{})
	}
}

// each visits the items of x until visit returns something other than carryOn.
func (w *worker) each(x operand, cost uint64, visit func(w *worker, item operand) flow) flow {
	if v, ok := x.value.(*view); ok {
		for i := range v.Len() {
			w.spend(cost)
			if f := visit(w, v.item(i)); f != carryOn {
				return f
			}
		}
		return carryOn
	}
	items := starlark.Iterate(x.box())
	must(items != nil)
	defer items.Done()
	for items.Next(&w.item) {
		w.spend(cost)
		if f := visit(w, unbox(w.item)); f != carryOn {
			return f
		}
	}
	return carryOn
}

// mixture is a dict of action probabilities that is returned as soon as it is
// written, and so need not be a hash table.
type mixture struct {
	fixed
	actions       []starlark.Value
	probabilities []float64
}

func (*mixture) Type() string   { return "dict" }
func (*mixture) String() string { return "a dict" }
