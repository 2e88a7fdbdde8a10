package quern

import (
	"context"
	"io"
	"iter"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

// A method is that of a generated stub.
type method[Request, Result any] = func(context.Context, Request, ...grpc.CallOption) (Result, error)

// sendWithRetries uploads the request's large files and calls send, once for each attempt.
func sendWithRetries[Request proto.Message](ctx context.Context, c *Client, request Request, send func(Request) error) error {
	var (
		prepared Request
		uploads  []string
	)
	defer func() { c.discard(ctx, uploads...) }()
	return c.retrierFor(request).do(ctx, func() (err error) {
		if len(uploads) == 0 {
			if prepared, uploads, err = uploadLargeFiles(ctx, c, request); err != nil {
				return err
			}
		}
		err = send(prepared)
		if status.Code(err) == codes.Unavailable { // The uploads may have gone with the daemon.
			c.discard(ctx, uploads...)
			uploads = nil
		}
		return err
	})
}

// unary makes a call that has one response.
func unary[Request, Response proto.Message](
	ctx context.Context, c *Client, call method[Request, Response], request Request,
) (Response, error) {
	var response, none Response
	err := sendWithRetries(ctx, c, request, func(request Request) (err error) {
		response, err = call(ctx, request)
		return err
	})
	if err != nil {
		return none, err
	}
	if err := c.downloadResultFiles(ctx, response); err != nil {
		return none, err
	}
	return response, nil
}

// stream makes a call that has a stream of responses, each time that it is ranged over.
func stream[Request proto.Message, Response any](
	ctx context.Context, c *Client, open method[Request, grpc.ServerStreamingClient[Response]], request Request,
) iter.Seq2[*Response, error] {
	return func(yield func(*Response, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()

		var (
			responses grpc.ServerStreamingClient[Response]
			response  *Response
		)
		// A refusal comes in place of the first response. By then the daemon has read the uploads.
		err := sendWithRetries(ctx, c, request, func(request Request) (err error) {
			if responses, err = open(ctx, request); err == nil {
				response, err = responses.Recv()
			}
			return err
		})
		for ; err == nil; response, err = responses.Recv() {
			if err = c.downloadResultFiles(ctx, any(response).(proto.Message)); err != nil {
				break
			}
			if !yield(response, nil) {
				return
			}
		}
		if err != io.EOF {
			yield(nil, fromRPC(ctx, err))
		}
	}
}
