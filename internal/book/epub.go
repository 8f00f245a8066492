package book

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/hone/hone/internal/textio"
)

const (
	// mostUnpacked bounds all of an EPUB's files, and mostText those that are parsed.
	mostUnpacked = 500 << 20
	mostText     = 32 << 20
	mostEntries  = 20_000
)

// fontObfuscation holds the methods of encryption that are no DRM.
var fontObfuscation = []string{"http://www.idpf.org/2008/embedding", "http://ns.adobe.com/pdf/enc#RC"}

// An epub is an archive, and those of its files that have been parsed.
type epub struct {
	*zip.Reader
	entries map[string]*zip.File
	pages   map[string]*page
	parsed  uint64
}

func readEPUB(name string) (*Book, error) {
	info, err := os.Stat(name)
	if err == nil && info.Size() > mostUnpacked {
		return nil, fmt.Errorf("%s is over %d MB; split it", name, mostUnpacked>>20)
	}
	data, err := os.ReadFile(name) // It may be moved while the book is translated.
	if err != nil {
		return nil, textio.ExplainRead(name, err)
	}
	e := &epub{entries: map[string]*zip.File{}, pages: map[string]*page{}}
	if e.Reader, err = zip.NewReader(bytes.NewReader(data), int64(len(data))); err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, fmt.Errorf("%s is not an EPUB, or is cut short (%w); get the file again", name, err)
	}
	b := &Book{write: e.write}
	if err = e.inspect(); err == nil {
		b.Chapters, err = e.readPackage()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return b, nil
}

var errDRM = errors.New("it is locked by DRM; use a copy that is not")

// inspect goes by the archive's directory, before any file is unpacked. The reader holds each to its stated size.
func (e *epub) inspect() error {
	if len(e.File) > mostEntries {
		return fmt.Errorf("it has over %d files; split it", mostEntries)
	}
	var size uint64
	for _, f := range e.File {
		size += min(f.UncompressedSize64, mostUnpacked+1)
		switch {
		case size > mostUnpacked:
			return fmt.Errorf("it unpacks to over %d MB; split it", mostUnpacked>>20)
		case !isInside(path.Clean(f.Name)) || f.Mode()&fs.ModeSymlink != 0:
			return outside(f.Name)
		case e.entries[f.Name] != nil:
			return fmt.Errorf("it has %q twice; repair it with an EPUB editor", f.Name)
		case f.Flags&1 != 0, slices.Contains([]string{"META-INF/rights.xml", "META-INF/sinf.xml", "META-INF/license.lcpl"}, f.Name):
			return errDRM
		}
		e.entries[f.Name] = f
	}
	const encryption = "META-INF/encryption.xml"
	if e.entries[encryption] == nil {
		return nil
	}
	p, err := e.parse(encryption)
	if err != nil {
		return err
	}
	for _, data := range p.root.all("EncryptedData") {
		if methods := data.all("EncryptionMethod"); methods == nil || !slices.Contains(fontObfuscation, methods[0].attribute("Algorithm")) {
			return errDRM
		}
	}
	return nil
}

func isInside(name string) bool {
	return fs.ValidPath(name) && !strings.Contains(name, `\`) && (len(name) < 2 || name[1] != ':')
}

func outside(name string) error {
	return fmt.Errorf("it names the path %q, which is outside it; do not trust this file", name)
}

func (e *epub) parse(name string) (*page, error) {
	f := e.entries[name]
	if f == nil {
		return nil, fmt.Errorf("it lacks %s; repair it with an EPUB editor", name)
	} else if e.parsed += f.UncompressedSize64; e.parsed > mostText {
		return nil, fmt.Errorf("its text unpacks to over %d MB; split it", mostText>>20)
	}
	r, err := f.Open()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	defer r.Close()
	source, err := textio.ReadAll(name, r)
	if err != nil {
		return nil, err
	}
	p, err := newPage(declaredEncoding.ReplaceAllString(source, "${1}UTF-8"))
	if err != nil {
		return nil, fmt.Errorf("%s is not well-formed (%w); repair it with an EPUB editor", name, err)
	}
	e.pages[name] = p
	return p, nil
}

// resolve returns the entry that a reference in a file means, or "" for one on the web.
func resolve(from, reference string) (string, error) {
	u, err := url.Parse(reference)
	if err != nil {
		u = &url.URL{Path: reference}
	} else if u.Scheme == "http" || u.Scheme == "https" {
		return "", nil
	}
	name := path.Join(path.Dir(from), u.Path)
	if u.Scheme != "" || path.IsAbs(u.Path) || !isInside(name) {
		return "", outside(reference)
	}
	return name, nil
}

// readPackage returns the content documents in the order of the spine, then the pictures' descriptions and the labels.
func (e *epub) readPackage() (chapters []Chapter, err error) {
	container, err := e.parse("META-INF/container.xml")
	if err != nil {
		return nil, err
	}
	roots := container.root.all("rootfile")
	if roots == nil {
		return nil, errors.New("its container.xml names no package; repair it with an EPUB editor")
	}
	name, err := resolve("", roots[0].attribute("full-path"))
	if err != nil {
		return nil, err
	}
	opf, err := e.parse(name)
	if err != nil {
		return nil, err
	}
	language := opf.readPackage()
	pictures := Chapter{Name: "descriptions of pictures", IsApart: true}
	labels := Chapter{Name: "titles and contents", Paragraphs: opf.labels, IsApart: true, IsLabels: true}
	for _, item := range inReadingOrder(opf.root) {
		own, err := resolve(name, item.attribute("href"))
		kind := item.attribute("media-type")
		if err != nil {
			return nil, err
		} else if own == "" || e.pages[own] != nil || !slices.Contains([]string{"application/xhtml+xml", "text/html", ncx}, kind) {
			continue
		}
		p, err := e.parse(own)
		if err != nil {
			return nil, err
		}
		if kind == ncx {
			p.readNCX()
		} else {
			isContents := slices.Contains(strings.Fields(item.attribute("properties")), "nav")
			p.readXHTML(language, isContents, strings.HasPrefix(opf.root.attribute("version"), "2"))
		}
		chapters = append(chapters, Chapter{Name: path.Base(own), Paragraphs: p.text})
		pictures.Paragraphs, labels.Paragraphs = append(pictures.Paragraphs, p.pictures...), append(labels.Paragraphs, p.labels...)
	}
	return slices.DeleteFunc(append(chapters, pictures, labels), func(c Chapter) bool { return len(c.Paragraphs) == 0 }), nil
}

const ncx = "application/x-dtbncx+xml"

// inReadingOrder returns the manifest's items, those of the spine first.
func inReadingOrder(opf *node) []*node {
	spine := map[string]int{}
	for i, ref := range opf.all("itemref") {
		spine[ref.attribute("idref")] = i + 1
	}
	items := opf.all("item")
	place := func(item *node) int { return cmp.Or(spine[item.attribute("id")], mostEntries+1) }
	slices.SortStableFunc(items, func(a, b *node) int { return place(a) - place(b) })
	return items
}

// write puts mimetype first and uncompressed, as EPUB demands, and copies what has not been parsed as it is.
func (e *epub) write(w io.Writer, edition Edition) error {
	const mimetype = "application/epub+zip"
	out := zip.NewWriter(w)
	size := uint64(len(mimetype))
	first, err := out.CreateRaw(&zip.FileHeader{
		Name: "mimetype", ReaderVersion: 20, CRC32: crc32.ChecksumIEEE([]byte(mimetype)), CompressedSize64: size, UncompressedSize64: size,
	})
	if err == nil {
		_, err = io.WriteString(first, mimetype)
	}
	for _, f := range e.File {
		switch p := e.pages[f.Name]; {
		case err != nil || f.Name == "mimetype":
		case p == nil:
			err = out.Copy(f)
		default:
			var entry io.Writer
			if entry, err = out.CreateHeader(&zip.FileHeader{Name: f.Name, Method: zip.Deflate, Modified: f.Modified}); err == nil {
				_, err = io.WriteString(entry, p.render(edition))
			}
		}
	}
	return cmp.Or(err, out.Close())
}
