package main

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/hone/hone/internal/testkit"
)

func TestThePagesInABrowser(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		testkit.Missing(t, "chromium")
	}
	s := newSite(t)
	s.write("greet.yaml", "prompt: 'Greet: {{input}}'\nrubric: [{id: hello, contains: Hello}, {id: kind, judge: Is kind.}]\n")
	d := s.serve()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-component-update", true), chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	defer cancel()
	ctx, cancel = chromedp.NewContext(ctx)
	defer cancel()
	do := func(steps ...chromedp.Action[chromedp.Void]) {
		t.Helper()
		if err := chromedp.Do(ctx, steps...); err != nil {
			t.Fatal(err)
		}
	}
	holds := func(expression string) {
		t.Helper()
		s.await(expression, func() bool {
			held, _ := chromedp.Run(ctx, chromedp.Evaluate[bool](expression)) // the page may be loading
			return held
		})
	}
	const fits = `document.documentElement.scrollWidth <= innerWidth`

	// By keyboard, on a phone.
	do(chromedp.EmulateViewport(360, 700), chromedp.Navigate(d.url+"/playground"), chromedp.SendKeys(`textarea[name="var.input"]`, "hold"+kb.Tab+kb.Tab+kb.Enter))
	holds(`document.querySelector(".draft").textContent.includes("<script>") && document.querySelector("[data-events]") != null`)
	close(s.release)
	holds(`[...document.querySelectorAll(".grid .outcome")].map(cell => cell.ariaLabel).join() == "fail,pass,skipped,pass"`)
	holds(`document.querySelector("mark").textContent == "Hello" && document.querySelector("ins").textContent == "Hello," && document.title != "run" && ` + fits)

	do(chromedp.SendKeys(`#verdict-2-1 button[value="wrong"]`, kb.Enter))
	holds(`document.querySelector('#verdict-2-1 [aria-pressed="true"]').textContent == "Wrong"`)
	if out, _ := s.command("calibrate", "greet.yaml", "--marked").CombinedOutput(); !strings.Contains(string(out), "kind: labelled fail, judged pass") {
		t.Errorf("calibrate says %s", out)
	}
	do(chromedp.SendKeys(`#verdict-2-1 input[name="why"]`, `Too "curt".`+kb.Enter))
	holds(`document.querySelector('#verdict-2-1 input[name="why"]').defaultValue == 'Too "curt".' && ` + fits)
	holds(`document.querySelector('#verdict-2-1 [aria-pressed="true"]').textContent == "Wrong"`)
	for path, text := range map[string]string{"/?stop=passed": "Hello, friend.", "/?spec=strict": "no such runs", "/specs/greet": "1 of 2", "/specs": "strict", "/trainings": "none", "/runs/x": "no such run"} {
		do(chromedp.Navigate(d.url + path))
		holds(`document.querySelector("main").textContent.includes("` + text + `") && ` + fits)
	}
}
