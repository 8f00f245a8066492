package llm

import (
	"cmp"
	"time"
)

// Options configure a model behind an HTTP API. Nothing is read from the
// environment.
type Options struct {
	// Model is the provider's id for the model.
	Model string
	// Name is how messages and results call it. The default is Model.
	Name string
	// BaseURL defaults to the provider's own.
	BaseURL string
	APIKey  string
	// KeyHint says where the key comes from, for when it is refused.
	KeyHint     string
	MaxTokens   int
	Temperature *float64
	// Effort is the reasoning effort, in the provider's words.
	Effort string
	// Price defaults to the model's [ListPrice].
	Price   *Price
	Headers map[string]string
	Query   map[string]string
	// Body holds extra top-level fields for every request.
	Body map[string]any
	// Parameters is the model's size. The default is what its name says.
	Parameters int64
	// Small, if set, decides [Info.Small] whatever the model's size.
	Small *bool
	// Timeout is how long the server may stay silent. The default depends on the
	// server and on the length of the prompt.
	Timeout time.Duration
}

// Info describes the model, given the provider's usual cap on a reply.
func (o Options) Info(room int) Info {
	info := Info{
		Name:       cmp.Or(o.Name, o.Model),
		Price:      cmp.Or(o.Price, ListPrice(o.Model)),
		Room:       cmp.Or(o.MaxTokens, room),
		MaxTokens:  o.MaxTokens,
		Parameters: cmp.Or(o.Parameters, parametersIn(o.Model)),
	}
	info.Small = isSmall(info.Parameters)
	if o.Small != nil {
		info.Small = *o.Small
	}
	return info
}
