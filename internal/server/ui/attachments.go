package ui

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/hone/hone/internal/textio/attach"
	"github.com/hone/hone/llm"
)

// An attachment is a saved image or PDF.
type attachment struct {
	URL     string
	IsImage bool
}

// attachmentIn returns the one that a variable's value refers to, or nil.
func attachmentIn(value string) *attachment {
	if digest := attach.Digest(value); digest != "" {
		return &attachment{"/attachments/" + digest, strings.HasPrefix(value, "data:image/")}
	}
	return nil
}

// asVariables lets the attachments of a chat's message be shown as variables are. One that the
// model's provider fetched is shown as its address, since a page loads nothing from elsewhere.
func asVariables(attached []llm.Attachment) (variables []variable) {
	for _, a := range attached {
		value := cmp.Or(a.URL, "data:"+a.MediaType+";sha256,"+a.Digest)
		variables = append(variables, variable{Name: cmp.Or(a.Name, "attached"), Value: value})
	}
	return variables
}

func (s site) attachment(w http.ResponseWriter, r *http.Request) {
	a, err := s.store.Attachment(r.Context(), r.PathValue("digest"))
	if err != nil || a.MediaType == "" {
		s.render(w, r, view{}, cmp.Or(err, errNoPage))
		return
	}
	// The type comes from the bytes, and is never one that can hold a script for this site.
	if w.Header().Set("Content-Type", a.MediaType); !strings.HasPrefix(a.MediaType, "image/") {
		w.Header().Set("Content-Disposition", `attachment; filename="document.pdf"`)
	}
	_, _ = w.Write(a.Data) // The browser may have gone.
}
