package server

import "context"

// Go does work in the background, in the place of one run. Its context ends at shutdown.
func (h *Host) Go(work func(context.Context)) error {
	release, err := h.takeSlot()
	if err != nil {
		return err
	}
	go func() {
		defer release()
		work(h.shutdownCtx)
	}()
	return nil
}
