package local

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path"
	"path/filepath"

	"github.com/hone/hone/internal/local/gguf"
	"github.com/hone/hone/internal/textio"
)

// stepsPerCheckpoint is about 256 MB of weights, the most that an interrupted
// download has to fetch again.
var stepsPerCheckpoint = 128

// A source is a safetensors file. It is read from path as far as that goes, and
// from its URL, if it has one, after that.
type source struct {
	remoteFile
	path string
}

func folderSource(path string) (source, error) {
	stat, err := os.Stat(path)
	if err != nil {
		return source{}, err
	}
	return source{remoteFile{name: path, size: stat.Size()}, path}, nil
}

// remoteSource makes use of what earlier releases, which stored the weights
// first, have left of f in dir.
func remoteSource(f remoteFile, dir string) source {
	stored := filepath.Join(dir, path.Base(f.name))
	if !exists(stored) {
		stored += ".part"
	}
	return source{f, stored}
}

// read gives use the file from an offset on. span is that of [remoteReader].
func (s source) read(ctx context.Context, offset, span int64, use func(io.Reader) error) error {
	rest := &remoteReader{ctx: ctx, file: s.remoteFile, offset: offset, span: span}
	defer rest.Close()
	f, err := os.Open(s.path)
	if err != nil && s.url != "" {
		return use(rest)
	} else if err != nil {
		return err
	}
	defer f.Close()
	stat, err := f.Stat()
	if err != nil {
		return err
	}
	stored := io.NewSectionReader(f, offset, max(stat.Size()-offset, 0))
	if s.url == "" {
		return use(stored)
	}
	rest.offset = max(offset, stat.Size())
	return use(io.MultiReader(stored, rest))
}

// A repacking turns safetensors files into the GGUF file target.
type repacking struct {
	sources []source
	plan    func([]gguf.Shard) (*gguf.Plan, error)
	target  string
	label   string
}

// A checkpoint says how far a repacking has come. It is kept beside the
// unfinished file.
type checkpoint struct {
	// Job identifies the sources and the plan.
	Job string
	// Step is the next one of the source Source.
	Source, Step int
	// Hash is the state of that source's checksum before the step.
	Hash []byte
}

// repack goes on from the last checkpoint of an earlier try, if the sources
// have checksums to show that they are the same.
func (c Cache) repack(ctx context.Context, job repacking) error {
	const indexSpan = 128 << 10
	shards := make([]gguf.Shard, len(job.sources))
	progress, identity := c.meter(job.label), sha256.New()
	for i, s := range job.sources {
		if err := s.read(ctx, 0, indexSpan, func(r io.Reader) (err error) {
			shards[i], err = gguf.ReadShard(s.name, r, s.size)
			return err
		}); err != nil {
			return err
		}
		progress.total += s.size
		_, _ = fmt.Fprintln(identity, s.sha256, s.gitBlob)
	}
	plan, err := job.plan(shards)
	if err != nil {
		return err
	}
	_, _ = identity.Write(plan.Header)
	out := &partialModel{path: job.target + ".part", progress: progress}
	if err := out.open(plan, fmt.Sprintf("%x", identity.Sum(nil))); err != nil {
		return textio.ExplainWrite(job.target, err)
	}
	defer out.file.Close()
	for i, s := range job.sources {
		if i < out.at.Source {
			progress.done += s.size
		} else if err := out.convert(ctx, s, plan.Steps[i]); err != nil {
			return textio.ExplainWrite(job.target, err)
		}
	}
	if err := errors.Join(out.file.Sync(), out.file.Close()); err != nil {
		return textio.ExplainWrite(job.target, err)
	}
	_ = os.Remove(out.checkpointPath()) // there is none for a folder
	return os.Rename(out.path, job.target)
}

// A partialModel is a GGUF file that is being filled in.
type partialModel struct {
	path     string
	file     *os.File
	at       checkpoint
	progress *meter
}

func (p *partialModel) checkpointPath() string { return p.path + ".json" }

func (p *partialModel) open(plan *gguf.Plan, job string) (err error) {
	saved, _ := os.ReadFile(p.checkpointPath()) // without it, the work starts over
	stat, statErr := os.Stat(p.path)
	resumable := json.Unmarshal(saved, &p.at) == nil && p.at.Job == job && statErr == nil && stat.Size() == plan.Size
	if resumable {
		p.file, err = os.OpenFile(p.path, os.O_WRONLY, 0)
		return err
	}
	_ = os.Remove(p.checkpointPath())
	p.at = checkpoint{Job: job}
	if p.file, err = os.Create(p.path); err != nil {
		return err
	}
	_, err = p.file.Write(plan.Header)
	if err = errors.Join(err, p.file.Truncate(plan.Size)); err != nil {
		_ = p.file.Close()
	}
	return err
}

// convert does the steps of s that are left.
func (p *partialModel) convert(ctx context.Context, s source, steps []gguf.Step) error {
	sum := s.newHash()
	begun := p.at.Step > 0 && p.at.Step <= len(steps)
	if !begun || sum.(encoding.BinaryUnmarshaler).UnmarshalBinary(p.at.Hash) != nil {
		p.at.Step, sum = 0, s.newHash()
	}
	var offset int64
	for _, step := range steps[:p.at.Step] {
		offset += step.Bytes
	}
	p.progress.done += offset
	err := s.read(ctx, offset, 0, func(r io.Reader) error {
		if r = io.TeeReader(r, p.progress); s.url != "" {
			r = io.TeeReader(r, sum)
		}
		for p.at.Step < len(steps) {
			batch := steps[p.at.Step:min(p.at.Step+stepsPerCheckpoint, len(steps))]
			if err := gguf.Convert(p.file, r, batch); err != nil || ctx.Err() != nil {
				return cmp.Or(context.Cause(ctx), err)
			}
			if p.at.Step += len(batch); s.url != "" {
				if err := p.save(sum); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if p.at.Step = 0; s.url == "" {
		p.at.Source++
		return nil
	}
	_ = os.Remove(s.path) // whatever was stored is used up, or is the damaged part
	if err = s.verify(sum); err == nil {
		p.at.Source++
	}
	return errors.Join(err, p.save(sum))
}

func (p *partialModel) save(sum hash.Hash) (err error) {
	if p.at.Hash, err = sum.(encoding.BinaryMarshaler).MarshalBinary(); err != nil {
		return err
	}
	state, err := json.Marshal(p.at)
	if err = errors.Join(err, p.file.Sync()); err != nil {
		return err
	}
	return textio.WriteString(p.checkpointPath(), string(state))
}
