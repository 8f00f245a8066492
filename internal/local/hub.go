package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone/internal/local/gguf"
	"github.com/hone/hone/internal/textio"
)

// hubName is OWNER/REPO, then perhaps /FILE.gguf.
var hubName = regexp.MustCompile(`^(\w[\w.-]*/\w[\w.-]*)(?:/((?:\w[\w.-]*/)*\w[\w.-]*\.gguf))?$`)

// pull fetches a model from the hub to target.
func (c Cache) pull(ctx context.Context, repo, file, target string) error {
	files, err := listHub(ctx, repo, path.Dir(file))
	if err != nil {
		return err
	}
	weights := slices.DeleteFunc(slices.Clone(files), func(f remoteFile) bool { return !gguf.IsWeights(f.name) })
	if file == "" && len(weights) > 0 {
		return c.pullSafetensors(ctx, files, weights, target)
	}
	var choices []string
	for _, f := range files {
		if f.name == file {
			return c.download(ctx, f, target)
		}
		if strings.HasSuffix(f.name, ".gguf") {
			choices = append(choices, "local/"+repo+"/"+f.name)
		}
	}
	if choices == nil {
		return fmt.Errorf("%s has no safetensors weights and no .gguf file; name another model", repo)
	}
	return fmt.Errorf("name one of the files of %s: %s", repo, strings.Join(choices, ", "))
}

func (c Cache) pullSafetensors(ctx context.Context, files, weights []remoteFile, target string) error {
	dir := filepath.Dir(target)
	for _, f := range files {
		if slices.Contains(gguf.SmallFiles, f.name) {
			if err := c.download(ctx, f, filepath.Join(dir, f.name)); err != nil {
				return err
			}
		}
	}
	if err := gguf.Supports(dir); err != nil {
		return err
	}
	for _, f := range weights {
		if err := c.download(ctx, f, filepath.Join(dir, f.name)); err != nil {
			return err
		}
	}
	if err := c.repack(ctx, dir, target); err != nil {
		return err
	}
	for _, f := range weights {
		_ = os.Remove(filepath.Join(dir, f.name)) // at worst it takes up room
	}
	return nil
}

func (c Cache) repack(ctx context.Context, dir, target string) error {
	return textio.WriteAtomic(target, 0o644, func(w io.Writer) error {
		return gguf.Model(w, dir, gguf.Options{Progress: func(done, total int64) error {
			c.Progress("repacking as GGUF", done, total)
			return context.Cause(ctx)
		}})
	})
}

// listHub returns the files of one folder of a repository, all at one commit.
func listHub(ctx context.Context, repo, folder string) ([]remoteFile, error) {
	hub, token := strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/"), os.Getenv("HF_TOKEN")
	explain := func(err error) error {
		if errors.Is(err, ErrUnknown) {
			return fmt.Errorf("the model %s was %w; check its name, or set HF_TOKEN if it is gated", repo, err)
		}
		return err
	}
	model := struct{ SHA string }{pinned[repo]}
	if model.SHA == "" {
		if err := getJSON(ctx, hub+"/api/models/"+repo, token, &model); err != nil {
			return nil, explain(err)
		}
	}
	commit := url.PathEscape(cmp.Or(model.SHA, "main"))
	var tree []struct {
		Path, OID string
		Size      int64
		LFS       struct{ OID string }
	}
	if err := getJSON(ctx, hub+path.Join("/api/models", repo, "tree", commit, folder), token, &tree); err != nil {
		return nil, explain(err)
	}
	files := make([]remoteFile, len(tree))
	for i, entry := range tree {
		files[i] = remoteFile{
			name: entry.Path, url: hub + path.Join("/", repo, "resolve", commit, entry.Path), token: token,
			size: entry.Size, sha256: entry.LFS.OID, gitBlob: entry.OID,
		}
	}
	return files, nil
}
