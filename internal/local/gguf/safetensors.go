package gguf

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/x448/float16"
)

// A Shard is the index of one safetensors file.
type Shard struct {
	size int64
	// tensors are in the file's order.
	tensors []sourceTensor
}

// A sourceTensor is one tensor of a safetensors file.
type sourceTensor struct {
	DType string  `json:"dtype"`
	Shape []int64 `json:"shape"`
	// Offsets count from the start of the file, once ReadShard has returned.
	Offsets [2]int64 `json:"data_offsets"`
	name    string
}

var valueSizes = map[string]int64{"F32": 4, "F16": 2, "BF16": 2}

func (t sourceTensor) columns() int64 { return t.Shape[len(t.Shape)-1] }

func (t sourceTensor) rows() int64 {
	if len(t.Shape) == 1 {
		return 1
	}
	return t.Shape[0]
}

func (t sourceTensor) rowBytes() int64 { return t.columns() * valueSizes[t.DType] }

// decode fills row from raw.
func (t sourceTensor) decode(row []float32, raw []byte) {
	switch t.DType {
	case "F32":
		for i := range row {
			row[i] = math.Float32frombits(binary.LittleEndian.Uint32(raw[4*i:]))
		}
	case "F16":
		for i := range row {
			row[i] = float16.Frombits(binary.LittleEndian.Uint16(raw[2*i:])).Float32()
		}
	case "BF16":
		for ; len(row) >= 4 && len(raw) >= 8; row, raw = row[4:], raw[8:] {
			four := binary.LittleEndian.Uint64(raw)
			row[0] = math.Float32frombits(uint32(four) << 16)
			row[1] = math.Float32frombits(uint32(four>>16) << 16)
			row[2] = math.Float32frombits(uint32(four>>32) << 16)
			row[3] = math.Float32frombits(uint32(four>>48) << 16)
		}
		for i := range row {
			row[i] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(raw[2*i:])) << 16)
		}
	}
}

// ReadShard reads the index at the start of a safetensors file of size bytes,
// and checks that the tensors lie within the file and apart.
func ReadShard(name string, r io.Reader, size int64) (Shard, error) {
	const maxHeader = 100 << 20
	damaged := func(why string) (Shard, error) {
		return Shard{}, fmt.Errorf("%s is not a whole safetensors file (%s); fetch it again", name, why)
	}
	if size < 8 {
		return damaged("it has no header")
	}
	var headerSize int64
	if err := binary.Read(r, binary.LittleEndian, &headerSize); err != nil {
		return Shard{}, err
	}
	if headerSize <= 0 || headerSize > min(maxHeader, size-8) {
		return damaged("bad header size")
	}
	text := make([]byte, headerSize)
	if _, err := io.ReadFull(r, text); err != nil {
		return Shard{}, err
	}
	var header map[string]json.RawMessage
	if err := json.Unmarshal(text, &header); err != nil {
		return damaged(err.Error())
	}
	delete(header, "__metadata__")
	shard, start := Shard{size: size}, 8+headerSize
	for name, entry := range header {
		t := sourceTensor{name: name}
		if err := json.Unmarshal(entry, &t); err != nil {
			return damaged(err.Error())
		}
		if valueSizes[t.DType] == 0 || len(t.Shape) == 0 || len(t.Shape) > 2 {
			return Shard{}, unsupported(fmt.Sprintf("the tensor %s (%s %v)", name, t.DType, t.Shape))
		}
		length := t.Offsets[1] - t.Offsets[0]
		inFile := t.Offsets[0] >= 0 && t.Offsets[1] > t.Offsets[0] && t.Offsets[1] <= size-start
		sized := min(t.rows(), t.columns()) > 0 && t.rows() <= length/t.columns() // so the product cannot overflow
		if !inFile || !sized || t.rows()*t.rowBytes() != length {
			return damaged(name + " does not fit it")
		}
		t.Offsets = [2]int64{start + t.Offsets[0], start + t.Offsets[1]}
		shard.tensors = append(shard.tensors, t)
	}
	slices.SortFunc(shard.tensors, func(a, b sourceTensor) int { return cmp.Compare(a.Offsets[0], b.Offsets[0]) })
	for i := 1; i < len(shard.tensors); i++ {
		if shard.tensors[i].Offsets[0] < shard.tensors[i-1].Offsets[1] {
			return damaged(shard.tensors[i].name + " overlaps another tensor")
		}
	}
	return shard, nil
}
