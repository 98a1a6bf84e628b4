package script

import (
	"slices"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// flow says what follows a statement.
type flow uint8

const (
	carryOn flow = iota
	continued
	broke
	returned // with the worker's result
)

type statement func(w *worker) flow

func (s scope) block(list []syntax.Stmt) statement {
	statements := make([]statement, len(list))
	for i, stmt := range list {
		statements[i] = s.statement(stmt)
	}
	if len(statements) == 1 {
		return statements[0]
	}
	return func(w *worker) flow {
		for _, do := range statements {
			if f := do(w); f != carryOn {
				return f
			}
		}
		return carryOn
	}
}

func (s scope) statement(stmt syntax.Stmt) statement {
	switch stmt := stmt.(type) {
	case *syntax.ExprStmt:
		x := s.expression(stmt.X)
		return func(w *worker) flow { x(w); return carryOn }
	case *syntax.BranchStmt:
		f := map[syntax.Token]flow{syntax.PASS: carryOn, syntax.CONTINUE: continued, syntax.BREAK: broke}[stmt.Token]
		return func(*worker) flow { return f }
	case *syntax.ReturnStmt:
		x := s.result(stmt.Result)
		return func(w *worker) flow { w.result = x(w); return returned }
	case *syntax.IfStmt:
		condition, then, otherwise := s.expression(stmt.Cond), s.block(stmt.True), s.block(stmt.False)
		return func(w *worker) flow {
			if condition(w).isTrue() {
				return then(w)
			}
			return otherwise(w)
		}
	case *syntax.ForStmt:
		return s.loop(stmt.Vars, stmt.X, s.block(stmt.Body), cost(stmt))
	case *syntax.AssignStmt:
		return s.assignment(stmt)
	}
	panic(unusual{})
}

func (s scope) loop(variables, items syntax.Expr, body statement, cost uint64) statement {
	x, assign := s.expression(items), s.target(variables)
	visit := func(w *worker, item operand) flow {
		assign(w, item)
		if f := body(w); f != continued {
			return f
		}
		return carryOn
	}
	return func(w *worker) flow {
		if w.each(x(w), cost, visit) == returned {
			return returned
		}
		return carryOn
	}
}

func (s scope) assignment(stmt *syntax.AssignStmt) statement {
	right := s.expression(stmt.RHS)
	if stmt.Op == syntax.EQ {
		assign := s.target(stmt.LHS)
		return func(w *worker) flow { assign(w, right(w)); return carryOn }
	}
	op := stmt.Op - syntax.PLUS_EQ + syntax.PLUS
	update := func(w *worker, old operand) operand {
		must(old.kind != other) // a list or a dict would change in place
		return arithmetic(op, old, right(w))
	}
	if e, ok := stmt.LHS.(*syntax.IndexExpr); ok {
		container, index := s.expression(e.X), s.expression(e.Y)
		return func(w *worker) flow {
			x, i := container(w), index(w)
			setItem(x, i, update(w, itemOf(x, i)))
			return carryOn
		}
	}
	_, isVariable := stmt.LHS.(*syntax.Ident)
	must(isVariable)
	left, assign := s.expression(stmt.LHS), s.target(stmt.LHS)
	return func(w *worker) flow { assign(w, update(w, left(w))); return carryOn }
}

// target compiles the left side of an assignment.
func (s scope) target(e syntax.Expr) func(w *worker, x operand) {
	switch e := e.(type) {
	case *syntax.ParenExpr:
		return s.target(e.X)
	case *syntax.Ident:
		binding := e.Binding.(*resolve.Binding)
		must(binding.Scope == resolve.Local)
		place := s.first + binding.Index
		return func(w *worker, x operand) { w.variables[place] = x }
	case *syntax.IndexExpr:
		container, index := s.expression(e.X), s.expression(e.Y)
		return func(w *worker, x operand) { setItem(container(w), index(w), x) }
	case *syntax.TupleExpr:
		var parts []func(*worker, operand)
		for _, part := range e.List {
			parts = append(parts, s.target(part))
		}
		return func(w *worker, x operand) {
			tuple, ok := x.value.(starlark.Tuple)
			must(ok && len(tuple) == len(parts))
			for i, assign := range parts {
				assign(w, unbox(tuple[i]))
			}
		}
	}
	panic(unusual{})
}

// result compiles what a return statement returns.
func (s scope) result(e syntax.Expr) expression {
	switch e := e.(type) {
	case nil:
		return constant(starlark.None)
	case *syntax.CondExpr:
		return conditional(s.expression(e.Cond), s.result(e.True), s.result(e.False))
	case *syntax.DictExpr:
		if s.chooses {
			return s.mixture(e)
		}
	}
	return s.expression(e)
}

func (s scope) mixture(e *syntax.DictExpr) expression {
	keys, values := s.dictEntries(e)
	return func(w *worker) operand {
		m := &w.returned
		m.actions, m.probabilities = m.actions[:0], m.probabilities[:0]
		for i := range keys {
			action, p := keys[i](w).box(), values[i](w)
			_, isText := action.(starlark.String)
			must(p.isNumber() && (isText || unbox(action).kind == integer) && !slices.Contains(m.actions, action)) // no key twice
			m.actions, m.probabilities = append(m.actions, action), append(m.probabilities, p.number)
		}
		return operand{kind: other, value: m}
	}
}
