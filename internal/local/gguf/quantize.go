package gguf

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/x448/float16"
)

// A Format is a way to store weights, by llama.cpp's name for it.
type Format string

// The formats that a model can be repacked to.
const (
	Q4  Format = "Q4_0"
	Q8  Format = "Q8_0"
	F16 Format = "F16"
	F32 Format = "F32"
)

// blockValues is how many weights share a scale.
const blockValues = 32

// A layout says how a format is written.
type layout struct {
	// ggmlType is the tensor type's number in a GGUF file.
	ggmlType uint32
	// blockBytes is the size of blockValues weights.
	blockBytes int64
	encode     func(out []byte, row []float32)
}

var layouts = map[Format]layout{
	F32: {0, 4 * blockValues, encodeF32},
	F16: {1, 2 * blockValues, encodeF16},
	Q4:  {2, 2 + blockValues/2, encodeQ4},
	Q8:  {8, 2 + blockValues, encodeQ8},
}

// ParseFormat returns the format of that name, in either case.
func ParseFormat(name string) (Format, bool) {
	format := Format(strings.ToUpper(name))
	_, ok := layouts[format]
	return format, ok
}

func (f Format) bytes(values int64) int64 { return values * layouts[f].blockBytes / blockValues }

func encodeF32(out []byte, row []float32) {
	for i, v := range row {
		binary.LittleEndian.PutUint32(out[4*i:], math.Float32bits(v))
	}
}

func encodeF16(out []byte, row []float32) {
	for i, v := range row {
		binary.LittleEndian.PutUint16(out[2*i:], float16.Fromfloat32(v).Bits())
	}
}

// extreme returns the value of a block that is farthest from zero. With its
// sign bit moved to the end, a float's size orders as its bits do.
func extreme(block *[blockValues]float32) float32 {
	var peak uint32
	for _, v := range block {
		bits := math.Float32bits(v)
		peak = max(peak, bits<<1|bits>>31)
	}
	return math.Float32frombits(peak>>1 | peak<<31)
}

// putScale writes a block's scale and returns its inverse.
func putScale(out []byte, scale float32) float32 {
	binary.LittleEndian.PutUint16(out, float16.Fromfloat32(scale).Bits())
	if scale == 0 {
		return 0
	}
	return 1 / scale
}

// encodeQ8 writes a scale and a signed byte for each weight of a block.
func encodeQ8(out []byte, row []float32) {
	for ; len(row) > 0; row, out = row[blockValues:], out[2+blockValues:] {
		block, levels := (*[blockValues]float32)(row), (*[blockValues]byte)(out[2:])
		inverse := putScale(out, float32(math.Abs(float64(extreme(block))))/127)
		for i, v := range block {
			levels[i] = byte(int32(v*inverse+128.5) - 128) // rounds to nearest
		}
	}
}

// encodeQ4 writes a scale and, for each weight of a block, a level from -8 to
// 7. The extreme weight gets -8. The block's first half is in the low nibbles.
func encodeQ4(out []byte, row []float32) {
	const half = blockValues / 2
	for ; len(row) > 0; row, out = row[blockValues:], out[2+half:] {
		block, levels := (*[blockValues]float32)(row), (*[half]byte)(out[2:])
		inverse := putScale(out, extreme(block)/-8)
		for i := range levels {
			low, high := int32(block[i]*inverse+8.5), int32(block[half+i]*inverse+8.5)
			levels[i] = byte(low - low>>4 | (high-high>>4)<<4) // 16 becomes 15
		}
	}
}
