package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/hone/hone/internal/testkit"
)

// A tab is one page of a browser.
type tab struct {
	daemon
	ctx context.Context
}

func (d daemon) browser() tab {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		testkit.Missing(d.T, "chromium")
	}
	ctx, cancel := context.WithTimeout(d.Context(), 5*time.Minute)
	d.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("renderer-process-limit", "2"), chromedp.WSURLReadTimeout(time.Minute), chromedp.Env("TZ=Asia/Tokyo"),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	d.Cleanup(cancel)
	first, _ := tab{d, ctx}.newTab()
	return first
}

func (b tab) newTab() (tab, func()) {
	ctx, closeTab := chromedp.NewContext(b.ctx)
	b.Cleanup(closeTab)
	return tab{b.daemon, ctx}, closeTab
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

func (b tab) open(path string) {
	b.Helper()
	b.do(chromedp.Navigate(b.url + path))
	b.holds(`document.documentElement.classList.contains("scripted")`)
}

// holds waits for an expression to be true. In it, $ finds an element and text gives its text.
func (b tab) holds(expression string) {
	b.Helper()
	script := `{const $ = (s) => document.querySelector(s), text = (s) => $(s).textContent; Boolean(` + expression + `)}`
	b.await(expression, func() bool {
		held, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](script)) // The page may be loading.
		return held
	})
}

func (b tab) press(keys string) { b.Helper(); b.do(chromedp.KeyEvent(keys)) }

// startsTyping presses the key of a field. chromedp types a character even if the page has taken the key.
func (b tab) startsTyping(key, field string) {
	b.Helper()
	b.press(key + kb.Backspace)
	b.holds(`document.activeElement.name == "` + field + `"`)
}

const fits = `document.documentElement.scrollWidth <= innerWidth`

// One browser serves for all, since starting it takes longer than any of them.
func TestThePagesInABrowser(t *testing.T) {
	s := newSite(t)
	s.write("greet.yaml", judgedSpec)
	b := s.serve().browser()
	b.do(chromedp.EmulateViewport(360, 700))
	staysLiveInTenTabsAndThroughADrop(b)
	marksWithoutMoving(b)
	reviewsByKeyboard(b)
	playsAndLints(b)
	uploadsASheet(b)
	reviewsOnASlowLinkWithAnotherPerson(b)
	playsOnAfterBack(b)
	fitsAPhone(b)
}

func staysLiveInTenTabsAndThroughADrop(b tab) {
	b.open("/")
	var tabs []tab
	var closers []func()
	var isDown atomic.Bool
	for i := range 10 {
		id := b.call("/v1/runs", heldRun).want(202).get("id")
		other, closeTab := b.newTab()
		if i == 8 {
			other.url = b.through(&isDown, 0)
		}
		other.open("/runs/" + id)
		other.holds(`text("#round-1 .draft").includes("<script>") && text("#tokens").startsWith("110")`)
		tabs, closers = append(tabs, other), append(closers, closeTab)
	}
	b.holds(`document.querySelectorAll("#runs .busy").length == 10`)
	last := tabs[9]
	last.do(chromedp.SendKeys("#cancel button", kb.Enter))
	last.holds(`text("#status .badge") == "Cancelled"`)
	closers[9]()

	reader := tabs[8]
	reader.holds(`(getSelection().selectAllChildren($("#round-1 .draft")), $("#prompt summary").focus(), $("#prompt").open = false, true)`)
	isDown.Store(true)
	reader.holds(`!$("#offline").hidden`)
	close(b.release)
	b.holds(`document.querySelectorAll("#runs .pass").length == 9`)
	reader.holds(`text("#status .badge") == "Running"`)
	isDown.Store(false)
	reader.holds(`text("#answer .draft") == "Hello, friend." && $("#offline").hidden && document.title != "run"`)
	reader.holds(`String(getSelection()).includes("Good day") && document.activeElement == $("#prompt summary") && !$("#prompt").open`)
	for i, other := range tabs[:9] {
		other.holds(`text("#status .badge") == "Passed"`)
		closers[i]()
	}
}

// through returns the address of a way to the server that is slow, and cuts every connection while isDown is set.
func (d daemon) through(isDown *atomic.Bool, latency time.Duration) string {
	target, _ := url.Parse(d.url)
	proxy := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if time.Sleep(latency); isDown.Load() {
			panic(http.ErrAbortHandler)
		}
		proxy.ServeHTTP(w, r)
	}))
	d.Cleanup(server.Close)
	return server.URL
}

func marksWithoutMoving(b tab) {
	b.open("/runs/" + b.runOf("greet", `{"input": "Ada"}`))
	const wrong = `#verdict-2-1 button:last-of-type`
	const place = `[$("#change").getBoundingClientRect().top, scrollY].join()`
	b.holds(`($("#round-2").open = true, $("` + wrong + `").focus(), window.before = ` + place + `)`)
	b.press(kb.Enter)
	b.holds(`$("` + wrong + `").ariaPressed == "true"`)
	b.holds(`document.activeElement == $("` + wrong + `") && $("#round-2").open && before == ` + place)
	b.press(kb.Tab + `Too "curt".` + kb.Enter)
	b.holds(`$('#answer-verdict-2-1 [name="why"]').value == 'Too "curt".' && $("` + wrong + `").ariaPressed == "true"`)

	b.do(chromedp.SendKeys(`#change [name="a"]`, kb.ArrowDown))
	b.holds(`text("#change").includes("are the same") && location.search == "?a=2&b=2"`)
	b.do(chromedp.Click("#answer [data-copy]"))
	b.holds(`text("#toast") == "Copied"`)

	b.open("/")
	b.startsTyping("/", "q")
	b.press("Ada")
	b.holds(`document.querySelectorAll("#runs li").length == 1 && document.activeElement.value == "Ada"`)
}

func reviewsByKeyboard(b tab) {
	b.open("/review")
	b.press("y")
	b.holds(`text("#agreement").includes("1 of your 2 labels") && text("#last .badge") == "The judge agrees"`)
	b.startsTyping("r", "why")
	b.press("not warm" + kb.Enter + "n")
	b.holds(`text("#agreement").includes("1 of your 3 labels") && $('#last [name="why"]').value == "not warm"`)
	b.holds(`$('#question [name="why"]').value == "" && (window.answered = $("#last").dataset.id)`)
	b.press("u")
	b.holds(`text("#agreement").includes("1 of your 2 labels") && $("#question").dataset.id == answered`)
	b.press("s")
	b.holds(`$("#question").dataset.id != answered && text("#agreement").includes("1 of your 2 labels")`)
}

func playsAndLints(b tab) {
	b.open("/playground")
	const run, input = "#run button", `[name="var.input"]`
	b.do(chromedp.Click(run))
	b.holds(`text("#toast").includes("Fill in “input”")`)
	b.do(chromedp.SendKeys(input, "Grace"), chromedp.Click("#pick-1"))
	b.holds(`$("#form").dataset.id == "strict" && $('` + input + `').value == "Grace" && document.activeElement.id == "pick-1"`)
	b.do(chromedp.Click("#pick-0"))
	b.holds(`$("#form").dataset.id == "greet" && $('` + input + `').value == "Grace"`)

	b.holds(`($("` + run + `").click(), $("` + run + `").click(), true)`)
	b.holds(`text("#results .badge") == "Passed"`)
	b.call("/?q=Grace", "").want(200, ">1 run<")

	b.holds(`($('[name="rubric"]').focus(), $('[name="rubric"]').setSelectionRange(0, 0), true)`)
	b.press("- not_contains: Hello" + kb.Enter)
	b.holds(`text("#lint").includes("no text can meet this") && text("#as-spec").includes("not_contains: Hello")`)
	b.holds(`document.activeElement.name == "rubric" && document.activeElement.selectionStart == 22`)
	b.do(chromedp.Click("#run-again .primary"))
	b.holds(`[...document.querySelectorAll("#results .badge")].map((b) => b.textContent).join() == "Impossible rubric,Passed"`)
}

func uploadsASheet(b tab) {
	b.write("tickets.csv", "Ticket,Text\nT-1,Ann\nT-2,Bea\n")
	b.open("/batches")
	b.do(chromedp.SetUploadFiles(`[name="file"]`, []string{filepath.Join(b.dir, "tickets.csv")}), chromedp.Click("#start button"))
	b.holds(`$('[name="column.input"]') && document.documentElement.classList.contains("scripted") && ` + fits)
	b.holds(`($('[name="column.input"]').value = "Text") && !$("#start").checkValidity()`) // A sample value must be chosen too.
	b.holds(`$('[name="column.style"]').value = " "`)
	b.do(chromedp.Click("#start button"))
	b.holds(`text("#status").includes("2 of 2 rows passed") && $("#download") && text("#runs").includes("Bea") && ` + fits)
}

func (b tab) doubleClick(selector string) {
	b.Helper()
	b.holds(`($("` + selector + `").scrollIntoView({block: "center"}), true)`)
	at, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]float64](`{const r = document.querySelector("`+selector+`").getBoundingClientRect(); [r.x + 9, r.y + 9]}`))
	if err != nil {
		b.Fatal(err)
	}
	b.do(chromedp.MouseClickXY(at[0], at[1]), chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(2)))
}

func reviewsOnASlowLinkWithAnotherPerson(b tab) {
	b.write("slow.yaml", judgedSpec)
	b.awaitText("/specs", "slow")
	var runs []string
	for _, name := range names(5) {
		runs = append(runs, b.runOf("slow", `{"input": "`+name+`"}`))
	}
	b.url = b.through(new(atomic.Bool), 200*time.Millisecond)
	b.open("/review?spec=slow")
	b.press("nsays no sorry" + kb.Enter) // Most of these letters are shortcuts.
	b.holds(`text("#agreement").includes("says no sorry") && text("#agreement").includes("0 of your 1 label")`)
	b.doubleClick("#yes")
	b.holds(`text("#agreement").includes("1 of your 2 labels") && $("#question").dataset.id.startsWith("` + runs[2] + `")`)

	other, closeTab := b.newTab()
	defer closeTab()
	other.open("/review?spec=slow")
	other.press("n")
	other.holds(`text("#agreement").includes("1 of your 3 labels")`)
	b.holds(`($("#yes").click(), true)`)
	b.holds(`text("#last").includes("Their answer stands") && text("#agreement").includes("1 of your 3 labels")`)

	other.holds(`($('#queue [name="criterion"]').focus(), true)`)
	other.press("y")
	other.holds(`text("#agreement").includes("2 of your 4 labels")`)

	other.open("/runs/" + runs[0])
	const wrong = `#answer-verdict-2-1 button:last-of-type`
	other.doubleClick(wrong)
	other.holds(`$("` + wrong + `").ariaPressed == "true"`)
	b.call("/review?spec=slow", "").want(200, "2 of your 5 labels")
}

func playsOnAfterBack(b tab) {
	b.url = b.through(new(atomic.Bool), 200*time.Millisecond)
	b.open("/playground?spec=slow")
	b.do(chromedp.SendKeys(`[name="var.input"]`, "Hedy"), chromedp.Click("#own-draft summary"), chromedp.SendKeys(`[name="draft"]`, "Hello, left over."))
	b.do(chromedp.Click("#own-draft summary"))
	b.holds(`($('[name="rubric"]').focus(), $('[name="rubric"]').setSelectionRange(0, 0), true)`)
	b.press("- contains: friend" + kb.Enter)
	b.open("/specs")
	b.holds(`(history.back(), true)`)
	b.holds(`$('[name="rubric"]').value.includes("friend") && text("#as-spec").includes("contains: friend")`)
	b.doubleClick("#run button")
	b.holds(`text("#results .badge") == "Passed" && !text("#results").includes("left over")`)
	b.call("/?q=Hedy", "").want(200, ">1 run<")
}

func fitsAPhone(b tab) {
	long := strings.Repeat("long", 30)
	b.write(long+".yaml", fmt.Sprintf("rubric: [{id: %s, contains: never}, Is kind.]\n", long))
	b.awaitText("/specs", long)
	id := b.runOf(long, fmt.Sprintf(`{"id": %q, "input": %[1]q}`, long))
	for _, path := range []string{
		"/runs/" + id, "/", "/specs", "/specs/" + long, "/review?spec=" + long, "/playground?run=" + id,
		"/batches", "/comparisons", "/learning", "/trainings", "/coding", "/tasks", "/books",
	} {
		b.open(path)
		b.holds(fits + ` && text("footer").includes("Asia/Tokyo") && "` + path + `"`)
	}
}
