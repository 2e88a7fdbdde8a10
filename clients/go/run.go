package quern

import (
	"context"
	"fmt"
	"reflect"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

	"quern.example/quern/quernpb"
)

// Work is a request that can take long, for [Run] or [Submit]. Its response has the type R.
// Functions such as [ScanWork] make one.
type Work[R proto.Message] struct{ message *quernpb.Work }

// A WaitOption configures [Run] or [Job.Wait].
type WaitOption func(*waitSettings)

type waitSettings struct{ onProgress func(*quernpb.Progress) }

// OnProgress calls report, on the goroutine that waits, up to ten times a second until the work is
// done. Short work may have no report.
func OnProgress(report func(*quernpb.Progress)) WaitOption {
	return func(s *waitSettings) { s.onProgress = report }
}

func newWaitSettings(options []WaitOption) *waitSettings {
	s := new(waitSettings)
	for _, option := range options {
		option(s)
	}
	return s
}

func (s *waitSettings) report(progress *quernpb.Progress) {
	if s.onProgress != nil && progress != nil {
		s.onProgress(progress)
	}
}

// Run does work in the foreground, where [OnProgress] can follow it. Nothing is stored, and the
// work ends with ctx.
func Run[R proto.Message](ctx context.Context, c *Client, work Work[R], options ...WaitOption) (R, error) {
	var (
		none   R
		packed *anypb.Any
	)
	s := newWaitSettings(options)
	for event, err := range stream(ctx, c, c.jobs.RunWithProgress, &quernpb.RunWithProgressRequest{Work: work.message}) {
		if err != nil {
			return none, err
		}
		s.report(event.GetProgress())
		packed = event.GetResponse()
	}
	return unpackResponse[R](ctx, c, packed)
}

func unpackResponse[R proto.Message](ctx context.Context, c *Client, packed *anypb.Any) (R, error) {
	var none R
	message, err := packed.UnmarshalNew()
	if err != nil {
		return none, protocolError("cannot read the response %q: %v", packed.GetTypeUrl(), err)
	}
	response, ok := message.(R)
	if !ok {
		return none, fmt.Errorf("quern: the response is a %T, not a %v", message, reflect.TypeFor[R]())
	}
	if err := c.downloadResultFiles(ctx, response); err != nil {
		return none, err
	}
	return response, nil
}
