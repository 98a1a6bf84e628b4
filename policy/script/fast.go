package script

import (
	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// The fast path turns a script's functions into Go closures, which run several
// times as fast as the interpreter. It only ever short-cuts a call that succeeds.
// A function that uses something it does not know is not compiled, and a call that
// meets anything odd, or any error, is given up and made again by the interpreter.
// That is safe because calls have no effects.

// unusual is the panic that gives up a compilation or a call.
type unusual struct{}

// must gives up unless ok.
func must(ok bool) {
	if !ok {
		panic(unusual{})
	}
}

// patience is how many calls a worker gives up before it stops trying.
const patience = 64

// stepsPerNode is more than the interpreter spends on any node of a syntax tree, so a
// call that the fast path finishes within the step limit, it would finish too.
const stepsPerNode = 6

// function is a compiled function. Starlark has no recursion, so its variables have
// a fixed place among a worker's.
type function struct {
	first, variables, parameters int
	cost                         uint64
	body                         statement
}

func (f *function) call(w *worker, args []operand) operand {
	variables := w.variables[f.first:][:f.variables]
	clear(variables[copy(variables, args):])
	w.spend(f.cost)
	if f.body(w) != returned {
		return operand{kind: other, value: starlark.None}
	}
	return w.result
}

func (w *worker) spend(steps uint64) {
	w.thread.Steps += steps
	must(w.thread.Steps < MaxSteps)
}

// fastCall tries a call by the fast path.
func (w *worker) fastCall(fn *starlark.Function, args []starlark.Value) (result starlark.Value, ok bool) {
	var f *function
	for _, entry := range w.entries {
		if entry.source == fn {
			f = entry.function
		}
	}
	if f == nil || f.parameters != len(args) || w.givenUp >= patience {
		return nil, false
	}
	defer func() {
		if !ok { // the interpreter will meet the same trouble, if it is real
			_ = recover()
			w.thread.Uncancel()
			w.givenUp++
		}
	}()
	var operands [mostArguments]operand
	for i, arg := range args {
		operands[i] = unbox(arg)
	}
	w.thread.Steps = 0
	return f.call(w, operands[:len(args)]).box(), true
}

// entry is one of the functions that a policy is made of.
type entry struct {
	source *starlark.Function
	*function
}

// compiler compiles the functions of one script.
type compiler struct {
	definitions          map[syntax.Position]*syntax.DefStmt
	globals, predeclared starlark.StringDict
	helpers              map[*starlark.Function]*function // nil if it is being compiled, or cannot be
	variables            int
}

// scope is the function being compiled.
type scope struct {
	*compiler
	first   int
	chooses bool // what it returns is a choice of action, and goes nowhere else
}

// compileEntries compiles what it can of the functions that a policy may be made of.
// The file must have been resolved, and the globals frozen.
func (in *interpreter) compileEntries(file *syntax.File, globals, predeclared starlark.StringDict) {
	c := &compiler{definitions: map[syntax.Position]*syntax.DefStmt{}, globals: globals, predeclared: predeclared, helpers: map[*starlark.Function]*function{}}
	for _, s := range file.Stmts {
		if def, ok := s.(*syntax.DefStmt); ok {
			c.definitions[def.Def] = def
		}
	}
	for _, name := range []string{"start", "update", "act", "policy"} {
		if fn, ok := globals[name].(*starlark.Function); ok {
			if f := c.compile(fn, name == "act" || name == "policy"); f != nil {
				in.entries = append(in.entries, entry{fn, f})
			}
		}
	}
	in.variableCount = c.variables
}

// compile returns nil for a function that the fast path does not know.
func (c *compiler) compile(fn *starlark.Function, chooses bool) (f *function) {
	defer func() {
		if cause := recover(); cause != nil && cause != (unusual{}) {
			panic(cause)
		}
	}()
	def := c.definitions[fn.Position()]
	must(def != nil && len(def.Params) <= mostArguments)
	for _, p := range def.Params {
		_, plain := p.(*syntax.Ident)
		must(plain)
	}
	s, variables := scope{c, c.variables, chooses}, len(def.Function.(*resolve.Function).Locals)
	c.variables += variables
	return &function{first: s.first, variables: variables, parameters: len(def.Params), cost: cost(def), body: s.block(def.Body)}
}

// helper returns the compiled form of a function that another calls, or nil.
func (c *compiler) helper(fn *starlark.Function) *function {
	if _, seen := c.helpers[fn]; !seen {
		c.helpers[fn] = nil
		c.helpers[fn] = c.compile(fn, false)
	}
	return c.helpers[fn]
}

// cost bounds the interpreter's steps for one pass through a node.
func cost(root syntax.Node) (steps uint64) {
	syntax.Walk(root, func(node syntax.Node) bool {
		if node != nil {
			steps += stepsPerNode
		}
		return true
	})
	return steps
}
