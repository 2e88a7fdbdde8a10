package quern

import (
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// A Reason is the stable name of what went wrong. It is an error so that [errors.Is] can look for
// it in an [*Error].
//
// Bad input has "INVALID_" and the input's name, as in Reason("INVALID_TREE"). A failure with no
// reason of its own has the name of its status code, such as "DEADLINE_EXCEEDED".
type Reason string

// The reasons that common.proto lists.
const (
	ErrMissingToken      Reason = "MISSING_TOKEN"
	ErrUnknownToken      Reason = "UNKNOWN_TOKEN"
	ErrUnknownHandle     Reason = "UNKNOWN_HANDLE"
	ErrUnknownDevice     Reason = "UNKNOWN_DEVICE"
	ErrUnknownJob        Reason = "UNKNOWN_JOB"
	ErrDeviceUnavailable Reason = "DEVICE_UNAVAILABLE"
	ErrNoJobStore        Reason = "NO_JOB_STORE"
	ErrJobNotDone        Reason = "JOB_NOT_DONE"
	ErrQueueFull         Reason = "QUEUE_FULL"
	ErrMemoryBusy        Reason = "MEMORY_BUSY"
	ErrJobStoreFull      Reason = "JOB_STORE_FULL"
	ErrStoreFull         Reason = "STORE_FULL"
	ErrOutOfMemory       Reason = "OUT_OF_MEMORY"
	ErrShuttingDown      Reason = "SHUTTING_DOWN"
	ErrCrashedDaemon     Reason = "CRASHED_DAEMON"
	ErrDeviceFailure     Reason = "DEVICE_FAILURE"
	ErrDeviceLost        Reason = "DEVICE_LOST"
)

// Error returns the reason's name.
func (r Reason) Error() string { return string(r) }

// An Error is the failure of a call or a job.
//
// [errors.Is] matches it with its [Reason], with [context.DeadlineExceeded] if time ran out, and
// with [context.Canceled] if the caller's context was cancelled, but not if a job was.
type Error struct {
	Code    codes.Code
	Reason  Reason
	Message string
	// Metadata has "line" and "column", from 1, for a place in a text.
	Metadata map[string]string
	// RetryDelay is positive if the daemon was too busy, and is then how long to wait.
	RetryDelay time.Duration

	original *status.Status
	cause    error
}

// Error returns the reason and the message.
func (e *Error) Error() string { return fmt.Sprintf("quern: %s: %s", e.Reason, e.Message) }

// Is reports whether target is the error's reason.
func (e *Error) Is(target error) bool { return target == e.Reason }

// Unwrap returns the error of the context that ended the call, if one did.
func (e *Error) Unwrap() error { return e.cause }

// GRPCStatus returns the status with all its details, for [status.FromError].
func (e *Error) GRPCStatus() *status.Status {
	if e.original == nil {
		return status.New(e.Code, e.Message)
	}
	return e.original
}

func fromStatus(s *status.Status) *Error {
	e := &Error{Code: s.Code(), Reason: Reason(code.Code(s.Code()).String()), Message: s.Message(), original: s}
	for _, detail := range s.Details() {
		switch detail := detail.(type) {
		case *errdetails.ErrorInfo:
			e.Reason, e.Metadata = Reason(detail.GetReason()), detail.GetMetadata()
		case *errdetails.RetryInfo:
			e.RetryDelay = max(detail.GetRetryDelay().AsDuration(), time.Millisecond)
		}
	}
	return e
}

// fromRPC converts what a stub returned for a call with this context. Other errors pass unchanged.
func fromRPC(ctx context.Context, err error) error {
	if _, converted := errors.AsType[*Error](err); converted || err == nil {
		return err
	}
	s, ok := status.FromError(err)
	if !ok {
		return err
	}
	e := fromStatus(s)
	switch e.Code {
	case codes.DeadlineExceeded: // The daemon may notice before the context does.
		e.cause = context.DeadlineExceeded
	case codes.Canceled:
		e.cause = ctx.Err()
	}
	return e
}

// fromContext returns the error of a context that is done.
func fromContext(ctx context.Context) error {
	return fromRPC(ctx, status.FromContextError(ctx.Err()).Err())
}

// protocolError reports an answer that the API rules out.
func protocolError(format string, args ...any) error {
	return fromStatus(status.Newf(codes.Internal, format, args...))
}
