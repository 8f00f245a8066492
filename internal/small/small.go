// Package small holds the help for models of a few billion parameters or fewer. Much of it guesses at
// meaning by English words, so the text of a larger model must never reach it.
package small

import "github.com/hone/hone/llm"

// mostParameters takes in the models that are sold as 4B, which have up to 4.3 billion.
const mostParameters = 4.5e9

// Is reports whether a model is known to be small enough to need help. The smallest of these,
// with [llm.Info.Small], need the most.
func Is(model llm.Info) bool {
	return model.Small || model.Parameters > 0 && model.Parameters <= mostParameters
}
