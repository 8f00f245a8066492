package local

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/hone/hone/internal/textio"
)

// A meter reports the bytes of one piece of work, which may span several files.
type meter struct {
	report      Progress
	label       string
	done, total int64
}

func (c Cache) meter(label string, files ...remoteFile) *meter {
	m := &meter{report: c.Progress, label: label}
	for _, f := range files {
		m.total += f.size
	}
	return m
}

func (m *meter) Write(p []byte) (int, error) {
	m.done += int64(len(p))
	m.report(m.label, m.done, m.total)
	return len(p), nil
}

// download fetches f to path, going on from an earlier try's part.
func download(ctx context.Context, f remoteFile, path string, progress *meter) error {
	if exists(path) {
		progress.done += f.size
		return nil
	}
	part, err := os.OpenFile(path+".part", os.O_CREATE|os.O_RDWR, 0o644)
	if err != nil {
		return textio.ExplainWrite(path, err)
	}
	defer part.Close()
	sum := f.newHash()
	have, err := io.Copy(sum, part)
	if err != nil {
		return err
	}
	progress.done += have
	rest := &remoteReader{ctx: ctx, file: f, offset: have}
	defer rest.Close()
	if n, err := io.Copy(io.MultiWriter(part, sum, progress), rest); err != nil {
		if have+n == 0 {
			_, _ = part.Close(), os.Remove(part.Name()) // an empty part would be listed as a model
		}
		return textio.ExplainWrite(path, err)
	}
	if err := errors.Join(part.Sync(), part.Close()); err != nil {
		return textio.ExplainWrite(path, err)
	}
	if err := f.verify(sum); err != nil {
		return errors.Join(err, os.Remove(part.Name()))
	}
	return os.Rename(part.Name(), path)
}
