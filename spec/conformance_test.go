package spec_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hone/hone/internal/local"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/testkit"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/spec"
)

// The conformance suite holds a real server to what hone relies on. It asks
// nothing of the model's wits, so that a tiny one will do.
const conformanceModel = "HuggingFaceTB/SmolLM2-135M-Instruct"

// A peer is a real server, named as a user would name it.
type peer struct {
	model string
	// These name it wrongly. Each is empty if the server does not mind.
	wrongKey, wrongModel string
	ignoresSchema        bool
	takesGrammar         bool
	// tooLong is a number of words that the model's context cannot hold.
	tooLong int
}

func TestHeavyConformanceOfLlamaCpp(t *testing.T) {
	cache, _ := conformanceWeights(t)
	server, err := cache.Serve(t.Context(), conformanceModel, "")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Stop()
	t.Setenv("PEER_KEY", server.Key)
	t.Setenv("WRONG_KEY", "not-the-key")
	for provider, url := range map[string]string{"anthropic": server.URL, "openai": server.URL + "/v1"} {
		t.Run(provider, func(t *testing.T) {
			named := fmt.Sprintf("{model: %s/house, base_url: %q, api_key_env: ", provider, url)
			conform(t, peer{
				model: named + "PEER_KEY}", wrongKey: named + "WRONG_KEY}",
				ignoresSchema: provider == "anthropic", takesGrammar: provider == "openai", tooLong: 70000,
			})
			if info := open(t, named+"PEER_KEY}").Info(); provider == "openai" && (!info.Small || !info.Probabilities) {
				t.Errorf("the server was not asked about its model: %+v", info)
			}
		})
	}
}

func TestHeavyConformanceOfOllama(t *testing.T) {
	_, weights := conformanceWeights(t)
	url := startOllama(t, weights)
	named := func(name string) string { return fmt.Sprintf("{model: %s, base_url: %q}", name, url+"/v1") }
	long := asking(strings.Repeat("Some filler words go here. ", 80) + "Say hello.")
	long.MaxTokens = 2

	t.Run("openai", func(t *testing.T) {
		conform(t, peer{model: named("openai/house"), wrongModel: named("openai/absent")})
		// This endpoint cuts the prompt to the context and answers as if all were well.
		_, err := open(t, named("openai/house")).Generate(t.Context(), long)
		wantFatal(t, err, "read only")
	})
	t.Run("ollama", func(t *testing.T) {
		model := open(t, named("ollama/house"))
		if resp, err := model.Generate(t.Context(), long); err != nil || resp.Usage.InputTokens < 480 {
			t.Errorf("a prompt beyond the Modelfile's context was not read whole: %+v, %v", resp, err)
		}
		if info := model.Info(); !info.Small || !info.Probabilities || info.Context != 8192 {
			t.Errorf("the server was not asked about its model: %+v", info)
		}
		conform(t, peer{model: named("ollama/house"), wrongModel: named("ollama/absent"), tooLong: 9000})
	})
}

// TestHostedConformance spends a few thousand tokens on each model in
// HONE_TEST_HOSTED, such as "anthropic/claude-haiku-5-5 openai/gpt-6-luna".
func TestHostedConformance(t *testing.T) {
	names := strings.Fields(os.Getenv("HONE_TEST_HOSTED"))
	if len(names) == 0 || testing.Short() {
		t.Skip("calls a hosted service with your key; name its models in HONE_TEST_HOSTED to run it")
	}
	t.Setenv("WRONG_KEY", "not-the-key")
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			conform(t, peer{model: name, wrongKey: "{model: " + name + ", api_key_env: WRONG_KEY}", wrongModel: name + "-absent"})
		})
	}
}

func conform(t *testing.T, p peer) {
	model := open(t, p.model)
	generate := func(t *testing.T, req llm.Request) (resp llm.Response) {
		t.Helper()
		if model.Info().Room < 16000 { // A hosted model needs its room to think.
			req.MaxTokens = cmp.Or(req.MaxTokens, 24)
		}
		req.Temperature = new(0.0)
		req.OnNote = func(note string) { t.Error("the server refused something: " + note) }
		if err := llm.Retry(t.Context(), func() (err error) {
			resp, err = model.Generate(t.Context(), req)
			return err
		}, nil); err != nil {
			t.Fatal(err)
		}
		return resp
	}

	t.Run("streams the answer and counts its tokens", func(t *testing.T) {
		req, streamed := asking("Say hello."), ""
		req.System, req.Messages[0].Stable = "Be brief.", len("Say")
		req.OnText = func(piece string) { streamed += piece }
		resp := generate(t, req)
		if u := resp.Usage; resp.Text == "" || streamed != resp.Text || u.Estimated || u.InputTokens < 5 || u.OutputTokens < 1 {
			t.Errorf("streamed %q of %+v", streamed, resp)
		}
	})
	t.Run("says when a reply is cut off", func(t *testing.T) {
		req := asking("Tell a long story about a kettle.")
		req.MaxTokens = 16
		if resp := generate(t, req); resp.Finish != llm.CutOff || resp.Cap != 16 || resp.Usage.OutputTokens > 16 {
			t.Errorf("%+v", resp)
		}
	})
	t.Run("takes a history with an empty turn", func(t *testing.T) {
		req := asking("Say hello.")
		req.Messages = append([]llm.Message{{Role: llm.User, Content: "Hi."}, {Role: llm.Assistant}}, req.Messages...)
		if resp := generate(t, req); resp.Text == "" {
			t.Errorf("%+v", resp)
		}
	})
	if !p.ignoresSchema {
		t.Run("keeps to a schema", func(t *testing.T) {
			req := asking("Name a colour, in JSON.")
			req.Steering = llm.Steering{JSON: true, Schema: []byte(
				`{"type":"object","properties":{"hue":{"type":"string","enum":["teal"]}},"required":["hue"],"additionalProperties":false}`)}
			var got struct{ Hue string }
			if resp := generate(t, req); json.Unmarshal([]byte(resp.Text), &got) != nil || got.Hue != "teal" {
				t.Errorf("%+v", resp)
			}
		})
	}
	if p.takesGrammar {
		t.Run("takes the grammar of each layout", func(t *testing.T) {
			for shape, layout := range map[string]llm.Layout{
				`(?m)^[-*] .+\n+[-*] `: {Parts: 2, Bullets: true},
				`\n\*\*\*\n`:           {Parts: 2, Separator: "***", OrMore: true},
				`(?s)Step 1.+Step 2`:   {Parts: 2, Heading: "Step "},
			} {
				req := asking("Name two colours, on a line each. Be brief.")
				req.Steering, req.MaxTokens = llm.Steering{Layout: layout, BannedChars: ","}, 60
				resp := generate(t, req)
				if resp.Finish == llm.Complete && !regexp.MustCompile(shape).MatchString(resp.Text) {
					t.Errorf("%+v gave %q", layout, resp.Text)
				}
			}
		})
	}
	if model.Info().Probabilities {
		t.Run("gives token probabilities", func(t *testing.T) {
			req := asking("Is the sky blue? Answer Yes or No.")
			req.MaxTokens, req.TopTokens = 1, 20
			resp, sum := generate(t, req), 0.0
			for _, probability := range resp.TopTokens {
				sum += probability
			}
			if len(resp.TopTokens) < 10 || sum < 0.3 || sum > 1.01 {
				t.Errorf("%+v", resp)
			}
		})
	}
	for _, c := range []struct {
		fault, model, prompt, want string
	}{
		{"a wrong key", p.wrongKey, "Hi.", "WRONG_KEY"},
		{"a wrong model", p.wrongModel, "Hi.", "check the model's name"},
		{"a prompt beyond the context", p.model, strings.Repeat("a ", p.tooLong), "does not fit the model's context"},
	} {
		if c.model != "" && c.prompt != "" {
			t.Run("explains "+c.fault, func(t *testing.T) {
				_, err := open(t, c.model).Generate(t.Context(), asking(c.prompt))
				wantFatal(t, err, c.want)
			})
		}
	}
}

func asking(text string) llm.Request {
	return llm.Request{Messages: []llm.Message{{Role: llm.User, Content: text}}}
}

func open(t *testing.T, name string) llm.Model {
	t.Helper()
	model, err := new(spec.Models).Open(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func wantFatal(t *testing.T, err error, advice string) {
	t.Helper()
	if failure, ok := errors.AsType[*llm.Error](err); !ok || failure.Kind != llm.Fatal || !strings.Contains(failure.Message, advice) {
		t.Errorf("want a fatal error with %q, got %#v", advice, err)
	}
}

func conformanceWeights(t *testing.T) (local.Cache, string) {
	if testkit.Heavy(t); testing.Short() {
		t.Skip("runs a real model")
	}
	cache, err := local.OpenCache(nil)
	if err != nil {
		t.Fatal(err)
	}
	path, err := cache.Fetch(t.Context(), conformanceModel)
	if err != nil {
		t.Fatal(err)
	}
	return cache, path
}

// startOllama serves the weights as "house", with a context of 256 tokens, from a folder of its own.
func startOllama(t *testing.T, weights string) (url string) {
	if _, err := exec.LookPath("ollama"); err != nil {
		testkit.Missing(t, "ollama")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	url = "http://" + listener.Addr().String()
	_ = listener.Close()
	home := t.TempDir()
	ollama := func(args ...string) *exec.Cmd {
		cmd := exec.Command("ollama", args...)
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "OLLAMA_HOST=" + url, "OLLAMA_NO_CLOUD=1"}
		return cmd
	}
	server := ollama("serve")
	kill, err := proc.Start(server)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		kill()
		_ = server.Wait() // It was killed.
	})
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if resp, err := http.Get(url); err == nil {
			_ = resp.Body.Close()
			break
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
	modelfile := filepath.Join(home, "Modelfile")
	if err := os.WriteFile(modelfile, fmt.Appendf(nil, "FROM %q\nPARAMETER num_ctx 256\nPARAMETER num_thread 1\n", weights), 0o600); err != nil {
		t.Fatal(err)
	}
	if out, err := ollama("create", "house", "-f", modelfile).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return url
}
