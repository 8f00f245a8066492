package local

// conda-forge compiles llama.cpp for the oldest x86 processors, without AVX.
// Its Ollama package has the same library, ggml, compiled once for each newer
// kind. That copy cannot replace llama.cpp's, since Ollama changes ggml's
// structures. But its innermost loops, the kernels, take only arrays and sizes,
// and llama.cpp calls its own through the dynamic linker. So hone makes a copy
// of Ollama's library that exports nothing else of ggml, and preloads it.

import (
	"bytes"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"golang.org/x/sys/cpu"

	"github.com/hone/hone/internal/textio"
)

// kernelPackage is known to agree with engineBuild on what every kernel takes.
// TestHeavyMatchesTransformers checks the pair.
const kernelPackage = "ollama=0.24.0=cpu*"

// kernelName also matches the functions that say which instructions the
// kernels use, since ggml lays out the weights to suit them.
var kernelName = regexp.MustCompile(
	`^(ggml_vec_|ggml_gem[mv]_|ggml_quantize_mat_|quantize_row_|llamafile_sgemm$|ggml_cpu_(fp|bf)\d+_to_|ggml_cpu_has_)`)

// processorKind returns ggml's name for the newest kind of processor whose
// instructions this one has, or "" if that is none with AVX2.
func processorKind() string {
	x := &cpu.X86
	switch {
	case !x.HasAVX2 || !x.HasFMA || !x.HasBMI2:
		return ""
	case !x.HasAVX512F || !x.HasAVX512CD || !x.HasAVX512VL || !x.HasAVX512DQ || !x.HasAVX512BW:
		if x.HasAVXVNNI {
			return "alderlake"
		}
		return "haswell"
	case !x.HasAVX512VBMI || !x.HasAVX512VNNI:
		return "skylakex"
	}
	return "icelake"
}

// kernelsPath returns where a conda build in dir keeps this processor's kernels.
func kernelsPath(dir string) string {
	return filepath.Join(dir, "files", "lib", "libggml-kernels-"+processorKind()+".so")
}

// installKernels adds this processor's kernels to the conda build in dir.
func (c Cache) installKernels(ctx context.Context, dir string) error {
	if thisMachine().os != "linux" || processorKind() == "" {
		return nil
	}
	target := kernelsPath(dir)
	return c.once(ctx, dir, func() bool { return exists(target) }, func() error {
		tools := condaTools()
		if len(tools) == 0 {
			return errNoConda
		}
		c.Progress("installing vector kernels with "+tools[0], 0, 0)
		prefix := filepath.Join(dir, "ollama")
		defer os.RemoveAll(prefix)
		if err := installWithConda(ctx, tools[0], prefix, "--no-deps", kernelPackage); err != nil {
			return fmt.Errorf("%s: %w", tools[0], err)
		}
		library, err := os.ReadFile(filepath.Join(prefix, "lib", "ollama", "libggml-cpu-"+processorKind()+".so"))
		if err != nil {
			return err
		}
		if err := exportOnlyKernels(library, filepath.Join(filepath.Dir(target), "libggml-cpu.so")); err != nil {
			return err
		}
		return textio.WriteString(target, string(library))
	})
}

// exportOnlyKernels edits an ELF library in place. Each symbol that the library
// at hostPath defines too, and that is no kernel, becomes an import from it.
func exportOnlyKernels(library []byte, hostPath string) error {
	host, err := elf.Open(hostPath)
	if err != nil {
		return err
	}
	defer host.Close()
	lender, err := elf.NewFile(bytes.NewReader(library))
	if err != nil {
		return err
	}
	hostSymbols, hostErr := host.DynamicSymbols()
	symbols, err := lender.DynamicSymbols()
	if err := errors.Join(hostErr, err); err != nil {
		return err
	}
	inHost := map[string]bool{}
	for _, symbol := range hostSymbols {
		inHost[symbol.Name] = symbol.Section != elf.SHN_UNDEF
	}
	// An entry holds the name and kind in 6 bytes, then the section, address and
	// size, which are zero for an import. debug/elf leaves out the first entry.
	const definitionStart = 6
	table := library[lender.SectionByType(elf.SHT_DYNSYM).Offset+elf.Sym64Size:]
	for i, symbol := range symbols {
		if inHost[symbol.Name] && !kernelName.MatchString(symbol.Name) {
			clear(table[i*elf.Sym64Size:][definitionStart:elf.Sym64Size])
		}
	}
	return nil
}
