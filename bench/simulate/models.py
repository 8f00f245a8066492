"""A simulated writer and judge. They know where the faults are, and go only by what a request holds.

No reply depends on which method asks. The nth draft or verdict on a text has the same luck under all of them.
"""

import json
import random
import re
from collections import Counter
from dataclasses import dataclass, field, replace

WORDS = """the a of and to in that with for from river morning letter garden window market station neighbour
engine harbour village teacher winter bridge promise kitchen carried opened noticed followed measured answered
waited crossed quiet narrow early distant careful bright slowly again never almost""".split()  # noqa: SIM905
WORDS_TO_A_SENTENCE = 12.5
SENTENCES_TO_A_PARAGRAPH = 8
PROBLEM, FIX = "this word changes the meaning", "use the word that the task calls for"
REASON = "The text was read against the criterion from start to end."
# The share of sentences that get other words when a whole text is written again.
REWORDED = 0.3
# The share of replies with edits in which one passage is copied wrongly.
MISCOPIED = 0.05


@dataclass(frozen=True)
class Rates:
    name: str
    # The judge notices each fault, and invents one in a verdict, with these chances.
    notices: float
    invents: float
    # The writer cures each fault that it is told of, and puts a new one into a sentence that it mends.
    cures: float
    botches: float
    # The faults that it adds elsewhere, on average, when it writes a whole text again.
    strays: float
    # The chance of noticing a fault that the request lists as an earlier one, if that helps.
    rechecks: float = 0


@dataclass(frozen=True)
class Sentence:
    place: int
    wording: int = 0
    # The number of its fault, or zero.
    fault: int = 0

    def words(self) -> list[str]:
        words = random.Random(f"{self.place}/{self.wording}").choices(WORDS, k=12 + self.place % 2)
        words[5] = f"flaw{self.fault}x" if self.fault else f"part{self.place}x"
        return words

    def __str__(self) -> str:
        return " ".join(self.words()).capitalize() + "."

    def quote(self) -> str:
        return " ".join(self.words()[3:8])


Text = list[Sentence]


def is_clean(text: str) -> bool:
    return "part" in text and "flaw" not in text


@dataclass
class Job:
    """One text, as one method has it written."""

    seed: str
    words: int
    rates: Rates
    texts: dict[str, Text] = field(default_factory=dict)
    calls: Counter[str] = field(default_factory=Counter)

    def _luck(self, role: str) -> random.Random:
        self.calls[role] += 1
        return random.Random(f"{self.seed}/{role}/{self.calls[role]}")

    def _show(self, text: Text) -> str:
        step = SENTENCES_TO_A_PARAGRAPH
        shown = "\n\n".join(" ".join(map(str, text[at : at + step])) for at in range(0, len(text), step))
        self.texts[shown] = text
        return shown

    def _first(self) -> Text:
        """A text written from nothing has the same three to five faults each time."""
        luck, count = random.Random(self.seed), round(self.words / WORDS_TO_A_SENTENCE)
        faulty = luck.sample(range(count), luck.randint(3, 5))
        return [Sentence(place, fault=place + 1 if place in faulty else 0) for place in range(count)]

    def _read(self, request: str) -> tuple[Text | None, str]:
        """Returns the draft that a request is about, and the rest of the request."""
        held = [shown for shown in self.texts if shown in request]
        about = max(held, key=lambda shown: (f"<draft>\n{shown}" in request, request.rfind(shown)), default="")
        for shown in held:
            request = request.replace(shown, "")
        return self.texts.get(about), request

    def write(self, request: str) -> str:
        draft, rest = self._read(request)
        is_retry = "could not be used" in rest
        if is_retry:  # It means the same edits again.
            self.calls["writer"] -= 1
        luck, rates = self._luck("writer"), self.rates
        if self.calls["writer"] == 1:
            return self._show(self._first())
        before, edits = draft or self._first(), "<<<<<<< SEARCH" in rest
        after = []
        for s in before:
            cured, botched, reworded, strayed = (luck.random() for _ in range(4))
            wording, new_fault = luck.randrange(1, 10**6), luck.randrange(1000, 10**5)
            if s.words()[5] in rest:
                fault = s.fault if cured >= rates.cures else 0
                s = Sentence(s.place, wording, fault or (new_fault if botched < rates.botches else 0))
            elif not edits and not s.fault and strayed < rates.strays / len(before):
                s = Sentence(s.place, wording, new_fault)
            elif not edits and reworded < REWORDED:
                s = replace(s, wording=wording)
            after.append(s)
        whole = self._show(after)
        if not edits:
            return whole
        slip = "the " if luck.random() < MISCOPIED and not is_retry else ""
        changed = [(old, new) for old, new in zip(before, after, strict=True) if old != new]
        return "\n".join(f"<<<<<<< SEARCH\n{slip}{old}\n=======\n{new}\n>>>>>>> REPLACE" for old, new in changed)

    def _faults(self, request: str, role: str) -> list[tuple[str, str]]:
        """Returns the quote and the severity of each fault that is found. A minor one is found in every text."""
        draft, rest = self._read(request)
        assert draft, "the judge was shown no draft"
        luck, rates = self._luck(role), self.rates
        earlier = "".join(re.findall(r"<faults-.*</faults-", rest, re.DOTALL))
        noticed = []
        for s in draft:
            chance = max(rates.notices, rates.rechecks * (s.words()[5] in earlier))
            if luck.random() < chance and s.fault:
                noticed.append(s)
        sound = [s for s in draft if not s.fault] or draft
        if luck.random() < rates.invents:
            noticed.append(luck.choice(sound))
        minor = " ".join(luck.choice(sound).words()[7:])
        return [*((s.quote(), "major") for s in noticed), (minor, "minor")]

    def judge(self, request: str) -> str:
        """Says the same things in JSON or in plain lines, as it is asked."""
        faults = self._faults(request, "judge")
        verdict = "fail" if len(faults) > 1 else "pass"
        if '{"criteria"' in request:
            listed = [{"quote": q, "problem": PROBLEM, "fix": FIX, "severity": severity} for q, severity in faults]
            answer = {"id": "accuracy", "reason": REASON, "faults": listed, "verdict": verdict}
            return json.dumps({"criteria": [answer]}, separators=(",", ":"))
        lines = [f'{severity}: "{quote}": {PROBLEM}; {FIX}' for quote, severity in faults]
        return "\n".join([REASON, *lines, verdict.upper()])

    def answer_dspy(self, request: str) -> str:
        """DSPy shows its adviser no feedback, so that reads the text as a judge would."""
        if "[[ ## advice ## ]]" not in request:
            return f"[[ ## answer ## ]]\n{self.write(request)}\n\n[[ ## completed ## ]]"
        faults = self._faults(request.replace("\\n", "\n"), "adviser")
        advice = " ".join(f"'{quote}': {PROBLEM}; {FIX}." for quote, severity in faults if severity == "major")
        fields = {"discussion": REASON, "advice": json.dumps({"self": advice or "N/A"}), "completed": ""}
        return "\n\n".join(f"[[ ## {name} ## ]]\n{value}" for name, value in fields.items())
