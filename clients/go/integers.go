package quern

import (
	"fmt"
	"math/big"
)

// Decimal returns n as a request's large integer. For nil, that leaves the field unset.
func Decimal(n *big.Int) string {
	if n == nil {
		return ""
	}
	return n.String()
}

// BigInt returns the value of a response's large integer. It fails if the field is unset.
func BigInt(decimal string) (*big.Int, error) {
	n, ok := new(big.Int).SetString(decimal, 10)
	if !ok {
		return nil, fmt.Errorf("quern: %q is not a decimal integer", decimal)
	}
	return n, nil
}
