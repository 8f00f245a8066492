package gguf

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/x448/float16"
)

// A sourceTensor is one tensor of a safetensors file.
type sourceTensor struct {
	DType   string   `json:"dtype"`
	Shape   []int64  `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
	data    *io.SectionReader
}

var valueSizes = map[string]int64{"F32": 4, "F16": 2, "BF16": 2}

func (t sourceTensor) columns() int64 { return t.Shape[len(t.Shape)-1] }

func (t sourceTensor) rows() int64 {
	if len(t.Shape) == 1 {
		return 1
	}
	return t.Shape[0]
}

// rowReader returns a function that reads a row into a buffer it reuses.
func (t sourceTensor) rowReader() func(i int64) ([]float32, error) {
	raw, row := make([]byte, t.columns()*valueSizes[t.DType]), make([]float32, t.columns())
	return func(i int64) ([]float32, error) {
		if _, err := t.data.ReadAt(raw, i*int64(len(raw))); err != nil {
			return nil, err
		}
		switch t.DType {
		case "F32":
			for k := range row {
				row[k] = math.Float32frombits(binary.LittleEndian.Uint32(raw[4*k:]))
			}
		case "F16":
			for k := range row {
				row[k] = float16.Frombits(binary.LittleEndian.Uint16(raw[2*k:])).Float32()
			}
		case "BF16":
			for k := range row {
				row[k] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(raw[2*k:])) << 16)
			}
		}
		return row, nil
	}
}

// readTensors adds the tensors of f to into, having checked that each lies
// within the file.
func readTensors(f *os.File, into map[string]sourceTensor) error {
	const maxHeader = 100 << 20
	damaged := func(why string) error {
		return fmt.Errorf("%s is not a whole safetensors file (%s); fetch it again", f.Name(), why)
	}
	stat, err := f.Stat()
	if err != nil {
		return err
	}
	var headerSize int64
	if binary.Read(f, binary.LittleEndian, &headerSize) != nil || headerSize <= 0 || headerSize > min(maxHeader, stat.Size()-8) {
		return damaged("bad header size")
	}
	var header map[string]json.RawMessage
	if err := json.NewDecoder(io.LimitReader(f, headerSize)).Decode(&header); err != nil {
		return damaged(err.Error())
	}
	delete(header, "__metadata__")
	start := 8 + headerSize
	for name, entry := range header {
		var t sourceTensor
		if err := json.Unmarshal(entry, &t); err != nil {
			return damaged(err.Error())
		}
		if valueSizes[t.DType] == 0 || len(t.Shape) == 0 || len(t.Shape) > 2 {
			return unsupported(fmt.Sprintf("the tensor %s (%s %v)", name, t.DType, t.Shape))
		}
		size := t.Offsets[1] - t.Offsets[0]
		inFile := t.Offsets[0] >= 0 && size > 0 && t.Offsets[1] <= stat.Size()-start
		if !inFile || t.rows() <= 0 || t.columns() <= 0 || t.rows() > size/t.columns() || t.rows()*t.columns()*valueSizes[t.DType] != size {
			return damaged(name + " does not fit it")
		}
		t.data = io.NewSectionReader(f, start+t.Offsets[0], size)
		into[name] = t
	}
	return nil
}
