package book

import (
	"regexp"
	"strings"
)

// declaredEncoding matches up to the end of the name in an XML declaration. Every file is written as UTF-8.
var declaredEncoding = regexp.MustCompile(`^(<\?xml[^>]*encoding\s*=\s*["'])[^"']*`)

// readPackage readies a package document's titles and language, which it returns.
func (p *page) readPackage() (language string) {
	languages := p.root.all("language")
	if languages != nil {
		language = strings.TrimSpace(languages[0].innerText())
	}
	isEPUB3 := strings.HasPrefix(p.root.attribute("version"), "3")
	p.setTags(func(n *node, tag string) func(Edition) string {
		switch {
		case languages != nil && n == languages[0] && n.innerEnd < n.end:
			// The first language is the book's own. The source's follows in a book that keeps it, and else goes.
			end := p.original[n.innerEnd:n.end]
			own := withoutID(tag)
			return func(e Edition) string {
				if e.Bilingual {
					return own + e.Language + end + tag
				}
				return tag
			}
		case n.name == "title" && (n.attribute("lang") != "" || p.root.attribute("lang") != ""):
			return func(e Edition) string { return withAttribute(tag, "xml:lang", e.Language) }
		case n.name == "spine" && isEPUB3:
			return func(e Edition) string {
				if e.RightToLeft {
					return withAttribute(tag, "page-progression-direction", "rtl")
				}
				return tag
			}
		}
		return nil
	})
	p.root.walk(func(n *node) bool {
		if n.name == "title" {
			p.readRun(n, n.children, false, true)
		} else if languages != nil && n == languages[0] && n.innerEnd < n.end {
			p.blocks = append(p.blocks, block{start: n.innerStart, end: n.innerEnd, write: func(e Edition, source string) string {
				if e.Bilingual {
					return source
				}
				return e.Language
			}})
		}
		return true
	})
	return language
}

// readNCX readies the table of contents of EPUB 2.
func (p *page) readNCX() {
	p.setTags(func(n *node, tag string) func(Edition) string {
		if n != p.root {
			return nil
		}
		return func(e Edition) string { return inLanguage(tag, e.Language, false) }
	})
	p.root.walk(func(n *node) bool {
		if n.name == "docTitle" || n.name == "navLabel" {
			p.readLabels(n, "text")
		}
		return true
	})
}
