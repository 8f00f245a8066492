package llm

import "cmp"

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
}

// Info describes the model, given the provider's usual cap on a reply.
func (o Options) Info(room int) Info {
	return Info{
		Name:      cmp.Or(o.Name, o.Model),
		Price:     cmp.Or(o.Price, ListPrice(o.Model)),
		Room:      cmp.Or(o.MaxTokens, room),
		MaxTokens: o.MaxTokens,
		Small:     IsSmall(o.Model),
	}
}
