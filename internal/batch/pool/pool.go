// Package pool works on many inputs at once and keeps their order.
package pool

import (
	"context"
	"iter"
)

// lookahead is how many finished outputs may wait for a slower one before them.
const lookahead = 256

// Run calls do for each input, at most workers at once, and then emit for each
// output, one at a time and in the order of the inputs. Memory does not grow
// with the number of inputs.
//
// The first error from inputs, do or emit cancels the work in flight and is
// returned. Nothing is emitted past an input that has no output.
func Run[In, Out any](
	ctx context.Context, workers int, inputs iter.Seq2[In, error],
	do func(context.Context, In) (Out, error), emit func(Out) error,
) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	type task struct {
		input In
		// done gets the output, or is closed if there is none.
		done chan Out
	}
	workers = max(workers, 1)
	tasks, order := make(chan task), make(chan chan Out, workers+lookahead)
	go func() {
		defer close(tasks)
		defer close(order)
		for input, err := range inputs {
			if err != nil {
				cancel(err)
			}
			if ctx.Err() != nil {
				return
			}
			next := task{input, make(chan Out, 1)}
			order <- next.done
			tasks <- next
		}
	}()
	work := func(t task) {
		defer close(t.done)
		if ctx.Err() != nil {
			return
		}
		if output, err := do(ctx, t.input); err != nil {
			cancel(err)
		} else {
			t.done <- output
		}
	}
	for range workers {
		go func() {
			for t := range tasks {
				work(t)
			}
		}()
	}
	ended := false
	for done := range order {
		output, ok := <-done
		if ended = ended || !ok; ended {
			continue // The loop goes on, so that no worker outlives Run.
		}
		if err := emit(output); err != nil {
			cancel(err)
			ended = true
		}
	}
	return context.Cause(ctx)
}

// Slice yields the elements of a slice as inputs.
func Slice[T any](elements []T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, element := range elements {
			if !yield(element, nil) {
				return
			}
		}
	}
}
