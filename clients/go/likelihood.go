package quern

import (
	"context"

	"quern.example/quern/quernpb"
)

// An Alignment is the handle of a resident alignment.
type Alignment struct {
	*Handle
	Summary *quernpb.AlignmentSummary
}

// CreateAlignment reads an alignment and keeps it resident.
func (c *Client) CreateAlignment(ctx context.Context, request *quernpb.CreateAlignmentRequest) (*Alignment, error) {
	response, err := unary(ctx, c, c.likelihoods.CreateAlignment, request)
	if err != nil {
		return nil, err
	}
	return &Alignment{Handle: c.Adopt(response.GetHandle()), Summary: response.GetAlignment()}, nil
}
