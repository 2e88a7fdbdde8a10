package quern

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"time"

	"quern.example/quern/quernpb"
)

// closeTimeout bounds the calls that free things, which have no context from the user.
const closeTimeout = 5 * time.Second

// A Handle owns data on the daemon: a file, an array, an alignment, a board or an evaluation.
// It is safe for concurrent use.
//
// [Handle.Close] frees the data. So does the garbage collector once the Handle is unreachable, even
// if its name is still in use; a deferred Close keeps it reachable.
type Handle struct {
	client   *Client
	name     string
	cleanup  runtime.Cleanup
	disowned atomic.Bool
}

// Adopt takes ownership of a handle that a response names, such as a kept board or array.
// A handle with an empty name owns nothing.
func (c *Client) Adopt(name string) *Handle {
	h := &Handle{client: c, name: name}
	if name != "" {
		h.cleanup = runtime.AddCleanup(h, func(name string) { go c.discard(context.Background(), name) }, name)
	}
	return h
}

// Name returns what requests call the data, such as "arrays/9f86d081".
func (h *Handle) Name() string { return h.name }

// File returns a reference to an uploaded file, for a request.
func (h *Handle) File() *quernpb.File {
	return &quernpb.File{Source: &quernpb.File_Handle{Handle: h.name}}
}

// Array returns a reference to a resident array, for a request.
func (h *Handle) Array() *quernpb.Array { return &quernpb.Array{Handle: h.name} }

// Close frees the data, and waits up to five seconds for the daemon. It does nothing after an
// earlier Close or Detach, and data that has already gone is no error.
func (h *Handle) Close() error {
	if !h.disown() {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	return h.client.Free(ctx, h.name)
}

// Detach gives up ownership and returns the name. The data stays until it is freed or expires.
func (h *Handle) Detach() string {
	h.disown()
	return h.name
}

// disown reports whether there was anything to give up.
func (h *Handle) disown() bool {
	h.cleanup.Stop()
	return !h.disowned.Swap(true) && h.name != ""
}

// Free frees the data that a handle names. Data that has already gone is no error.
func (c *Client) Free(ctx context.Context, name string) error {
	// Delete is not idempotent only because a second attempt would not find the handle, which is no
	// error here.
	retries := retrier{period: c.retryPeriod, idempotent: func() bool { return true }}
	err := retries.do(ctx, func() error {
		_, err := c.data.Delete(ctx, &quernpb.DeleteRequest{Handle: name})
		return err
	})
	if errors.Is(err, ErrUnknownHandle) {
		return nil
	}
	return err
}

// discard frees handles that the user does not hold. If ctx ends first, that goes on in the
// background. Failures are dropped, since the daemon also frees what lies unused.
func (c *Client) discard(ctx context.Context, names ...string) {
	if len(names) == 0 {
		return
	}
	done := make(chan struct{})
	c.freeing.RLock()
	go func() {
		defer close(done)
		defer c.freeing.RUnlock()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
		defer cancel()
		for _, name := range names {
			request := &quernpb.DeleteRequest{Handle: name}
			_ = c.retrierFor(request).do(ctx, func() error {
				_, err := c.data.Delete(ctx, request)
				return err
			})
		}
	}()
	select {
	case <-done:
	case <-ctx.Done():
	}
}
