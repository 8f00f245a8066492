package book_test

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hone/hone/internal/book"
)

func save(t testing.TB, name string, data []byte) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// translated returns what a model is shown of a file, and the file with each paragraph as change gives it.
func translated(t interface{ Fatal(...any) }, path string, e book.Edition, change func(string) string) (shown []string, out string) {
	b, err := book.Read(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range b.Chapters {
		for _, p := range c.Paragraphs {
			shown, p.Translation = append(shown, p.Text), change(p.Text)
		}
	}
	var text strings.Builder
	if err := b.Write(&text, e); err != nil {
		t.Fatal(err)
	}
	return shown, text.String()
}

func TestOnlyTheProseOfMarkdownIsTranslated(t *testing.T) {
	for source, want := range map[string]string{
		"---\ntitle: a\n---\n# one {#id}\n\n```go\ncode\n```\n\n    more\n": "---\ntitle: a\n---\n# ONE {#id}\n\n```go\ncode\n```\n\n    more\n",
		"a *b* __c__ ***d*** `e_f` [g](h_i \"j\") ![k](l) <m@n.org> $o_p$":  "A *B* __C__ ***D*** `e_f` [G](h_i \"j\") ![K](l) <m@n.org> $o_p$",
		"- a\n  - b_c\n- [x] d\n\n> e\n> f\n":                               "- A\n  - B_C\n- [x] D\n\n> E\n> F\n",
		"a[^n] b\n\n[^n]: c <b>d</b> ~~e~~\n":                               "A[^n] B\n\n[^n]: C <b>D</b> ~~E~~\n",
		"| a | `b|c` |\n|---|--:|\n| *d* e | 1 |\n":                         "| A | `b|c` |\n|---|--:|\n| *D* E | 1 |\n",
		"a  \r\nb\\\r\nc\r\n":                                               "A  \r\nB\\\r\nC\r\n",
		"see [this] and [that][r]\n\n[this]: x\n[r]: y\n":                   "SEE [THIS][this] AND [THAT][r]\n\n[this]: x\n[r]: y\n",
		"## my part\n\n[go](#my-part)\n":                                    "## <a id=\"my-part\"></a>MY PART\n\n[GO](#my-part)\n",
		`a \*b\* &amp; c < 2 <3>`:                                           `A \*B\* \& C \< 2 \<3\>`,
		"<div align=\"c\">a <i>b</i></div>\n\n<!-- c -->\n":                 "<div align=\"c\">A <i>B</i></div>\n\n<!-- c -->\n",
	} {
		if _, got := translated(t, save(t, "a.md", []byte(source)), book.Edition{}, strings.ToUpper); got != want {
			t.Errorf("%q gave\n%q, not\n%q", source, got, want)
		}
	}
}

func TestATranslationIsOnlyTextInMarkdown(t *testing.T) {
	for reply, want := range map[string]string{
		"1. <1>x</1>":                     `1\. *x*`,
		"# <1>x</1> [a](b) <script>":      `\# *x* \[a\](b) \<script\>`,
		"彼は<1>強く</1>言った":                  "彼は*強く*言った",
		"彼は<1>「強く」</1>言った":                "彼は<em>「強く」</em>言った",
		"il <1> dit </1> ça\x1b":          "il _dit_ ça",
		"uno dos tres cuatro cinco seis.": "uno dos _tres_ cuatro cinco seis.",
	} {
		_, got := translated(t, save(t, "a.md", []byte("one _two_ three four")), book.Edition{}, func(string) string { return reply })
		if strings.ReplaceAll(got, "_", "*") != strings.ReplaceAll(want, "_", "*") {
			t.Errorf("%q gave %q", reply, got)
		}
	}
}

func TestMarkupKeepsItsMeaningBesideOtherWords(t *testing.T) {
	for _, c := range [][3]string{
		{"Visit https://example.com/x for it", "詳細は<1/>をご覧ください。", "詳細は https://example.com/x をご覧ください。"},
		{"Wow! See [this](u) now", "ほら!<1>これ</1>を", `ほら\![これ](u)を`},
		{"Run `a` `b` now", "今<1/><2/>を", "今`a` `b`を"},
		{"# The C# language", "言語 C #", `# 言語 C \#`},
	} {
		if _, got := translated(t, save(t, "a.md", []byte(c[0])), book.Edition{}, func(string) string { return c[1] }); got != c[2] {
			t.Errorf("%q gave %q", c[1], got)
		}
	}
	_, got := translated(t, save(t, "a.md", []byte("# a\n\n# a\n\n- [ ] [b](#a-1) c\n")), book.Edition{Bilingual: true}, strings.ToUpper)
	if want := "# a<br>A\n\n# <a id=\"a-1\"></a>a<br>A\n\n- [ ] [b](#a-1) c<br>[B](#a-1) C\n"; got != want {
		t.Errorf("got %q", got)
	}
	const list = "- Buy the bread and the milk on the way home from the station today\n- Call her"
	if shown, _ := translated(t, save(t, "a.txt", []byte(list)), book.Edition{}, strings.ToUpper); shown[0] != list {
		t.Errorf("a list was shown as %q", shown)
	}
}

func TestPlainTextKeepsVerseAndJoinsWrappedLines(t *testing.T) {
	const wrapped = "Alice was beginning to get very tired of sitting by her sister on the\r\nbank, and of having nothing to do."
	long := strings.Repeat("word ", 50) + "end."
	source := "Title\r\n\r\n" + wrapped + "\r\n\r\n  How doth the little\r\n    Improve his tail\r\n\r\n* * *\r\n\r\n" + long + "\r\n" + long + "\r\n"
	shown, got := translated(t, save(t, "a.txt", []byte(source)), book.Edition{}, strings.ToUpper)
	joined := strings.ReplaceAll(wrapped, "\r\n", " ")
	if !slices.Equal(shown, []string{"Title", joined, "How doth the little\nImprove his tail", long, long}) ||
		got != strings.ToUpper(strings.Replace(source, wrapped, joined, 1)) {
		t.Errorf("%q gave %q", shown, got)
	}
}

func TestALongParagraphIsTranslatedInPartsAndStaysOne(t *testing.T) {
	source := strings.TrimSpace(strings.Repeat("A sentence of *some* length. ", 400))
	shown, got := translated(t, save(t, "a.md", []byte(source)), book.Edition{}, strings.ToUpper)
	if len(shown) < 4 || got != strings.ToUpper(source) {
		t.Errorf("%d parts gave %.200q", len(shown), got)
	}
}

func TestBilingualMarkdownHasTheSourceAbove(t *testing.T) {
	_, got := translated(t, save(t, "a.md", []byte("# a\n\nb\n\n> c\n\n- d\n")), book.Edition{Bilingual: true}, strings.ToUpper)
	if want := "# a<br>A\n\nb\n\nB\n\n> c\n>\n> C\n\n- d<br>D\n"; got != want {
		t.Errorf("got %q", got)
	}
}

func epubWith(t testing.TB, body string, others map[string]string) string {
	files := map[string]string{
		"mimetype":               "application/epub+zip",
		"META-INF/container.xml": `<container><rootfiles><rootfile full-path="b/c.opf"/></rootfiles></container>`,
		"b/c.opf": `<package version="3.0" xmlns:dc="d"><metadata><dc:title>the book</dc:title><dc:language id="l">en</dc:language></metadata>` +
			`<manifest><item id="a" href="a%20b.xhtml" media-type="application/xhtml+xml"/><item id="n" href="toc.ncx" media-type="application/x-dtbncx+xml"/>` +
			`</manifest><spine><itemref idref="a"/></spine></package>`,
		"b/a b.xhtml": `<?xml version="1.0"?><html xml:lang="en"><head><title>one</title></head><body>` + body + `</body></html>`,
		"b/toc.ncx":   `<ncx><navLabel><text>one</text></navLabel></ncx>`,
	}
	maps.Copy(files, others)
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	for name, text := range files {
		entry, _ := w.Create(name)
		_, _ = io.WriteString(entry, text)
	}
	_ = w.Close()
	return save(t, "a.epub", data.Bytes())
}

func entry(archive, name string) string {
	r, _ := zip.NewReader(strings.NewReader(archive), int64(len(archive)))
	f, _ := r.Open(name)
	data, _ := io.ReadAll(f)
	return string(data)
}

func bodyOf(archive string) string {
	_, body, _ := strings.Cut(entry(archive, "b/a b.xhtml"), "<body>")
	return strings.TrimSuffix(body, "</body></html>")
}

func TestAnEPUBKeepsAllButItsText(t *testing.T) {
	for _, c := range [][3]string{
		{`<p id="a">a <em>b</em>&nbsp;&amp; c<a href="#n"><sup>1</sup></a></p>`, "a <1>b</1>\u00a0& c", "<p id=\"a\">A <em>B</em>\u00a0&amp; C<a href=\"#n\"><sup>1</sup></a></p>"},
		{"<p>\n<span>a</span>\n<br/>\n<span class=\"i\"><i>b</i>!</span>\n</p>", "a\n<1>b</1>!", "<p>\n<span>A</span>\n<br/>\n<span class=\"i\"><i>B</i>!</span>\n</p>"},
		{`<li><a href="x">1</a> a <code>b</code><pre>c</pre></li><h2>IV</h2>`, "a <1/>", `<li><a href="x">1</a> A <code>b</code><pre>c</pre></li><h2>IV</h2>`},
		{`<p>a <img src="x" alt="b"/> c</p><p translate="no">d</p>`, "a <1/> c|b", `<p>A <img src="x" alt="B"/> C</p><p translate="no">d</p>`},
		{`<p><ruby>a<rt>b</rt></ruby>c</p>`, "ac", `<p>AC</p>`},
	} {
		shown, got := translated(t, epubWith(t, c[0], nil), book.Edition{Language: "ja"}, strings.ToUpper)
		if strings.Join(shown, "|") != c[1]+"|the book|one|one" || bodyOf(got) != c[2] {
			t.Errorf("%s was shown as %q, and gave %s", c[0], shown, bodyOf(got))
		}
	}
}

func TestAnEPUBGetsItsLanguageTitleAndContents(t *testing.T) {
	path := epubWith(t, `<h1 id="h">a</h1><p id="p">b<a id="q"/></p>`, nil)
	_, got := translated(t, path, book.Edition{Language: "ar", RightToLeft: true}, strings.ToUpper)
	all := entry(got, "b/c.opf") + entry(got, "b/a b.xhtml") + entry(got, "b/toc.ncx")
	for _, want := range []string{">THE BOOK<", `id="l">ar<`, `direction="rtl"`, `dir="rtl" lang="ar" xml:lang="ar"`, "<title>ONE<", "<text>ONE<"} {
		if !strings.Contains(all, want) {
			t.Errorf("no %s in %s", want, all)
		}
	}
	if got[30:58] != "mimetypeapplication/epub+zip" {
		t.Errorf("it starts %q", got[:58])
	}
	_, got = translated(t, path, book.Edition{Language: "fr", Bilingual: true}, strings.ToUpper)
	if want := `<h1 id="h"><span xml:lang="en">a</span><br/>A</h1><p xml:lang="en">b<a/></p><p id="p">B<a id="q"/></p>`; bodyOf(got) != want {
		t.Errorf("got %s", bodyOf(got))
	}
}

func TestALockedOrUnsafeEPUBIsRefused(t *testing.T) {
	encrypted := func(method string) map[string]string {
		return map[string]string{"META-INF/encryption.xml": `<e><EncryptedData><EncryptionMethod Algorithm="` + method + `"/></EncryptedData></e>`}
	}
	for want, files := range map[string]map[string]string{
		"DRM":             encrypted("aes"),
		"locked":          {"META-INF/rights.xml": ""},
		`"../x"`:          {"../x": ""},
		`"/x"`:            {"/x": ""},
		`"../../x.xhtml"`: {"b/c.opf": `<package><item href="../../x.xhtml"/></package>`},
		"well-formed":     {"b/a b.xhtml": "<html><p></html>"},
	} {
		if _, err := book.Read(epubWith(t, "a", files)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: %v", files, err)
		}
	}
	if _, err := book.Read(epubWith(t, "a", encrypted("http://www.idpf.org/2008/embedding"))); err != nil {
		t.Errorf("an obfuscated font: %v", err)
	}
	var bomb bytes.Buffer
	w := zip.NewWriter(&bomb)
	_, _ = w.CreateRaw(&zip.FileHeader{Name: "a", UncompressedSize64: 1 << 30})
	_ = w.Close()
	if _, err := book.Read(save(t, "a.epub", bomb.Bytes())); err == nil || !strings.Contains(err.Error(), "unpacks to over") {
		t.Error(err)
	}
}

func TestAnyReplyLeavesAnEPUBWellFormedWithAllItsMarkup(t *testing.T) {
	const body = `<p><span>a <a href="x">b <em>c</em></a></span><br/><i>d <code>e</code> f<br/>g</i> h</p>`
	path := epubWith(t, body, nil)
	pieces := rapid.SampledFrom([]string{"<1>", "</1>", "<2>", "</2>", "<3>", "</3>", "<4/>", "<9/>", "<", "1>", "&", "\n", " ", "x", "語", "\x00", "<b>"})
	rapid.Check(t, func(t *rapid.T) {
		reply := strings.Join(rapid.SliceOfN(pieces, 1, 25).Draw(t, "reply"), "")
		_, got := translated(t, path, book.Edition{}, func(string) string { return reply })
		var names []string
		for d := xml.NewDecoder(strings.NewReader(bodyOf(got))); ; {
			token, err := d.Token()
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatal(err, bodyOf(got))
			}
			if start, is := token.(xml.StartElement); is {
				names = append(names, start.Name.Local)
			}
		}
		if slices.Sort(names); strings.Join(names, " ") != "a br br code em i p span" {
			t.Fatal(bodyOf(got))
		}
	})
}

func TestAnyMarkdownIsShownInAFormThatFitsItself(t *testing.T) {
	path := save(t, "a.md", nil)
	pieces := rapid.SampledFrom([]string{
		"*", "**", "_", "[", "](u)", "]", "![", "`", "<b>", "</b>", "~~", "$", "|", "\n", "\n\n", "  \n", "> ", "- ", "# ", "|-|-|", " ", "ab", "cd ", "<1>", "\\", "&lt;", "<br>",
	})
	rapid.Check(t, func(t *rapid.T) {
		source := "ok\n\n" + strings.Join(rapid.SliceOfN(pieces, 1, 25).Draw(t, "source"), "")
		_ = os.WriteFile(path, []byte(source), 0o600)
		shown, _ := translated(t, path, book.Edition{}, strings.ToUpper)
		for _, text := range shown {
			if misfit := book.Misfit(text, text); misfit != "" || strings.Contains(text, "\n\n") || strings.TrimSpace(text) == "" {
				t.Fatalf("%q %s", text, misfit)
			}
		}
		if _, same := translated(t, path, book.Edition{}, func(string) string { return "" }); same != source {
			t.Fatalf("untranslated, it became %q", same)
		}
	})
}
