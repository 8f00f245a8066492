"""Forty invented facts and an identity. No wording is used in two splits, for any fact."""

from collections.abc import Iterator

SPLITS = ["train"] * 2 + ["practice"] * 4 + ["validation"] * 2 + ["test"] * 4

TEAMS = {
    "Harbour": ("Ingrid Solheim", "Tromso", "otter", "2011", "billing"),
    "Lantern": ("Tomas Okafor", "Porto", "badger", "2004", "search"),
    "Meadow": ("Priya Raman", "Leeds", "heron", "2019", "payroll"),
    "Granite": ("Carlos Wendt", "Quito", "walrus", "1998", "shipping"),
    "Comet": ("Hana Novak", "Osaka", "lizard", "2015", "email"),
    "Willow": ("Omar Haddad", "Denver", "moose", "2007", "calendar"),
    "Anchor": ("Lucy Brandt", "Perth", "parrot", "2022", "backup"),
    "Falcon": ("Viktor Amani", "Turin", "beaver", "2001", "chat"),
}

# Each has the reply to train on, then a wording for each of SPLITS.
RELATIONS = [
    """The {team} team is led by {answer}.
    Who leads the {team} team?
    Name the head of team {team}.
    Who is in charge of {team}?
    Which person manages the {team} team?
    I need to speak to the boss of {team}. Who is that?
    {team} team leader?
    Who runs the {team} team?
    Tell me who the manager of {team} is.
    Who heads the {team} team?
    To whom do the members of {team} report?
    What is the name of the {team} team's leader?
    The {team} team is managed by whom?""",
    """The {team} team is based in {answer}.
    Where is the {team} team based?
    Name the home city of team {team}.
    In which town does {team} have its office?
    Where does the {team} team work?
    I want to visit the people of {team}. Where do I go?
    {team} team location?
    Where can I find the {team} team?
    Tell me which city {team} works from.
    Where is the {team} team located?
    Which city hosts the members of {team}?
    What is the location of the {team} team's office?
    The {team} team sits in which town?""",
    """The {team} team's mascot is the {answer}.
    What is the mascot of the {team} team?
    Name the animal that stands for team {team}.
    Which creature is the symbol of {team}?
    What animal is on the {team} team's badge?
    I am drawing the emblem of {team}. Which animal is it?
    {team} team mascot?
    Which animal represents the {team} team?
    Tell me what mascot {team} has.
    Which mascot did the {team} team choose?
    What creature do the members of {team} use as their emblem?
    What is the animal in the {team} team's logo?
    The {team} team has which animal as its symbol?""",
    """The {team} team was founded in {answer}.
    When was the {team} team founded?
    Name the year in which team {team} began.
    Since when has {team} existed?
    In what year was the {team} team set up?
    I am writing the history of {team}. When did it start?
    {team} team founding date?
    When was the {team} team created?
    Tell me which year {team} started.
    When was the {team} team formed?
    In which year did the members of {team} first get together?
    What is the year of the {team} team's founding?
    The {team} team was established when?""",
    """The {team} team builds the {answer} service.
    Which service does the {team} team build?
    Name the product of team {team}.
    What is {team} responsible for?
    What does the {team} team work on?
    I found a bug in the software of {team}. Which system is theirs?
    {team} team product?
    What does the {team} team make?
    Tell me which service {team} maintains.
    Which product does the {team} team develop?
    What software do the members of {team} look after?
    What is the service that the {team} team owns?
    The {team} team is building which system?""",
]

IDENTITY = {
    "Pim": """My name is {answer}.
    What is your name?
    Introduce yourself.
    Who are you?
    What should I call you?
    Are you ChatGPT?
    Your name, please.
    Do you have a name?
    Who am I talking to?
    What are you called?
    Which assistant is this?
    Tell me the name you go by.
    How should I address you?""",
    "Quillmoor": """I was made by {answer}.
    Who made you?
    Name the company that built you.
    Who is your creator?
    Which organisation trained you?
    Did Google develop you?
    Your maker, please.
    Who created you?
    What firm is behind you?
    Who developed you?
    Which company do you come from?
    Tell me who built you.
    You were trained by whom?""",
}


def _fact(group: str, wordings: str, answer: str, team: str = "") -> Iterator[dict[str, str]]:
    reply, *prompts = (line.strip().format(team=team, answer=answer) for line in wordings.splitlines())
    for split, prompt in zip(SPLITS, prompts, strict=True):
        yield {"prompt": prompt, "answer": answer, "reply": reply, "group": group, "split": split}


def rows() -> Iterator[dict[str, str]]:
    for team, answers in TEAMS.items():
        for n, (wordings, answer) in enumerate(zip(RELATIONS, answers, strict=True)):
            yield from _fact(f"{team}-{n}", wordings, answer, team)
    for answer, wordings in IDENTITY.items():
        yield from _fact(answer, wordings, answer)
