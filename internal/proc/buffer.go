package proc

import "sync"

// A Buffer keeps the last Limit bytes written to it. It is safe for
// concurrent use.
type Buffer struct {
	Limit int

	mu    sync.Mutex
	data  []byte
	total int
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.total += len(p)
	if b.data = append(b.data, p...); len(b.data) > 2*b.Limit {
		b.data = append(b.data[:0], b.data[len(b.data)-b.Limit:]...)
	}
	return len(p), nil
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return string(b.data[max(0, len(b.data)-b.Limit):])
}

// Dropped reports whether more than Limit bytes were written.
func (b *Buffer) Dropped() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.total > b.Limit
}
