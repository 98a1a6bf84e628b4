package script

import (
	"math"
	"strconv"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// rewrite changes a script's syntax tree in three places where Starlark has no
// hook and would surprise someone who knows Python:
//
//   - Values of different types are unequal, so history.actions == ["wait"]
//     would be quietly false. A view that is compared becomes a list first.
//   - A float is compared with an int through big rationals, so reward > 0 would
//     cost more than the rest of a call. The int becomes a float, if that is exact.
//   - Lists and tuples have no count method.
//
// Each change passes an operand through a [filter], which is added to predeclared.
func rewrite(file *syntax.File, predeclared starlark.StringDict) {
	r := rewriter{predeclared}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch e := node.(type) {
		case *syntax.BinaryExpr:
			r.comparison(e)
		case *syntax.DotExpr:
			if e.Name.Name == "count" {
				e.X = r.through(withCount, e.X, e.Dot)
			}
		}
		return true
	})
}

// filter is a function that a script applies as "filter | x". Unlike a call,
// an operator allocates nothing.
type filter struct {
	fixed
	apply func(starlark.Value) (starlark.Value, error)
	// If it compares x with a whole number, the fast path can do that itself.
	comparison syntax.Token
	bound      int64
}

func (*filter) Type() string   { return "filter" }
func (*filter) String() string { return "filter" }

func (f *filter) Binary(_ syntax.Token, x starlark.Value, _ starlark.Side) (starlark.Value, error) {
	return f.apply(x)
}

type rewriter struct{ predeclared starlark.StringDict }

// through returns an expression for apply(x), whose errors are reported at pos.
func (r rewriter) through(apply func(starlark.Value) (starlark.Value, error), x syntax.Expr, pos syntax.Position) *syntax.BinaryExpr {
	return r.filter(&filter{apply: apply}, x, pos)
}

func (r rewriter) filter(f *filter, x syntax.Expr, pos syntax.Position) *syntax.BinaryExpr {
	name := "$" + strconv.Itoa(len(r.predeclared)) // no script can spell it
	r.predeclared[name] = f
	return &syntax.BinaryExpr{X: &syntax.Ident{NamePos: pos, Name: name}, OpPos: pos, Op: syntax.PIPE, Y: x}
}

func (r rewriter) comparison(e *syntax.BinaryExpr) {
	switch e.Op {
	case syntax.IN, syntax.NOT_IN:
		e.X = r.asList(e.X, math.MaxInt, e.OpPos)
	case syntax.EQL, syntax.NEQ, syntax.LT, syntax.LE, syntax.GT, syntax.GE:
		_, literalX := e.X.(*syntax.Literal)
		_, literalY := e.Y.(*syntax.Literal)
		switch n, ok := smallInt(e.Y); {
		case ok:
			*e = *r.filter(&filter{apply: compareWith(e.Op, n), comparison: e.Op, bound: n}, e.X, e.OpPos)
		case e.Op != syntax.EQL && e.Op != syntax.NEQ:
			e.X, e.Y = r.through(orderable, e.X, e.OpPos), r.through(orderable, e.Y, e.OpPos)
		case !literalX && !literalY:
			e.X, e.Y = r.asList(e.X, decisive(e.Y), e.OpPos), r.asList(e.Y, decisive(e.X), e.OpPos)
		}
	}
}

const largestExact = 1 << 53 // floats hold every whole number up to this

// smallInt returns the value of an int literal, such as 3 or -3, that a float holds exactly.
func smallInt(e syntax.Expr) (int64, bool) {
	sign := int64(1)
	if minus, ok := e.(*syntax.UnaryExpr); ok && minus.Op == syntax.MINUS {
		e, sign = minus.X, -1
	}
	if literal, ok := e.(*syntax.Literal); ok {
		n, ok := literal.Value.(int64)
		return sign * n, ok && n <= largestExact
	}
	return 0, false
}

func compareWith(op syntax.Token, n int64) func(starlark.Value) (starlark.Value, error) {
	var asInt, asFloat starlark.Value = starlark.MakeInt64(n), starlark.Float(n)
	return func(x starlark.Value) (starlark.Value, error) {
		y := asInt
		if _, ok := x.(starlark.Float); ok {
			y = asFloat
		}
		holds, err := starlark.Compare(op, x, y)
		return starlark.Bool(holds), err
	}
}

// orderable prepares an operand of < and its kin.
func orderable(x starlark.Value) (starlark.Value, error) {
	switch x := x.(type) {
	case *view:
		return x.list(), nil
	case starlark.Int:
		if n, ok := x.Int64(); ok && n >= 0 && n < int64(len(wholeFloats)) {
			return wholeFloats[n], nil
		} else if ok && n >= -largestExact && n <= largestExact {
			return starlark.Float(n), nil
		}
	}
	return x, nil
}

// wholeFloats saves orderable an allocation.
var wholeFloats = func() (floats [1024]starlark.Value) {
	for n := range floats {
		floats[n] = starlark.Float(n)
	}
	return floats
}()

// decisive returns how many items of a list settle its comparison with other.
func decisive(other syntax.Expr) int {
	if list, ok := other.(*syntax.ListExpr); ok {
		return len(list.List) + 1
	}
	return math.MaxInt
}

// asList returns e with each view in it replaced by a list of its first items.
func (r rewriter) asList(e syntax.Expr, items int, pos syntax.Position) syntax.Expr {
	var parts []syntax.Expr
	switch e := e.(type) {
	case *syntax.Literal, *syntax.SliceExpr:
	case *syntax.ParenExpr:
		e.X = r.asList(e.X, items, pos)
	case *syntax.ListExpr:
		parts = e.List
	case *syntax.TupleExpr:
		parts = e.List
	default:
		return r.through(func(x starlark.Value) (starlark.Value, error) {
			if v, ok := x.(*view); ok {
				return v.Slice(0, min(items, v.Len()), 1), nil
			}
			return x, nil
		}, e, pos)
	}
	for i, part := range parts {
		parts[i] = r.asList(part, math.MaxInt, pos)
	}
	return e
}

// withCount gives a list or a tuple the method count.
func withCount(x starlark.Value) (starlark.Value, error) {
	switch x.(type) {
	case *starlark.List, starlark.Tuple:
		return countable{x.(starlark.Indexable)}, nil
	}
	return x, nil
}

type countable struct{ starlark.Indexable }

func (c countable) AttrNames() []string                 { return []string{"count"} }
func (c countable) Attr(string) (starlark.Value, error) { return countMethod(c.count), nil }

func (c countable) count(x starlark.Value) (n int, err error) {
	for i := range c.Len() {
		same, err := starlark.Equal(c.Index(i), x)
		if err != nil {
			return 0, err
		}
		if same {
			n++
		}
	}
	return n, nil
}
