package script

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"

	"go.starlark.net/starlark"
)

// packed is a tuple or a huge int, in a form that can be a map key. Each item is
// a tag and its contents. Being a string also lets policy.Tabulate weigh it.
type packed string

// String writes the memory as Starlark would.
func (p packed) String() string {
	r := reader{rest: string(p)}
	return r.value().String()
}

const (
	tagNone = iota
	tagFalse
	tagTrue
	tagInt    // the number, in zigzag form
	tagFloat  // its eight bytes
	tagBigInt // the length, then hexadecimal digits
	tagString // the length, then the bytes
	tagBytes  // likewise
	tagTuple  // the length, then the items
)

// codec turns a script's memories into comparable Go values, and back. Values
// that a script can tell apart, such as 1 and 1.0, stay different.
type codec struct {
	buffer []byte

	// act and update are given the same memory in turn, so unpack it once.
	last     packed
	unpacked starlark.Value
}

// encode's errors complete the sentence "f returned a memory that ...".
func (c *codec) encode(v starlark.Value) (any, error) {
	c.buffer = c.buffer[:0]
	if err := c.pack(v, 0); err != nil {
		return nil, err
	}
	switch x := v.(type) {
	case starlark.Int:
		if n, ok := x.Int64(); ok {
			return n, nil
		}
	case starlark.Float:
		return x + 0, nil // -0 equals 0 as a key, so it must act as 0 too
	case starlark.NoneType, starlark.Bool, starlark.String, starlark.Bytes:
		return v, nil
	}
	return packed(c.buffer), nil
}

func (c *codec) decode(memory any) starlark.Value {
	switch x := memory.(type) {
	case int64:
		return starlark.MakeInt64(x)
	case packed:
		if x != c.last {
			r := reader{rest: string(x)}
			c.last, c.unpacked = x, r.value()
		}
		return c.unpacked
	}
	return memory.(starlark.Value)
}

func (c *codec) pack(v starlark.Value, depth int) error {
	switch v := v.(type) {
	case starlark.NoneType:
		c.buffer = append(c.buffer, tagNone)
	case starlark.Bool:
		c.buffer = append(c.buffer, tagFalse)
		if v {
			c.buffer[len(c.buffer)-1] = tagTrue
		}
	case starlark.Int:
		if n, ok := v.Int64(); ok {
			c.buffer = binary.AppendVarint(append(c.buffer, tagInt), n)
		} else {
			c.text(tagBigInt, v.BigInt().Text(16))
		}
	case starlark.Float:
		if math.IsNaN(float64(v)) {
			return errors.New("holds NaN; look for a calculation such as inf - inf")
		}
		c.buffer = binary.LittleEndian.AppendUint64(append(c.buffer, tagFloat), math.Float64bits(float64(v+0)))
	case starlark.String:
		c.text(tagString, string(v))
	case starlark.Bytes:
		c.text(tagBytes, string(v))
	case starlark.Tuple:
		if err := c.tuple(v, depth); err != nil {
			return err
		}
	default:
		return fmt.Errorf("holds a %s; a memory is a hashable value: None, a bool, number or string, or a tuple of these, "+
			"such as tuple(a_list) or tuple(sorted(a_dict.items()))", v.Type())
	}
	if len(c.buffer) > MaxMemoryBytes {
		return fmt.Errorf("is larger than the limit of %d bytes; to see the whole past, define policy(history)", MaxMemoryBytes)
	}
	return nil
}

func (c *codec) text(tag byte, text string) {
	c.buffer = append(binary.AppendUvarint(append(c.buffer, tag), uint64(len(text))), text...)
}

func (c *codec) tuple(items starlark.Tuple, depth int) error {
	if depth == MaxMemoryDepth {
		return fmt.Errorf("nests tuples deeper than the limit of %d; to see the whole past, define policy(history)", MaxMemoryDepth)
	}
	c.buffer = binary.AppendUvarint(append(c.buffer, tagTuple), uint64(len(items)))
	for _, item := range items {
		if err := c.pack(item, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// reader unpacks what a codec packed.
type reader struct{ rest string }

func (r *reader) value() starlark.Value {
	switch tag := r.take(1)[0]; tag {
	case tagNone:
		return starlark.None
	case tagFalse, tagTrue:
		return starlark.Bool(tag == tagTrue)
	case tagInt:
		n, size := binary.Varint(r.ahead())
		r.take(size)
		return starlark.MakeInt64(n)
	case tagFloat:
		return starlark.Float(math.Float64frombits(binary.LittleEndian.Uint64([]byte(r.take(8)))))
	case tagBigInt:
		n, _ := new(big.Int).SetString(r.take(r.length()), 16)
		return starlark.MakeBigInt(n)
	case tagString:
		return starlark.String(r.take(r.length()))
	case tagBytes:
		return starlark.Bytes(r.take(r.length()))
	}
	items := make(starlark.Tuple, r.length())
	for i := range items {
		items[i] = r.value()
	}
	return items
}

func (r *reader) take(n int) (text string) {
	text, r.rest = r.rest[:n], r.rest[n:]
	return text
}

func (r *reader) ahead() []byte { return []byte(r.rest[:min(len(r.rest), binary.MaxVarintLen64)]) }

func (r *reader) length() int {
	n, size := binary.Uvarint(r.ahead())
	r.take(size)
	return int(n)
}
