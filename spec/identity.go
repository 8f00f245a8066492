package spec

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/llm"
)

// Hash identifies the spec's text and every file that it reads: bases, included
// rubrics, schemas, context and examples.
func (s *Spec) Hash() string {
	sum := s.hash
	for _, file := range s.dataFiles {
		sum = sha256.Sum256(append(sum[:], file.sum...))
	}
	return fmt.Sprintf("%.8x", sum)
}

// TextHash is Hash without schemas, context and examples. The first release saved
// its runs under it.
func (s *Spec) TextHash() string { return fmt.Sprintf("%.8x", s.hash) }

// Files returns the spec's file and all that it reads.
func (s *Spec) Files() []string {
	files := slices.Clone(s.files)
	for _, file := range s.dataFiles {
		files = append(files, file.path)
	}
	return files
}

// note adds the spec's file, or a rubric that it includes, to its identity.
func (s *Spec) note(path, text string) {
	s.files = append(slices.Clip(s.files), path)
	s.hash = sha256.Sum256(append(s.hash[:], text...))
}

// A dataFile is one that a criterion or a source of context reads.
type dataFile struct {
	path string
	sum  []byte
}

// noteDataFiles adds the files that these criteria and sources read to the spec's identity.
func (s *Spec) noteDataFiles(criteria []entry, sources []contextEntry) {
	var paths []string
	for _, e := range criteria {
		paths = append(paths, e.paths...)
	}
	for _, e := range sources {
		paths = append(paths, e.paths...)
	}
	for _, path := range paths {
		s.dataFiles = append(slices.Clip(s.dataFiles), dataFile{path, sumOf(path)})
	}
}

// sumOf is nil for a file that cannot be read, which its reader will report,
// and for a pipe, which can be read only once.
func sumOf(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, io.LimitReader(file, max(textio.MaxSize, llm.MaxAttachmentSize))); err != nil {
		return nil
	}
	return sum.Sum(nil)
}
