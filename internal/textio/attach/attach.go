// Package attach lets an image or a PDF travel where hone takes text: as the value of
// a variable. Such a value is a data URL. Once saved it is a reference, which has
// the digest of the bytes in their place.
package attach

import (
	"bufio"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/llm"
)

// header matches what stands before the payload. SVG is text, and has a + in its type.
var header = regexp.MustCompile(`^data:(image/[\w.-]+|application/pdf);(base64|sha256),`)

// Is reports whether a value is an image or a PDF, or a reference to one.
func Is(value string) bool { return header.MatchString(value) }

// Decode returns the attachment that a data URL holds, under this name.
func Decode(name, value string) (llm.Attachment, error) {
	if Digest(value) != "" {
		return llm.Attachment{}, fmt.Errorf("%s names an image or a PDF that no saved run has; give the file again", name)
	}
	data, err := payload(value)
	if err != nil {
		return llm.Attachment{}, fmt.Errorf("%s is not valid base64; encode the file again", name)
	}
	return llm.NewAttachment(name, data)
}

func payload(value string) ([]byte, error) {
	return base64.StdEncoding.DecodeString(value[strings.IndexByte(value, ',')+1:])
}

// Reference returns the value as it is saved. Text stays as it is.
func Reference(value string) string {
	m := header.FindStringSubmatch(value)
	if m == nil || m[2] != "base64" {
		return value
	}
	data, err := payload(value)
	if err != nil {
		return value
	}
	return fmt.Sprintf("data:%s;sha256,%x", m[1], sha256.Sum256(data))
}

// Digest returns the digest in a reference, or "" for any other value.
func Digest(value string) string {
	if m := header.FindStringSubmatch(value); m != nil && m[2] == "sha256" {
		return value[len(m[0]):]
	}
	return ""
}

// Vars are variables whose JSON has references in place of images and PDFs.
type Vars map[string]string

// MarshalJSON leaves it to the caller's encoder whether to escape HTML.
func (v Vars) MarshalJSON() ([]byte, error) {
	saved := maps.Clone(map[string]string(v))
	for name, value := range saved {
		saved[name] = Reference(value)
	}
	var text strings.Builder
	err := textio.NewJSONEncoder(&text).Encode(saved)
	return []byte(text.String()), err
}

// Attachments returns those that the variables hold, each under its variable's name.
func (v Vars) Attachments() (all []llm.Attachment, err error) {
	for _, name := range slices.Sorted(maps.Keys(v)) {
		if !Is(v[name]) {
			continue
		}
		a, err := Decode("{{"+name+"}}", v[name])
		if err != nil {
			return nil, fmt.Errorf("the variable %w", err)
		}
		a.Name = name
		all = append(all, a)
	}
	return all, nil
}

// Read returns the value that a file gives: its text, or else a data URL.
func Read(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", textio.ExplainRead(path, err)
	}
	defer f.Close()
	return ReadAll(path, f)
}

// ReadAll is Read for r, which errors call name.
func ReadAll(name string, r io.Reader) (string, error) {
	const sniffed = 512
	buffered := bufio.NewReader(r)
	start, _ := buffered.Peek(sniffed) // A read error comes again below.
	if llm.AttachmentType(start) == "" && !otherImage.MatchString(name) {
		return textio.ReadAll(name, buffered)
	}
	data, err := io.ReadAll(io.LimitReader(buffered, llm.MaxAttachmentSize+1))
	if err != nil {
		return "", textio.ExplainRead(name, err)
	}
	a, err := llm.NewAttachment(name, data)
	if err != nil {
		return "", err
	}
	return a.Address(), nil
}

// otherImage matches the name of a file that is meant as an image or a PDF, whatever it holds.
var otherImage = regexp.MustCompile(`(?i)\.(png|jpe?g|gif|webp|pdf|hei[cf]|avif|tiff?|bmp)$`)
