package local

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"net/http"
	"os"
	"time"

	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/llm"
)

// A remoteFile is something to download, with its checksum.
type remoteFile struct {
	name, url, token string
	size             int64
	// sha256 is set for large files, gitBlob for those kept in git itself.
	sha256, gitBlob string
}

func (f remoteFile) checksum() (hash.Hash, string) {
	if f.sha256 != "" {
		return sha256.New(), f.sha256
	}
	h := sha1.New()
	_, _ = fmt.Fprintf(h, "blob %d\x00", f.size)
	return h, f.gitBlob
}

// download fetches f to path, going on from an earlier try's part.
func (c Cache) download(ctx context.Context, f remoteFile, path string) error {
	if exists(path) {
		return nil
	}
	sum, want := f.checksum()
	part, err := os.OpenFile(path+".part", os.O_CREATE|os.O_RDWR, 0o644)
	if err != nil {
		return textio.ExplainWrite(path, err)
	}
	defer part.Close()
	if err := llm.Retry(ctx, func() error { return c.extend(ctx, f, part) }, nil); err != nil {
		return textio.ExplainWrite(path, err)
	}
	if _, err := io.Copy(sum, io.NewSectionReader(part, 0, f.size+1)); err != nil {
		return err
	}
	if err := part.Close(); err != nil {
		return textio.ExplainWrite(path, err)
	}
	if hex.EncodeToString(sum.Sum(nil)) != want {
		return errors.Join(fmt.Errorf("%s does not match its checksum and was discarded; run this again", f.name), os.Remove(part.Name()))
	}
	return os.Rename(part.Name(), path)
}

// extend appends to part what it lacks.
func (c Cache) extend(ctx context.Context, f remoteFile, part *os.File) error {
	const silence = 5 * time.Minute
	have, err := part.Seek(0, io.SeekEnd)
	if err != nil || have >= f.size {
		return err
	}
	watched, cancel := context.WithCancel(ctx)
	defer cancel()
	watchdog := time.AfterFunc(silence, cancel)
	defer watchdog.Stop()

	resp, err := get(watched, f.url, f.token, have)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusPartialContent {
		if have, err = part.Seek(0, io.SeekStart); err != nil {
			return err
		}
	}
	_, err = io.Copy(writerFunc(func(p []byte) (int, error) {
		watchdog.Reset(silence)
		n, err := part.Write(p)
		have += int64(n)
		c.Progress("downloading "+f.name, have, f.size)
		return n, err
	}), io.LimitReader(resp.Body, f.size-have))
	if _, disk := errors.AsType[*fs.PathError](err); disk || have == f.size {
		return err
	}
	return &llm.Error{Kind: llm.Transient, Message: fmt.Sprintf(
		"the download of %s was cut at %d of %d bytes; run this again to go on from there", f.name, have, f.size)}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// ErrUnknown is wrapped by the error for a model that is not to be had by that name.
var ErrUnknown = errors.New("not found, or not open to you")

func get(ctx context.Context, url, token string, from int64) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	if from > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", from))
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, &llm.Error{Kind: llm.Transient, Message: fmt.Sprintf("cannot reach %s (%v); check the network and run this again", req.URL.Host, errors.Unwrap(err))}
	}
	if resp.StatusCode < 300 {
		return resp, nil
	}
	_ = resp.Body.Close()
	if resp.StatusCode >= 500 || resp.StatusCode == http.StatusTooManyRequests {
		return nil, &llm.Error{Kind: llm.Transient, Message: fmt.Sprintf("%s answered %s; try again later", req.URL.Host, resp.Status)}
	}
	return nil, fmt.Errorf("%w (%d from %s)", ErrUnknown, resp.StatusCode, req.URL.Host)
}

func getJSON(ctx context.Context, url, token string, into any) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	return llm.Retry(ctx, func() error {
		resp, err := get(ctx, url, token, 0)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		return json.NewDecoder(resp.Body).Decode(into)
	}, nil)
}
