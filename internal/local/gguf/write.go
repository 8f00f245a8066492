package gguf

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
)

const alignment = 32

// The tensor types of ggml that are written.
const (
	typeF32 = 0
	typeQ8  = 8
)

// A q8Block is 32 signed bytes after a 16-bit scale.
const (
	q8Values = 32
	q8Bytes  = 2 + q8Values
)

// A field is one metadata entry.
type field struct {
	key   string
	value any
}

// A tensor is one output tensor and where its rows come from.
type tensor struct {
	name   string
	source sourceTensor
	// heads, if set, asks for rows in the interleaved rotary order.
	heads     int
	quantized bool
}

func (t tensor) size() int64 {
	values := t.source.rows() * t.source.columns()
	if t.quantized {
		return values / q8Values * q8Bytes
	}
	return values * 4
}

// An encoder writes little-endian values. Errors stick in the bufio.Writer.
type encoder struct {
	*bufio.Writer
	written int64
}

func (e *encoder) bytes(p []byte) {
	_, _ = e.Write(p)
	e.written += int64(len(p))
}

func (e *encoder) put(values ...any) {
	for _, v := range values {
		if s, ok := v.(string); ok {
			e.put(uint64(len(s)))
			e.bytes([]byte(s))
			continue
		}
		data, err := binary.Append(nil, binary.LittleEndian, v)
		if err != nil {
			panic(err) // only this package's own types get here
		}
		e.bytes(data)
	}
}

func padded(n int64) int64 { return (n + alignment - 1) / alignment * alignment }

func (e *encoder) align() { e.bytes(make([]byte, padded(e.written)-e.written)) }

func (e *encoder) field(f field) {
	const u32, i32, f32, boolean, text, array uint32 = 4, 5, 6, 7, 8, 9
	e.put(f.key)
	switch v := f.value.(type) {
	case int:
		e.put(u32, uint32(v))
	case float64:
		e.put(f32, float32(v))
	case bool:
		e.put(boolean, v)
	case string:
		e.put(text, v)
	case []int32:
		e.put(array, i32, uint64(len(v)), v)
	case []string:
		e.put(array, text, uint64(len(v)))
		for _, s := range v {
			e.put(s)
		}
	default:
		panic(fmt.Sprintf("gguf: no encoding for %T", v))
	}
}

func write(w io.Writer, fields []field, tensors []tensor, progress func(done, total int64) error) error {
	const version = uint32(3)
	e := &encoder{Writer: bufio.NewWriterSize(w, 1<<20)}
	e.put([]byte("GGUF"), version, uint64(len(tensors)), uint64(len(fields)))
	for _, f := range fields {
		e.field(f)
	}
	var total int64
	for _, t := range tensors {
		shape, kind := slices.Clone(t.source.Shape), uint32(typeF32)
		slices.Reverse(shape)
		if t.quantized {
			kind = typeQ8
		}
		e.put(t.name, uint32(len(shape)), shape, kind, total)
		total += padded(t.size())
	}
	e.align()
	start := e.written
	for _, t := range tensors {
		if err := e.tensor(t); err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
		e.align()
		if err := e.Flush(); err != nil {
			return err
		}
		if err := progress(e.written-start, total); err != nil {
			return err
		}
	}
	return nil
}

// tensor streams one row at a time, so memory does not grow with the model.
func (e *encoder) tensor(t tensor) error {
	reader := t.source.rowReader()
	var out []byte
	for i := range t.source.rows() {
		row, err := reader(t.sourceRow(i))
		if err != nil {
			return err
		}
		out = out[:0]
		if t.quantized {
			out = appendQ8(out, row)
		} else {
			for _, v := range row {
				out = binary.LittleEndian.AppendUint32(out, math.Float32bits(v))
			}
		}
		e.bytes(out)
	}
	return nil
}

// sourceRow maps a row of the output to its row in the source. transformers
// keeps each head's rotary halves apart; llama.cpp's llama interleaves them.
func (t tensor) sourceRow(i int64) int64 {
	if t.heads == 0 {
		return i
	}
	size := t.source.rows() / int64(t.heads)
	inHead := i % size
	return i - inHead + inHead/2 + inHead%2*size/2
}
