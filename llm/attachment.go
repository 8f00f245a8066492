package llm

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
)

// MaxAttachmentSize is the most bytes that one image or PDF may have.
const MaxAttachmentSize = 10 << 20

const pdfType = "application/pdf"

// An Attachment is an image or a PDF. Its JSON holds its digest and not its
// bytes, so a journal names it without keeping a copy for each call.
type Attachment struct {
	// Name, if set, is shown to the model before it, so that a prompt can refer to it.
	Name string `json:"name,omitempty"`
	// MediaType is image/png, image/jpeg, image/gif, image/webp or application/pdf.
	// It is empty for an image at a URL.
	MediaType string `json:"media_type,omitempty"`
	// Digest is the SHA-256 of Data, in hexadecimal.
	Digest string `json:"sha256,omitempty"`
	Data   []byte `json:"-"`
	// URL, in place of Data, is for the model's provider to fetch.
	URL string `json:"url,omitempty"`
}

// AttachmentType returns the media type of a file that starts with these bytes,
// or "" if that cannot be attached.
func AttachmentType(start []byte) string {
	kind := http.DetectContentType(start)
	if !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp", pdfType}, kind) {
		return ""
	}
	return kind
}

// NewAttachment returns the image or PDF that data holds. Its errors call that name.
func NewAttachment(name string, data []byte) (Attachment, error) {
	a := Attachment{Name: name, MediaType: AttachmentType(data), Data: data}
	switch {
	case len(data) > MaxAttachmentSize:
		return Attachment{}, fmt.Errorf("%s is over %d MB, the limit for an image or a PDF; shrink it or split it",
			name, MaxAttachmentSize>>20)
	case a.MediaType == "":
		return Attachment{}, fmt.Errorf("%s is not a PNG, JPEG, GIF, WebP or PDF; convert it to one", name)
	}
	a.Digest = fmt.Sprintf("%x", sha256.Sum256(data))
	return a, nil
}

// IsPDF reports whether a is a PDF, and not an image.
func (a Attachment) IsPDF() bool { return a.MediaType == pdfType }

// Label returns the words that stand for a in a prompt, such as "[image: receipt]".
func (a Attachment) Label() string {
	kind := "image"
	if a.IsPDF() {
		kind = "PDF"
	}
	if a.Name != "" {
		kind += ": " + a.Name
	}
	return "[" + kind + "]"
}

// Address returns the URL, or else the bytes as a data URL.
func (a Attachment) Address() string {
	if a.URL != "" {
		return a.URL
	}
	return "data:" + a.MediaType + ";base64," + base64.StdEncoding.EncodeToString(a.Data)
}

// estimateTokens allows for a large image, or for each page of a PDF as text and as an image. A PDF
// may compress its list of pages, so its size sets a floor.
func (a Attachment) estimateTokens() int {
	const perImage, bytesPerPage = 3000, 100 << 10
	if !a.IsPDF() {
		return perImage
	}
	pages := bytes.Count(a.Data, []byte("/Type /Page")) + bytes.Count(a.Data, []byte("/Type/Page"))
	return perImage * max(pages-1, 1+len(a.Data)/bytesPerPage) // One match is the list itself, /Pages.
}

// Attachments returns those of all the messages.
func (r Request) Attachments() (all []Attachment) {
	for _, m := range r.Messages {
		all = append(all, m.Attachments()...)
	}
	return all
}
