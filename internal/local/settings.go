package local

// settings returns the engine's variables as hone sets them. They are variables
// and not flags so that the user's own win, and so that an older engine ignores
// those that it does not know.
func (e Engine) settings() []string {
	settings := []string{"LLAMA_ARG_REASONING=off", "LLAMA_ARG_CTX_SIZE=8192", "LLAMA_ARG_CACHE_RAM=1024"}
	if e.kernels != "" && len(e.GPUs) == 0 {
		settings = append(settings, "LLAMA_ARG_FLASH_ATTN=off")
	}
	return settings
}
