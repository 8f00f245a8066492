package local

import (
	"context"
	"math"
	"math/bits"
	"os"
	"runtime"
	"strconv"
	"strings"

	"github.com/shirou/gopsutil/v4/mem"

	"github.com/hone/hone/internal/local/gguf"
)

// The engine's --fit decides which layers go to a GPU, but not the context. It
// would take all but a gigabyte, which leaves no room for a judge, and it
// counts main memory that is in use as free.

const mib, gib = 1 << 20, 1 << 30

// memory is what is free, in bytes.
type memory struct{ main, gpu int64 }

// RoomForModels returns the bytes of an NVIDIA GPU, or without one two thirds of the main memory.
func RoomForModels(ctx context.Context) int64 {
	if gpu, err := FindTrainingGPU(ctx); err == nil && gpu.Total > 0 {
		return gpu.Total
	}
	if stat, err := mem.VirtualMemoryWithContext(ctx); err == nil {
		return int64(stat.Total) * 2 / 3
	}
	return 0
}

func freeMemory(e Engine) memory {
	free := memory{main: 4 * gib, gpu: e.freeOnGPUs} // a guess, where the system does not say
	if stat, err := mem.VirtualMemory(); err == nil {
		free.main = int64(stat.Available)
	}
	free.main = min(free.main, freeInContainer("/sys/fs/cgroup/"))
	if runtime.GOOS == "darwin" { // Metal shares main memory, and does not count other processes
		free.gpu = min(free.gpu, free.main)
	}
	return free
}

// freeInContainer returns what is left under the limit of the cgroup in dir. Cached files count as free.
func freeInContainer(dir string) int64 {
	number := func(file, label string) int64 {
		text, _ := os.ReadFile(dir + file) // without the file there is no limit
		_, line, _ := strings.Cut("\n"+string(text), "\n"+label)
		line, _, _ = strings.Cut(line, "\n")
		n, _ := strconv.ParseInt(line, 10, 64) // nor is there for "max"
		return n
	}
	if limit := number("memory.max", ""); limit > 0 {
		return limit - number("memory.stat", "anon ")
	}
	return math.MaxInt64
}

// A footprint is the memory that a model needs.
type footprint struct {
	gguf.Metadata
	weights int64
}

// footprintOf leaves it to the engine to explain a file that cannot be read.
func footprintOf(path string) (f footprint) {
	if metadata, err := gguf.ReadMetadata(path); err == nil {
		f.Metadata = metadata
	}
	for _, part := range partsOf(path) {
		if stat, err := os.Stat(part); err == nil {
			f.weights += stat.Size()
		}
	}
	return f
}

// A sizing is the memory that a server gets besides the weights.
type sizing struct {
	// context is in tokens, which the calls in flight share.
	context int64
	// promptCache is in bytes of main memory. Prompts that are not in use wait
	// there, so that the writer's does not evict the judge's.
	promptCache int64
	// cramped says that the context is smaller than usual, for want of memory.
	cramped bool
}

// sizeFor gives a model a context that is a power of two, so that it seldom
// changes from one start to the next.
func (e Engine) sizeFor(model footprint, free memory) sizing {
	const forComputing = gib
	// Main memory is cleared at the start, so there the context takes no more than the weights do.
	usual, wanted := int64(16384), model.weights
	device, all := free.main, free.main
	if len(e.GPUs) > 0 {
		usual, wanted = 32768, max(model.weights, model.Context*model.TokenBytes)
		// A GPU other than NVIDIA's may have only a share of main memory.
		if device, all = min(free.gpu, free.main), max(free.gpu, free.main); strings.Contains(e.GPUs[0], "(CUDA") {
			device, all = free.gpu, free.gpu+free.main
		}
	}
	s := sizing{context: usual}
	if model.TokenBytes > 0 && model.Context > 0 {
		if s.cramped = model.weights+usual*model.TokenBytes+forComputing > all; s.cramped {
			s.context /= 2
		}
		// Half of what the weights leave stays free for another model.
		tokens := max(s.context, min(wanted, (device-model.weights)/2)/model.TokenBytes)
		tokens = max(min(tokens, Slots*min(model.Context, tokens)), 1)
		s.context = 1 << (bits.Len64(uint64(tokens)) - 1)
	}
	contextBytes := s.context * model.TokenBytes
	inMain := max(model.weights+contextBytes-free.gpu, 0)
	s.promptCache = max(min(max(gib, contextBytes), (free.main-inMain)/4), 256*mib)
	return s
}
