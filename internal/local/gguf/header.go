package gguf

import (
	"encoding/binary"
	"fmt"
)

const (
	magic     = "GGUF"
	alignment = 32
)

// The types of metadata values that hone writes.
const (
	typeUint32  uint32 = 4
	typeInt32   uint32 = 5
	typeFloat32 uint32 = 6
	typeBool    uint32 = 7
	typeString  uint32 = 8
	typeArray   uint32 = 9
)

// A field is one metadata entry.
type field struct {
	key   string
	value any
}

func padded(n int64) int64 { return (n + alignment - 1) / alignment * alignment }

// header returns all of a GGUF file that comes before the tensors' data.
func header(fields []field, tensors []tensor) []byte {
	const version = uint32(3)
	out := put([]byte(magic), version, uint64(len(tensors)), uint64(len(fields)))
	for _, f := range fields {
		out = putField(out, f)
	}
	for _, t := range tensors {
		out = put(out, t.name, uint32(len(t.shape)), t.shape, layouts[t.format].ggmlType, t.offset)
	}
	size := int64(len(out))
	return append(out, make([]byte, padded(size)-size)...)
}

func put(out []byte, values ...any) []byte {
	for _, v := range values {
		if s, ok := v.(string); ok {
			out = append(binary.LittleEndian.AppendUint64(out, uint64(len(s))), s...)
			continue
		}
		var err error
		if out, err = binary.Append(out, binary.LittleEndian, v); err != nil {
			panic(err) // only this package's own types get here
		}
	}
	return out
}

func putField(out []byte, f field) []byte {
	switch v := f.value.(type) {
	case int:
		return put(out, f.key, typeUint32, uint32(v))
	case float64:
		return put(out, f.key, typeFloat32, float32(v))
	case bool:
		return put(out, f.key, typeBool, v)
	case string:
		return put(out, f.key, typeString, v)
	case []int32:
		return put(out, f.key, typeArray, typeInt32, uint64(len(v)), v)
	case []string:
		out = put(out, f.key, typeArray, typeString, uint64(len(v)))
		for _, s := range v {
			out = put(out, s)
		}
		return out
	}
	panic(fmt.Sprintf("gguf: no encoding for %T", f.value))
}
