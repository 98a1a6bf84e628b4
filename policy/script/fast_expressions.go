package script

import (
	"slices"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

type expression func(w *worker) operand

func constant(v starlark.Value) expression {
	x := unbox(v)
	return func(*worker) operand { return x }
}

func conditional(condition, then, otherwise expression) expression {
	return func(w *worker) operand {
		if condition(w).isTrue() {
			return then(w)
		}
		return otherwise(w)
	}
}

func (s scope) expression(e syntax.Expr) expression {
	switch e := e.(type) {
	case *syntax.ParenExpr:
		return s.expression(e.X)
	case *syntax.Literal:
		return constant(literal(e))
	case *syntax.Ident:
		return s.name(e)
	case *syntax.CondExpr:
		return conditional(s.expression(e.Cond), s.expression(e.True), s.expression(e.False))
	case *syntax.UnaryExpr:
		return s.unary(e)
	case *syntax.BinaryExpr:
		return s.binary(e)
	case *syntax.DotExpr:
		return attribute(s.expression(e.X), e.Name.Name)
	case *syntax.IndexExpr:
		x, index := s.expression(e.X), s.expression(e.Y)
		return func(w *worker) operand { return itemOf(x(w), index(w)) }
	case *syntax.SliceExpr:
		return s.slice(e)
	case *syntax.CallExpr:
		return s.call(e)
	case *syntax.TupleExpr:
		items := s.expressions(e.List)
		return func(w *worker) operand { return unbox(starlark.Tuple(boxAll(w, items))) }
	case *syntax.ListExpr:
		items := s.expressions(e.List)
		return func(w *worker) operand { return unbox(starlark.NewList(boxAll(w, items))) }
	case *syntax.DictExpr:
		return s.dict(e)
	case *syntax.Comprehension:
		return s.comprehension(e)
	}
	panic(unusual{})
}

func (s scope) expressions(list []syntax.Expr) (compiled []expression) {
	for _, e := range list {
		compiled = append(compiled, s.expression(e))
	}
	return compiled
}

func boxAll(w *worker, items []expression) []starlark.Value {
	values := make([]starlark.Value, len(items))
	for i, item := range items {
		values[i] = item(w).box()
	}
	return values
}

func literal(e *syntax.Literal) starlark.Value {
	switch v := e.Value.(type) {
	case int64:
		return starlark.MakeInt64(v)
	case float64:
		return starlark.Float(v)
	case string:
		must(e.Token == syntax.STRING)
		return starlark.String(v)
	}
	panic(unusual{})
}

// fixedValue returns the value of a name that is not a variable, or nil.
func (s scope) fixedValue(e syntax.Expr) starlark.Value {
	name, ok := e.(*syntax.Ident)
	if !ok {
		return nil
	}
	names := map[resolve.Scope]starlark.StringDict{resolve.Global: s.globals, resolve.Predeclared: s.predeclared, resolve.Universal: starlark.Universe}
	return names[name.Binding.(*resolve.Binding).Scope][name.Name]
}

func (s scope) name(e *syntax.Ident) expression {
	if v := s.fixedValue(e); v != nil {
		return constant(v)
	}
	binding := e.Binding.(*resolve.Binding)
	must(binding.Scope == resolve.Local)
	place := s.first + binding.Index
	return func(w *worker) operand {
		must(w.variables[place].kind != unset)
		return w.variables[place]
	}
}

func (s scope) unary(e *syntax.UnaryExpr) expression {
	must(e.Op != syntax.STAR && e.Op != syntax.STARSTAR)
	inner := s.expression(e.X)
	return func(w *worker) operand {
		switch x := inner(w); {
		case e.Op == syntax.NOT:
			return truth(!x.isTrue())
		case e.Op == syntax.MINUS && x.kind == integer:
			return whole(-int(x.number))
		default:
			return unboxed(starlark.Unary(e.Op, x.box()))
		}
	}
}

func (s scope) binary(e *syntax.BinaryExpr) expression {
	if f, ok := s.fixedValue(e.X).(*filter); ok {
		return filtered(f, s.expression(e.Y))
	}
	op, x, y := e.Op, s.expression(e.X), s.expression(e.Y)
	switch op {
	case syntax.AND, syntax.OR:
		return func(w *worker) operand {
			if left := x(w); left.isTrue() == (op == syntax.OR) {
				return left
			}
			return y(w)
		}
	case syntax.EQL, syntax.NEQ, syntax.LT, syntax.LE, syntax.GT, syntax.GE:
		return func(w *worker) operand { return truth(compare(op, x(w), y(w))) }
	}
	return func(w *worker) operand { return arithmetic(op, x(w), y(w)) }
}

// filtered applies one of the filters that rewrite put in. Those that are not
// comparisons keep a number's value.
func filtered(f *filter, inner expression) expression {
	bound := operand{kind: float, number: float64(f.bound)}
	return func(w *worker) operand {
		switch x := inner(w); {
		case !x.isNumber():
			return unboxed(f.apply(x.box()))
		case f.comparison != syntax.ILLEGAL:
			return truth(compare(f.comparison, x, bound))
		default:
			return x
		}
	}
}

func attribute(inner expression, name string) expression {
	return func(w *worker) operand {
		switch x := inner(w).box().(type) {
		case *history:
			switch name {
			case "t":
				return whole(x.T())
			case "state":
				return w.states.operand(x.State())
			}
			return unboxed(x.Attr(name))
		case starlark.HasAttrs:
			return unboxed(x.Attr(name))
		}
		panic(unusual{})
	}
}

func (s scope) slice(e *syntax.SliceExpr) expression {
	must(e.Step == nil)
	end := func(e syntax.Expr, missing int) expression {
		if e == nil {
			return constant(starlark.MakeInt(missing))
		}
		return s.expression(e)
	}
	inner, lower, upper := s.expression(e.X), end(e.Lo, 0), end(e.Hi, largestInteger-1)
	return func(w *worker) operand {
		x, ok := inner(w).value.(starlark.Sliceable)
		from, to := lower(w), upper(w)
		must(ok && from.kind == integer && to.kind == integer)
		clamp := func(i int) int {
			if i < 0 {
				i += x.Len()
			}
			return min(max(i, 0), x.Len())
		}
		first := clamp(int(from.number))
		return unbox(x.Slice(first, max(first, clamp(int(to.number))), 1))
	}
}

func (s scope) dictEntries(e *syntax.DictExpr) (keys, values []expression) {
	for _, item := range e.List {
		entry := item.(*syntax.DictEntry)
		keys, values = append(keys, s.expression(entry.Key)), append(values, s.expression(entry.Value))
	}
	return keys, values
}

func (s scope) dict(e *syntax.DictExpr) expression {
	keys, values := s.dictEntries(e)
	return func(w *worker) operand {
		dict := starlark.NewDict(len(keys))
		for i := range keys {
			must(dict.SetKey(keys[i](w).box(), values[i](w).box()) == nil && dict.Len() == i+1) // no key twice
		}
		return unbox(dict)
	}
}

// comprehension keeps what it is building in a variable of its own.
func (s scope) comprehension(e *syntax.Comprehension) expression {
	place := s.variables
	s.variables++
	var body statement
	if entry, ok := e.Body.(*syntax.DictEntry); ok {
		key, value := s.expression(entry.Key), s.expression(entry.Value)
		body = func(w *worker) flow { setItem(w.variables[place], key(w), value(w)); return carryOn }
	} else {
		item := s.expression(e.Body)
		body = func(w *worker) flow {
			must(w.variables[place].value.(*starlark.List).Append(item(w).box()) == nil)
			return carryOn
		}
	}
	for _, clause := range slices.Backward(e.Clauses) {
		if loop, ok := clause.(*syntax.ForClause); ok {
			body = s.loop(loop.Vars, loop.X, body, cost(e))
			continue
		}
		condition, then := s.expression(clause.(*syntax.IfClause).Cond), body
		body = func(w *worker) flow {
			if condition(w).isTrue() {
				return then(w)
			}
			return carryOn
		}
	}
	return func(w *worker) operand {
		if e.Curly {
			w.variables[place] = unbox(new(starlark.Dict))
		} else {
			w.variables[place] = unbox(starlark.NewList(nil))
		}
		body(w)
		return w.variables[place]
	}
}
