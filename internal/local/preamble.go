package local

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/llm"
)

// mostPreambles is how many are kept on disk. One takes some tens of megabytes.
const mostPreambles = 12

// preambles keeps on disk what a model has computed for the judge's worked
// examples, which on a CPU are most of what a short run reads. No text of the
// user's is kept. Only the call whose turn it is in the readerQueue uses it.
type preambles struct {
	dir string
	// identity differs for another engine, model file or adapter.
	identity string
	// loaded holds the preambles that the running server has been given.
	loaded map[string]bool
}

// preamblesFor returns nil if there is no need or no place to keep them.
// files are the model and any adapter.
func (c Cache) preamblesFor(e Engine, files ...string) *preambles {
	p := &preambles{dir: filepath.Join(c.Dir, "preambles"), loaded: map[string]bool{}}
	if len(e.GPUs) > 0 || os.MkdirAll(p.dir, 0o755) != nil {
		return nil
	}
	for _, file := range append(files, e.Path) {
		stat, err := os.Stat(file)
		if err != nil {
			return nil
		}
		p.identity += fmt.Sprintln(file, stat.Size(), stat.ModTime().UnixNano())
	}
	return p
}

// loadPreamble puts the preamble of req into an idle slot of s, from disk if it
// is there. If that fails, the server merely reads it with the request.
func (s *Server) loadPreamble(ctx context.Context, req llm.Request) error {
	p := s.preambles
	if p == nil || req.Preamble <= 0 || req.Preamble > len(req.Messages) {
		return nil
	}
	messages := append([]llm.Message{{Role: "system", Content: req.System}}, req.Messages[:req.Preamble]...)
	messages = append(messages, llm.Message{Role: llm.User})
	key := fmt.Sprint(messages)
	if p.loaded[key] {
		return nil
	}
	p.loaded[key] = true
	// The file is named by the prompt as the model sees it, which may hold today's date.
	rendered, renderErr := s.call(ctx, "/apply-template", map[string]any{"messages": messages})
	slot, err := s.idleSlot(ctx)
	if err := errors.Join(renderErr, err); err != nil {
		return err
	}
	prompt, route := rendered.Get("prompt").Str, fmt.Sprintf("/slots/%d?action=", slot)
	name := fmt.Sprintf("%.12x", sha256.Sum256([]byte(p.identity+prompt)))
	if exists(filepath.Join(p.dir, name)) {
		if _, err := s.call(ctx, route+"restore", map[string]any{"filename": name}); err == nil {
			return nil
		}
	}
	read, err := s.call(ctx, "/completion", map[string]any{"prompt": prompt, "n_predict": 1, "id_slot": slot})
	if err != nil {
		return err
	}
	temporary := rand.Text()
	defer os.Remove(filepath.Join(p.dir, temporary))
	saved, err := s.call(ctx, route+"save", map[string]any{"filename": temporary})
	if err != nil {
		return err
	}
	if saved.Get("n_saved").Int() != read.Get("tokens_evaluated").Int() {
		return errors.New("another call has taken the slot")
	}
	defer p.prune()
	return os.Rename(filepath.Join(p.dir, temporary), filepath.Join(p.dir, name))
}

// idleSlot returns the idle slot that was used longest ago. The server has
// moved what that one held to its cache.
func (s *Server) idleSlot(ctx context.Context) (int64, error) {
	list, err := s.call(ctx, "/slots", nil)
	idle := list.Get("#(is_processing==false)#").Array()
	if err != nil || len(idle) == 0 {
		return 0, cmp.Or(err, errors.New("no slot is idle"))
	}
	lastTask := func(slot gjson.Result) int64 {
		if task := slot.Get("id_task"); task.Exists() {
			return task.Int()
		}
		return -1
	}
	oldest := slices.MinFunc(idle, func(a, b gjson.Result) int { return cmp.Compare(lastTask(a), lastTask(b)) })
	return oldest.Get("id").Int(), nil
}

// prune deletes the oldest files.
func (p *preambles) prune() {
	entries, _ := os.ReadDir(p.dir) // at worst the files take up room
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, old := range files[min(len(files), mostPreambles):] {
		_ = os.Remove(filepath.Join(p.dir, old.Name()))
	}
}

// call posts body to one of the server's own routes, or gets the route if body is nil.
func (s *Server) call(ctx context.Context, route string, body map[string]any) (gjson.Result, error) {
	method, payload := http.MethodGet, &bytes.Buffer{}
	if body != nil {
		method = http.MethodPost
		if err := json.NewEncoder(payload).Encode(body); err != nil {
			return gjson.Result{}, err
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, s.URL+route, payload)
	if err != nil {
		return gjson.Result{}, err
	}
	req.Header.Set("Authorization", "Bearer "+s.Key)
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return gjson.Result{}, err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answered %s: %.200s", route, resp.Status, reply)
	}
	return gjson.ParseBytes(reply), err
}
