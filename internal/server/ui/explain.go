package ui

import (
	"fmt"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/store"
)

// An explanation says why a run stopped, and what to do next.
type explanation struct {
	Why string
	// Details are a proof, or an error as it was reported.
	Details []string
	Next    string
	// Command does what Next says, if it takes a terminal.
	Command string
	// Button, if set, takes its place.
	Button string
}

// withButton words e for a run that can go on from its page.
func (e explanation) withButton(run store.Run) explanation {
	switch e.Button = "Go on"; {
	case run.Stop == hone.StopMaxRounds:
		e.Button = fmt.Sprintf("Try %d more rounds", moreRounds)
	case run.Stop == hone.StopBudget:
		e.Next, e.Button = "It can go on from where it stopped, under the limits of an upload.", "Go on with a higher limit"
	case run.Cause == hone.CauseUnsupported:
		e.Button = ""
	case run.Error != "":
		e.Next = "Once that is put right, it can go on from where it stopped."
	}
	return e
}

func quoted(ids []string) string {
	var names []string
	for _, id := range ids {
		names = append(names, "“"+id+"”")
	}
	return list(names)
}

func explain(run store.Run, o outline) explanation {
	switch {
	case run.Running && len(run.Rounds) == 0:
		return explanation{Why: "The first draft is being written and checked."}
	case run.Running:
		return explanation{Why: fmt.Sprintf("Round %d is being written and checked.", len(run.Rounds)+1)}
	case run.Pending:
		return explanation{
			Why:  "This run is waiting for a worker.",
			Next: "If it stays so, start `hone worker` in a folder that has this very spec.",
		}
	case run.Passed:
		return explanation{Why: explainPass(run, o)}
	}
	e, isAboutRubric := explainFailure(run, o)
	if !isAboutRubric {
		e = explainTrouble(run)
	}
	if run.Error != "" {
		e.Details = append(e.Details, run.Error)
	}
	return e
}

func explainPass(run store.Run, o outline) string {
	subject := "The first draft"
	if run.Kind == store.Check || run.Kind == store.Labelled || len(run.Rounds) == 1 && run.Rounds[0].Move == hone.MoveGiven {
		subject = "The text"
	} else if run.BestRound > 1 {
		subject = fmt.Sprint("The draft of round ", run.BestRound)
	}
	if run.Score < 100 {
		return fmt.Sprintf("%s scored %.4g, which reaches the pass mark%s.", subject, run.Score, ofMark(o))
	}
	return subject + " met every criterion."
}

func ofMark(o outline) string {
	if o.Pass == 0 {
		return ""
	}
	return fmt.Sprintf(" of %g", o.Pass)
}

// explainFailure is for a run whose drafts were evaluated and fell short.
func explainFailure(run store.Run, o outline) (e explanation, applies bool) {
	failed, rounds := quoted(report.Failed(run.Result)), count(len(run.Rounds), "round")
	still := "The best draft fell short of the pass mark" + ofMark(o) + "."
	if failed != "" {
		still = "The best draft still fails " + failed + "."
	}
	readIt := "Read the verdicts below. If they are right, give the prompt what the writer lacks. If not, reword the criterion. "
	if run.Kind == store.Code {
		readIt = "Read below how the tests failed. The task may need more detail, or to be split in smaller ones. "
	}
	switch run.State() {
	case "review":
		e.Why = "The draft failed " + failed + ", and the spec says that a person must then look at it."
		e.Next = "Read the draft and the verdict below, and decide whether it can be used."
	case "conflict":
		e.Why = "No text can meet " + quoted(run.Conflict) + " together, so the rubric cannot be passed."
		if len(run.Conflict) == 1 {
			e.Why = "No text can meet " + quoted(run.Conflict) + ", so the rubric cannot be passed."
		}
		e.Details = o.Proofs
		e.Next = "Change the rubric: loosen or remove one of these criteria. More rounds or a better writer will not help."
	case "oscillating":
		e.Why = "Each time the writer met one of " + quoted(run.Conflict) + ", it broke another."
		e.Next = "See whether these criteria can hold together. Loosen one, or say in the prompt how to meet both."
		if len(run.Conflict) == 1 {
			e.Why = "Each time the writer cured one fault of " + quoted(run.Conflict) + ", another came back."
			e.Next = "Read the faults below. Where two of them pull against each other, say in the criterion which matters more."
		}
	case "stalled":
		e.Why = "The drafts stopped getting better, so hone gave up after " + rounds + ". " + still
		e.Next = readIt + "If the writer is not up to it, name a stronger one under `escalate`."
	case "max_rounds":
		e.Why = "The run reached its limit of " + rounds + ". " + still
		e.Next = readIt + "If the drafts were getting better, allow more rounds:"
		e.Command = fmt.Sprintf("hone runs resume %s --rounds %d", run.ID, min(100, len(run.Rounds)+3))
	case "not_passed":
		e.Why = strings.Replace(strings.Replace(still, "best draft", "text", 1), "still ", "", 1)
		e.Next = "Correct the text as the verdicts below say, or have it revised in the playground."
	case "unverified":
		e.Why, e.Next = "No test or judge shows that the task was done.", "Read the diff before you merge its branch."
	case "blocked":
		e.Why, e.Next = "The writer says that the task cannot be done.", "Give it what it says is missing, or change the task."
	default:
		return e, false
	}
	return e, true
}

// explainTrouble is for a run that something other than its drafts brought to an end.
func explainTrouble(run store.Run) explanation {
	const goOn = "go on from where it stopped:"
	e := explanation{Command: "hone runs resume " + run.ID}
	switch state := run.State(); {
	case run.Cause == hone.CauseTimeout:
		e.Why = "The run's time ran out while it waited for a model or for context."
		e.Next, e.Command = "Check that the model is answering, then allow more time and "+goOn, e.Command+" --time 30m"
	case run.Cause == hone.CauseOuterLimit:
		e.Why, e.Next = "The limit on its whole batch was reached.", "Continue the batch with a higher limit."
		e.Command = ""
	case state == "budget":
		e.Why = "The run reached its limit on tokens, cost or time before a draft passed."
		e.Next = "Raise that limit under `limits` in the spec, or add `--tokens`, `--cost` or `--time` to this command to " + goOn
	case run.Cause == hone.CauseRefusal:
		e.Why, e.Next = "The writer refused the task.", "Read the task below for what it may object to, or try another writer."
		e.Command = ""
	case run.Cause == hone.CauseUnsupported:
		e.Why, e.Next = "The writer cannot take this run's attachments or tools.", "Name one that can with `--writer`, and "+goOn
	case state == "writer_error":
		e.Why, e.Next = "The model that writes the drafts failed.", "Put that right (`hone doctor` checks keys and servers), then "+goOn
	case state == "judge_error":
		e.Why = "The judge gave no usable verdict, so the draft has not been fully checked."
		e.Next = "Put that right, or name another judge with `--judge`, then " + goOn
	case state == "check_error":
		e.Why, e.Next = "One of the checks could not run, so the draft has not been fully checked.", "Put that right, then "+goOn
	case state == "context_error":
		e.Why, e.Next = "The context that the spec names could not be fetched.", "Put that right, then "+goOn
	case state == "not_started":
		e.Why, e.Next, e.Command = "The run could not start.", "Put that right, and start it again.", ""
	case state == "interrupted":
		e.Why, e.Next = "The run was cancelled before a draft passed.", "Nothing that it paid for is lost. You can "+goOn
	default:
		e.Why, e.Next = "The process that was making this run has gone.", "Nothing that it paid for is lost. You can "+goOn
	}
	return e
}
