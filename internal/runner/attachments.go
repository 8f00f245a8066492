package runner

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/internal/textio/attach"
	"github.com/hone/hone/llm"
)

// attachments returns the images and PDFs whose bytes a saved run needs. A variable that
// cannot be decoded is reported when the loop is built.
func (in Input) attachments() []llm.Attachment {
	attached, _ := in.Vars.Attachments()
	if in.Chat != nil {
		attached = slices.Concat(attached, in.Chat.Attachments, in.Chat.attachedElsewhere())
	}
	return slices.DeleteFunc(attached, func(a llm.Attachment) bool { return a.Data == nil })
}

// TextSize returns the bytes that the input takes without its images and PDFs.
func (in Input) TextSize() int {
	var size byteCount
	_ = textio.NewJSONEncoder(&size).Encode(in) // It holds only plain data.
	return int(size)
}

type byteCount int

func (n *byteCount) Write(p []byte) (int, error) {
	*n += byteCount(len(p))
	return len(p), nil
}

// Restore returns an input that was read from a saved run with the bytes of its images and PDFs.
func (rn *Runner) Restore(ctx context.Context, in Input) (Input, error) {
	if rn.Store == nil {
		return in, nil
	}
	for name, value := range in.Vars {
		digest := attach.Digest(value)
		if digest == "" {
			continue
		}
		a, err := rn.Store.Attachment(ctx, digest)
		if err != nil {
			return in, err
		}
		if a.Data != nil { // Otherwise the spec says which variable is missing.
			in.Vars = maps.Clone(in.Vars)
			in.Vars[name] = a.Address()
		}
	}
	if in.Chat == nil {
		return in, nil
	}
	lists := [][]llm.Attachment{in.Chat.Attachments}
	for _, turn := range slices.Concat(in.Chat.History, in.Chat.ToolTurns) {
		lists = append(lists, turn.Attachments())
	}
	for _, list := range lists {
		if err := rn.fillIn(ctx, list); err != nil {
			return in, err
		}
	}
	return in, nil
}

func (rn *Runner) fillIn(ctx context.Context, attached []llm.Attachment) error {
	for i, a := range attached {
		if a.Data != nil || a.URL != "" {
			continue
		}
		saved, err := rn.Store.Attachment(ctx, a.Digest)
		if err != nil {
			return err
		}
		if attached[i].Data = saved.Data; saved.Data == nil {
			return errors.New("an image or a PDF of this conversation is no longer saved; send it again")
		}
	}
	return nil
}
