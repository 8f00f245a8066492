package wire

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/hone/hone/llm"
)

func TestTheLimitOnSilenceAllowsForThePromptAndThenDoubles(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := NewClient(llm.Options{})
		var waits []time.Duration
		call := Call{Request: llm.Request{System: strings.Repeat("abc", 592)}, Silence: UsualSilence}
		call.Send = func(ctx context.Context, _ *Try) error {
			started := time.Now()
			<-ctx.Done()
			waits = append(waits, time.Since(started))
			return ctx.Err()
		}
		err := llm.Retry(t.Context(), func() error {
			_, err := client.Generate(t.Context(), call)
			return err
		}, nil)
		if want := []time.Duration{160 * time.Second, 320 * time.Second}; err == nil || !slices.Equal(waits, want) {
			t.Errorf("waited %v: %v", waits, err)
		}
	})
}

func TestThePiecesAddUpToTheAnswerHoweverTheReplyIsCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		thinking := rapid.SampledFrom([]string{
			"", "<think>a > b</think>\n\n", "\n[THINK]notes[/THINK]", "notes\n</think>\n\n",
			"<thinking>" + strings.Repeat("Long notes. ", 30) + "`</thinking>` too</thinking>",
		}).Draw(t, "thinking")
		answer := rapid.SampledFrom([]string{"Tea.", "<b>Tea</b>", "[1, 2]", "Write `</think>` last."}).Draw(t, "answer")
		var streamed string
		r := Reply{Finish: llm.Complete, onText: func(piece string) { streamed += piece }}
		if strings.HasPrefix(thinking, "notes") {
			r.opening = templateMayOpen
		}
		for text := thinking + answer; text != ""; {
			n := rapid.IntRange(1, min(9, len(text))).Draw(t, "size")
			r.AddText(text[:n])
			text = text[n:]
		}
		if resp := r.response(llm.Request{}, nil); resp.Text != answer || streamed != answer {
			t.Fatalf("the answer is %q, and %q was streamed", resp.Text, streamed)
		}
	})
}
