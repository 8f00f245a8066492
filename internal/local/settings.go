package local

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strconv"

	"github.com/hone/hone/llm"
)

// Slots is how many calls the server works on at once.
const Slots = 8

// contextTokens returns the size of the context, which the calls in flight
// share. Left to itself the server would take memory for a model's whole, much
// larger, context.
func (e Engine) contextTokens() int {
	if len(e.GPUs) > 0 {
		return 32768
	}
	return 16384
}

// settings returns the engine's variables as hone sets them. They are variables
// and not flags so that the user's own win, and so that an older engine ignores
// those that it does not know. The engine itself puts as many layers on a GPU
// as fit.
func (e Engine) settings() []string {
	settings := []string{
		"LLAMA_ARG_REASONING=off",
		"LLAMA_ARG_CTX_SIZE=" + strconv.Itoa(e.contextTokens()),
		"LLAMA_ARG_N_PARALLEL=" + strconv.Itoa(Slots),
		"LLAMA_ARG_KV_UNIFIED=true",
		// Prompts that are not in use wait there, so that the writer's does not evict the judge's.
		"LLAMA_ARG_CACHE_RAM=1024",
	}
	if e.kernels != "" && len(e.GPUs) == 0 {
		// Flash attention has loops of its own, which the preloaded kernels do not replace.
		settings = append(settings, "LLAMA_ARG_FLASH_ATTN=off")
	}
	// The engine starts a thread for each core, even where a container may use only a few.
	if allowed := runtime.GOMAXPROCS(0); allowed < physicalCores() {
		settings = append(settings, "LLAMA_ARG_THREADS="+strconv.Itoa(allowed))
	}
	return settings
}

// physicalCores returns zero on systems other than Linux.
func physicalCores() int {
	files, _ := filepath.Glob("/sys/devices/system/cpu/cpu[0-9]*/topology/thread_siblings") // the pattern is valid
	cores := map[string]bool{}
	for _, file := range files {
		if siblings, err := os.ReadFile(file); err == nil {
			cores[string(siblings)] = true
		}
	}
	return len(cores)
}

// Options returns opts as they are for a client of s. A model thinks only if
// it is given an effort.
func (s *Server) Options(opts llm.Options) llm.Options {
	opts.BaseURL, opts.APIKey = s.URL+"/v1", s.Key
	// The server drops a connection after a stream, unannounced, which would fail the next call.
	headers := map[string]string{"Connection": "close"}
	maps.Copy(headers, opts.Headers)
	opts.Headers = headers
	if opts.Effort != "" && opts.Effort != "none" {
		// Granite's template has a name of its own for the switch.
		body := map[string]any{"chat_template_kwargs": map[string]bool{"enable_thinking": true, "thinking": true}}
		maps.Copy(body, opts.Body)
		opts.Body = body
	}
	return opts
}
