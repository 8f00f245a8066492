// Command mock is a model that fails each task's first draft and passes its
// second. It answers at once, or after a second as the model "slow". It
// prints its URL.
package main

import (
	"fmt"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/hone/hone/internal/testkit/fakeapi"
)

var taskName = regexp.MustCompile(`task-[\w-]+`)

func main() {
	var seen sync.Map
	answer := func(call fakeapi.Call) fakeapi.Reply {
		asked, text := call.JSON.Get("messages").Raw, "Good day."
		if _, again := seen.LoadOrStore(strings.Clone(taskName.FindString(asked)), true); again {
			text = "Hello there."
		}
		if strings.Contains(asked, "[[ ## answer ## ]]") { // DSPy's format
			text = "[[ ## answer ## ]]\n" + text + "\n\n[[ ## completed ## ]]"
		}
		if call.JSON.Get("model").Str == "slow" {
			time.Sleep(time.Second)
		}
		return fakeapi.Reply{Text: text}
	}
	fmt.Println(httptest.NewServer(fakeapi.Server{Answer: answer}).URL + "/v1")
	select {}
}
