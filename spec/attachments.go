package spec

import (
	"fmt"
	"slices"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/textio/attach"
)

// attachVariables returns a source for each variable that is an image or a PDF, and leaves its
// label in vars. One that only hidden criteria or a `reference` read is for the judge alone.
func (s *Spec) attachVariables(vars map[string]string) ([]hone.Source, error) {
	attached, err := attach.Vars(vars).Attachments()
	var sources []hone.Source
	for _, a := range attached {
		source := hone.Source{Document: hone.Attach(a)}
		if _, named := s.Variables()[a.Name]; named && !slices.Contains(s.ShownVariables(), a.Name) {
			source.For = hone.ForJudge
		}
		vars[a.Name], sources = a.Label(), append(sources, source)
	}
	return sources, err
}

// readable refuses attachments for a local model before that is downloaded. hone serves those for text alone.
func (o opened) readable(l *hone.Loop, by hone.Audience) error {
	if o.isLocal && hone.Attached(l.ContextFor(by)) != nil {
		return fmt.Errorf("%s cannot read an image or a PDF, as no local/ model can; "+
			"give --writer or --judge one that can, such as a vision model under ollama/", o.Info().Name)
	}
	return nil
}

// sameContent reports whether two documents show a model the same.
func sameContent(a, b hone.Document) bool {
	if a.Attachment != nil && b.Attachment != nil {
		return a.Attachment.Digest == b.Attachment.Digest
	}
	return a.Text == b.Text
}
