package script

import (
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// mostArguments is the most parameters that a compiled function has.
const mostArguments = 6

func (s scope) call(e *syntax.CallExpr) expression {
	var args, named []expression
	var names []starlark.Value
	for _, arg := range e.Args {
		if keyword, ok := arg.(*syntax.BinaryExpr); ok && keyword.Op == syntax.EQ {
			names, named = append(names, starlark.String(keyword.X.(*syntax.Ident).Name)), append(named, s.expression(keyword.Y))
		} else {
			args = append(args, s.expression(arg))
		}
	}
	if len(named) == 0 {
		if direct := s.directCall(s.fixedValue(e.Fn), args); direct != nil {
			return direct
		}
	}
	callee := s.expression(e.Fn)
	return func(w *worker) operand {
		fn, positional := callee(w).box(), boxAll(w, args)
		var keywords []starlark.Tuple
		for i, name := range names {
			keywords = append(keywords, starlark.Tuple{name, named[i](w).box()})
		}
		w.builtinCalls++
		return unboxed(starlark.Call(&w.thread, fn, positional, keywords))
	}
}

// directCall compiles a call of the script's own function, or of one of the
// commonest built-ins. For any other it returns nil.
func (s scope) directCall(callee starlark.Value, args []expression) expression {
	switch fn := callee.(type) {
	case *starlark.Function:
		f := s.helper(fn)
		must(f != nil && f.parameters == len(args))
		return func(w *worker) operand {
			var operands [mostArguments]operand
			for i, arg := range args {
				operands[i] = arg(w)
			}
			return f.call(w, operands[:len(args)])
		}
	case *starlark.Builtin:
		switch name := fn.Name(); {
		case starlark.Universe[name] != callee:
		case name == "len" && len(args) == 1:
			return func(w *worker) operand {
				n := starlark.Len(args[0](w).box())
				must(n >= 0)
				return whole(n)
			}
		case slices.Contains([]string{"min", "max"}, name) && len(args) == 2:
			better := map[string]syntax.Token{"min": syntax.LT, "max": syntax.GT}[name]
			return func(w *worker) operand {
				x, y := args[0](w), args[1](w)
				if compare(better, y, x) {
					return y
				}
				return x
			}
		}
	}
	return nil
}
