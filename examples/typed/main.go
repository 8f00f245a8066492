// Command typed extracts a struct with the default model.
package main

import (
	"context"
	"fmt"

	"github.com/hone/hone"
	"github.com/hone/hone/typed"
)

type Invoice struct {
	Supplier string  `json:"supplier"`
	Total    float64 `json:"total" jsonschema:"the amount with tax"`
}

func main() {
	invoice, _, err := typed.Run[Invoice](context.Background(), hone.Loop{Task: "Extract: Northwind bills us 144.50."})
	fmt.Printf("%+v, error: %v\n", invoice, err)
}
