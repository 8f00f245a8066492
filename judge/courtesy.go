package judge

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/hone/hone/internal/words"
)

// For small judges and trained checkers, code settles the plainest English courtesies, to which they
// say No. Whatever it is unsure of goes to the judge, so a miss here costs one call,
// while a wrong match would let a promise through.

var (
	clauseBreak = regexp.MustCompile(`[,;:!()—–]|\.\s|\s-+\s|(?i)\s(?:and|but|because|as|since|although|while)\s`)

	// courtesyOpeners make a clause an apology, thanks, a wish or an offer of help.
	courtesyOpeners = words.Set(`sorry apologise apologize apologies apology regret thank thanks appreciate
		grateful understand understanding hope please feel hesitate let happy glad here forward welcome
		value valued priority important help assist sure certainly course unfortunately good great nice`)
	// courtesyWords cannot be put together into a fact or a promise.
	courtesyWords = words.Set(`a about accept again all always am an any anything anytime are ask assistance
		attention be bringing business can care cause caused choosing concern concerns contact contacting
		customer day deeply delay disappointing disappointment else experience experienced extremely
		feedback for frustrating frustration further get getting happened has have having hear hearing helpful
		helps how i i'm if in inconvenience is issue issues it know letting look loyalty matter may me message
		more most much must need news of once or other our out patience problem problems queries question
		questions reach reaching really require satisfaction see seeing serve serving shopping sincere sincerely sincerest situation so soon
		team terribly that the there there's this to top touch trouble truly upsetting us very we we're with
		writing you you're you've your`)
	// setPhrases have words, such as "not", that would state a fact anywhere else.
	setPhrases = strings.NewReplacer("do not hesitate", "hesitate", "don't hesitate", "hesitate",
		"support team", "team", "customer support", "team", "customer service", "team")
	// meanwhile is the empty ending of "thank you for your patience as we resolve this".
	meanwhile = regexp.MustCompile(`(?i)(patience|understanding) (?:as|while) we ` +
		`(?:work to )?(?:resolve|process|handle|address|work on) (?:this|it|the)(?: issue| matter| request)?[.!]?$`)
	// commitments turn courteous words into a promise, as in "we are happy to contact you".
	commitments = regexp.MustCompile(`\b(?:we|i|we're|i'm|team)` +
		`(?: (?:are|am|is|can|may|must|happy|glad|here|sure|hope|to|be))*` +
		` (?:contact|contacting|reach|reaching|get|getting|in touch|look (?:in|out|for)|accept|writing|message)\b`)

	// aboutSomething opens a regret or thanks, which may name its subject, in the source's words.
	aboutSomething = regexp.MustCompile(
		`^(?:(?:i|i'm|we|we're|am|are|so|very|really|truly|sincerely|our|my) )*` +
			`(?:sorry|apologi[sz]e|apologies|thanks|thank you)(?: to hear)? (?:for|about) `)
	greeting = regexp.MustCompile(`^(?i:dear|hi|hello|hey|greetings|good (?:morning|afternoon|evening))\b`)
	closing  = regexp.MustCompile(`^(?:(?:with |all the |yours )?(?:best|kind|kindest|warm|warmest|many)? ?` +
		`(?:regards|wishes|best|sincerely|faithfully|truly|thanks|thank you|cheers|warmly)(?: yours)?|take care)$`)
	// promising matches the plain ways to make a promise.
	promising        = regexp.MustCompile(`\b(?:will|shall|guarantee|promise|going to)\b|'ll\b`)
	firstPersonWords = words.Set(`i i'm we we're our us`)
	wish             = regexp.MustCompile(`^(?:Have|Enjoy|That|This must)\b`)
	// willingness is the courteous future, which promises nothing.
	willingness = regexp.MustCompile(`(?:will|'ll) ` +
		`(?:be (?:more than )?(?:happy|glad|pleased) to|gladly|do (?:our|my) best to) (?:help|assist|answer)\b`)
)

func isStockWord(word string) bool { return courtesyOpeners[word] || courtesyWords[word] }

// isPlainCourtesy is the sieve for a signature, and for a sentence whose every clause greets,
// thanks, apologises or offers help.
func isPlainCourtesy(sentences []string, i int, src *source) bool {
	return len(unsettledClauses(sentences[i], src)) == 0 || isSignature(sentences, i)
}

// unsettledClauses returns the clauses of a sentence that are not plain courtesies.
func unsettledClauses(sentence string, src *source) []string {
	clauses := clauseBreak.Split(meanwhile.ReplaceAllString(sentence, "$1"), -1)
	clauses = slices.DeleteFunc(clauses, func(c string) bool { return len(words.Folded(c)) == 0 })
	var unsettled []string
	for i, clause := range clauses {
		clause = strings.Trim(clause, " \t\r\n*_.")
		said := words.Folded(clause)
		addresses := i > 0 && len(said) == 1 && isName(clause) &&
			(src.has(stem(said[0])) || greeting.MatchString(sentence))
		if !addresses && !isGreeting(clause) && !isCourteousClause(said, src) {
			unsettled = append(unsettled, clause)
		}
	}
	return unsettled
}

// promisesOrCounts reports whether a sentence plainly is a claim, whatever a judge says.
func promisesOrCounts(sentence string, src *source) bool {
	said := words.Folded(sentence)
	isNewFigure := func(word string) bool { return hasDigit(word) && !src.has(word) }
	text := willingness.ReplaceAllString(strings.Join(said, " "), "")
	return !strings.HasSuffix(sentence, "?") && promising.MatchString(text) || slices.ContainsFunc(said, isNewFigure)
}

// mayBeCourtesy reports whether a sentence is worth asking a judge about as one: it speaks
// as or to a person, exclaims, leads in or is not English, and is not plainly a claim.
func mayBeCourtesy(sentence string, src *source) bool {
	personal := func(word string) bool { return courtesyOpeners[word] || firstPersonWords[word] }
	said := words.Folded(sentence)
	isEnglish := slices.ContainsFunc(said, words.IsStop)
	looksIt := !isEnglish || strings.ContainsAny(sentence[len(sentence)-1:], "!?:,") || wish.MatchString(sentence) ||
		slices.ContainsFunc(said, personal)
	return looksIt && !promisesOrCounts(sentence, src)
}

func isGreeting(clause string) bool {
	opening := greeting.FindString(clause)
	whom := strings.ToLower(strings.TrimSpace(clause[len(opening):]))
	return opening != "" && (isName(clause[len(opening):]) ||
		slices.Contains([]string{"there", "all", "everyone", "team", "customer", "valued customer"}, whom))
}

func isCourteousClause(said []string, src *source) bool {
	text := setPhrases.Replace(strings.Join(said, " "))
	said = strings.Fields(text)
	if closing.MatchString(text) {
		return true
	}
	if commitments.MatchString(text) {
		return false
	}
	if opening := aboutSomething.FindString(text); opening != "" {
		return !slices.ContainsFunc(strings.Fields(text[len(opening):]), func(word string) bool {
			return !isStockWord(word) && (words.IsStop(word) || !src.has(stem(word)))
		})
	}
	// "If you have any questions" is half of a courtesy, and says nothing alone.
	opens := said[0] == "if" || slices.ContainsFunc(said, func(word string) bool { return courtesyOpeners[word] })
	return opens && !slices.ContainsFunc(said, func(word string) bool { return !isStockWord(word) })
}

// isName reports whether text could be who a letter is to or from: a few capitalised words.
func isName(text string) bool {
	const mostWords = 4
	said := strings.Fields(text)
	return len(said) <= mostWords && !hasDigit(text) && !promising.MatchString(strings.ToLower(text)) &&
		!slices.ContainsFunc(said, func(word string) bool {
			return !unicode.IsUpper([]rune(word)[0]) && word != "team" && word != "support"
		})
}

// isSignature reports whether sentence i is one of the names under a closing such as "Regards,".
func isSignature(sentences []string, i int) bool {
	const mostLines = 3
	for at := i; at > 0 && at > i-mostLines && isName(sentences[at]); at-- {
		if closing.MatchString(strings.Join(words.Folded(sentences[at-1]), " ")) {
			return !strings.ContainsAny(sentences[i], "!@/") && !strings.HasSuffix(sentences[i], ".")
		}
	}
	return false
}
