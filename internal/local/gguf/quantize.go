package gguf

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/x448/float16"
)

// appendQ8 appends row as Q8_0 blocks. Its length is a multiple of 32.
func appendQ8(out []byte, row []float32) []byte {
	for block := range slices.Chunk(row, q8Values) {
		var peak uint32 // without its sign bit, a float orders as its bits do
		for _, v := range block {
			peak = max(peak, math.Float32bits(v)&^(1<<31))
		}
		scale := math.Float32frombits(peak) / 127
		var inverse float32
		if scale > 0 {
			inverse = 1 / scale
		}
		out = binary.LittleEndian.AppendUint16(out, float16.Fromfloat32(scale).Bits())
		for _, v := range block {
			out = append(out, byte(int32(v*inverse+128.5)-128)) // rounds to nearest
		}
	}
	return out
}
