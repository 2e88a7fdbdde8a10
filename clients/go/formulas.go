package quern

import (
	"context"

	"quern.example/quern/quernpb"
)

// ListFunctions lists the functions that formulas may call. The request may be nil.
func (c *Client) ListFunctions(ctx context.Context, request *quernpb.ListFunctionsRequest) (*quernpb.ListFunctionsResponse, error) {
	return unary(ctx, c, c.formulas.ListFunctions, request)
}
