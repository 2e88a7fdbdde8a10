package quern

import (
	"context"
	"errors"
	"io"
	"runtime"

	"google.golang.org/grpc/status"

	"quern.example/quern/quernpb"
)

// ErrSessionClosed is what [Session.Run] returns after [Session.Close].
var ErrSessionClosed = errors.New("quern: the session is closed")

// A Session keeps partial likelihoods on a device, for a program that walks trees itself.
// It is for one goroutine at a time.
//
// [Session.Close] frees its memory, as does the garbage collector once it is unreachable.
type Session struct {
	messages quernpb.LikelihoodSessionService_RunSessionClient
	cancel   context.CancelFunc
	ended    error
}

// OpenSession starts a session. The context bounds only the opening.
func (c *Client) OpenSession(ctx context.Context, setup *quernpb.SessionSetup) (*Session, error) {
	s := new(Session)
	request := &quernpb.RunSessionRequest{Setup: setup}
	err := c.retrierFor(request).do(ctx, func() error {
		streamCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
		*s = Session{cancel: cancel}
		return s.within(ctx, func() (err error) {
			if s.messages, err = c.sessions.RunSession(streamCtx); err == nil {
				_, err = s.roundTrip(request)
			}
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	runtime.AddCleanup(s, func(cancel context.CancelFunc) { cancel() }, s.cancel)
	return s, nil
}

// Run carries out commands in order, in one round trip.
//
// If the daemon refuses a command, Run returns both the error and the response to those before it,
// and the session goes on. An error without a response means that the session has ended, as it
// does if ctx ends before the answer comes.
func (s *Session) Run(ctx context.Context, commands ...*quernpb.SessionCommand) (*quernpb.RunSessionResponse, error) {
	var response *quernpb.RunSessionResponse
	err := s.within(ctx, func() (err error) {
		response, err = s.roundTrip(&quernpb.RunSessionRequest{Commands: commands})
		return err
	})
	if err != nil {
		return nil, err
	}
	if refusal := response.GetError(); refusal != nil {
		return response, fromStatus(status.FromProto(refusal))
	}
	return response, nil
}

// Close ends the session, and waits up to five seconds for the daemon to free its memory.
// It does nothing to a session that has ended.
func (s *Session) Close() error {
	if s.ended != nil {
		return nil
	}
	defer s.end(ErrSessionClosed)
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	return s.within(ctx, func() error {
		_ = s.messages.CloseSend() // It never fails.
		if _, err := s.messages.Recv(); err != io.EOF {
			return err
		}
		return nil
	})
}

// within uses the stream, and ends the session if that fails or ctx ends first.
func (s *Session) within(ctx context.Context, use func() error) error {
	if s.ended != nil {
		return s.ended
	}
	stop := context.AfterFunc(ctx, s.cancel)
	err := use()
	if !stop() {
		err = fromContext(ctx)
	}
	if err != nil {
		s.end(fromRPC(ctx, err))
	}
	return s.ended
}

func (s *Session) end(cause error) {
	s.cancel()
	s.ended = cause
}

func (s *Session) roundTrip(request *quernpb.RunSessionRequest) (*quernpb.RunSessionResponse, error) {
	if err := s.messages.Send(request); err != nil && err != io.EOF { // After io.EOF, Recv has the cause.
		return nil, err
	}
	response, err := s.messages.Recv()
	if err == io.EOF {
		return nil, protocolError("the daemon ended the session")
	}
	return response, err
}
