package gguf

import (
	"cmp"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// stepBytes is about how much of a shard is converted at a time, so that
// memory does not grow with the model.
const stepBytes = 2 << 20

// A Plan lays out a GGUF file from the shards' indexes alone, so that the
// weights can be converted as they arrive and need never be stored.
type Plan struct {
	// Header starts the file, which has Size bytes in all.
	Header []byte
	Size   int64
	// Steps holds, for each shard, the steps that cover it from start to end.
	Steps [][]Step
}

// A Step converts the next Bytes of a shard.
type Step struct {
	Bytes  int64
	source sourceTensor
	// targets is empty for bytes that are not needed.
	targets []target
}

// A target is a place in the file for a step's rows.
type target struct {
	offset   int64
	format   Format
	headRows int64
}

// A placement holds the pieces of each source tensor, by its name.
type placement map[string][]piece

// newPlan lays out the tensors that place gives. computed holds the values of
// a vector that no shard has.
func newPlan(fields []field, shards []Shard, place func(sourceTensor) ([]piece, error), computed *vector) (*Plan, error) {
	var tensors []tensor
	var size int64
	add := func(t tensor) {
		t.offset = size
		tensors, size = append(tensors, t), size+padded(t.format.bytes(t.values()))
	}
	if computed != nil {
		add(tensor{name: computed.name, shape: []int64{int64(len(computed.values))}, format: F32})
	}
	placed, index, filled := placement{}, map[string]int{}, map[string]int64{}
	for _, shard := range shards {
		for _, source := range shard.tensors {
			pieces, err := place(source)
			if err != nil {
				return nil, err
			}
			for i, p := range pieces {
				name := p.tensor.name
				if _, ok := index[name]; !ok {
					index[name] = len(tensors)
					add(p.tensor)
				}
				t := tensors[index[name]]
				filled[name] += p.rows * t.shape[0]
				end := (p.targetRow + p.rows) * t.shape[0]
				if !slices.Equal(t.shape, p.tensor.shape) || max(filled[name], end) > t.values() {
					return nil, fmt.Errorf("the tensor %s is there twice or does not fit config.json", source.name)
				}
				pieces[i].tensor = t
			}
			placed[source.name] = pieces
		}
	}
	for name, i := range index {
		if filled[name] != tensors[i].values() {
			return nil, fmt.Errorf("the weights lack a part of %s; fetch the model again", name)
		}
	}
	plan := &Plan{Header: header(fields, tensors)}
	dataStart := int64(len(plan.Header))
	plan.Size = dataStart + size
	if computed != nil {
		data := make([]byte, 4*len(computed.values))
		encodeF32(data, computed.values)
		plan.Header = append(plan.Header, data...)
	}
	for _, shard := range shards {
		plan.Steps = append(plan.Steps, placed.steps(shard, dataStart))
	}
	return plan, nil
}

// A vector is a tensor that hone computes itself.
type vector struct {
	name   string
	values []float32
}

func (placed placement) steps(shard Shard, dataStart int64) []Step {
	var steps []Step
	var covered int64
	skipTo := func(offset int64) {
		for ; covered < offset; covered += steps[len(steps)-1].Bytes {
			steps = append(steps, Step{Bytes: min(stepBytes, offset-covered)})
		}
	}
	for _, source := range shard.tensors {
		pieces := placed[source.name]
		if len(pieces) == 0 {
			continue
		}
		skipTo(source.Offsets[0])
		// A step holds whole heads, and ends where a piece does.
		unit, pieceRows := max(pieces[0].headRows, 1), pieces[0].rows
		mostRows := unit * max(stepBytes/source.rowBytes()/unit, 1)
		for row := int64(0); row < source.rows(); {
			rows := min(mostRows, pieceRows-row%pieceRows)
			step := Step{Bytes: rows * source.rowBytes(), source: source}
			for _, p := range pieces {
				if t := p.tensor; row >= p.firstRow && row < p.firstRow+p.rows {
					before := t.format.bytes((p.targetRow + row - p.firstRow) * source.columns())
					step.targets = append(step.targets, target{dataStart + t.offset + before, t.format, p.headRows})
				}
			}
			steps, row = append(steps, step), row+rows
		}
		covered = source.Offsets[1]
	}
	skipTo(shard.size)
	return steps
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

func buffer(size int64) *[]byte {
	b := buffers.Get().(*[]byte)
	*b = slices.Grow((*b)[:0], int(size))[:size]
	return b
}

// Convert reads the bytes of consecutive steps from r, and writes their
// weights to out. It converts on every core while it reads on.
func Convert(out io.WriterAt, r io.Reader, steps []Step) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, step := range steps {
		raw := buffer(step.Bytes)
		if _, err := io.ReadFull(r, *raw); err != nil {
			return cmp.Or(group.Wait(), err)
		}
		group.Go(func() error {
			defer buffers.Put(raw)
			return step.apply(out, *raw)
		})
	}
	return group.Wait()
}

func (s Step) apply(out io.WriterAt, raw []byte) error {
	for _, t := range s.targets {
		row := make([]float32, s.source.columns())
		from, to, encode := s.source.rowBytes(), t.format.bytes(s.source.columns()), layouts[t.format].encode
		encoded := buffer(s.Bytes / from * to)
		for i := range s.Bytes / from {
			s.source.decode(row, raw[t.sourceRow(i)*from:])
			encode((*encoded)[i*to:], row)
		}
		_, err := out.WriteAt(*encoded, t.offset)
		buffers.Put(encoded)
		if err != nil {
			return err
		}
	}
	return nil
}

// sourceRow maps a row of the output to its row in the source. transformers
// keeps each head's rotary halves apart; llama.cpp may interleave them.
func (t target) sourceRow(i int64) int64 {
	if t.headRows == 0 {
		return i
	}
	inHead := i % t.headRows
	return i - inHead + inHead/2 + inHead%2*t.headRows/2
}
