package upload

import (
	"context"
	"errors"
	"fmt"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch/activity"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
)

// Runner makes runs here, and not by workers, since no limit on spending reaches across processes.
func (u *Uploads) Runner() *runner.Runner {
	return &runner.Runner{Store: u.store, Models: u.host.Runner.Models, Observe: u.host.Runner.Observe}
}

// Begin claims a saved activity, replaces it with next and does its work in the background, until that ends or a
// person stops it. The error is [store.ErrRunning] if another request has just done so.
func (u *Uploads) Begin(saved store.Activity, next activity.Record, work func(context.Context, *activity.Tracker) error) error {
	if err := u.store.ClaimActivity(saved); err != nil {
		return err
	}
	err := fmt.Errorf("%d batches or learnings are running already; start this one when one of them has ended", mostAtOnce)
	select {
	case u.slots <- struct{}{}:
		begun := make(chan struct{})
		err = u.host.Go(func(ctx context.Context) {
			defer func() { <-u.slots }()
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			tracker := activity.Begin(u.store, next)
			defer u.store.OnActivityCancel(next.ID, cancel)()
			close(begun)
			tracker.End(work(ctx, tracker))
		})
		if err == nil {
			<-begun
			return nil
		}
		<-u.slots
	default:
	}
	return errors.Join(err, u.store.SaveActivity(saved)) // This lets go of the claim.
}

// Run makes one run in the background, within the limits. It returns once accept has saved the run.
func (u *Uploads) Run(accept func(context.Context, *runner.Runner) (runner.Work, error)) error {
	accepted := make(chan error)
	err := u.host.Go(func(ctx context.Context) {
		work, err := accept(ctx, u.Runner())
		if accepted <- err; err == nil {
			ctx, release := hone.WithLedger(ctx, hone.NewLedger(ctx, "the page", hone.Limits{Tokens: u.Tokens, Cost: u.Cost}))
			defer release()
			_, _ = work(ctx) // The saved run says how it ended.
		}
	})
	if err != nil {
		return err
	}
	return <-accepted
}
