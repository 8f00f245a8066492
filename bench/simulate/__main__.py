"""A simulation: counts the clean texts that each loop returns with seeded models, and what each costs."""

import argparse
import contextlib
import io
import logging
import os
from dataclasses import dataclass, replace

from common.paired import difference

from .methods import PEERS, hone
from .models import Rates, is_clean
from .server import Simulation

SETTINGS = [
    Rates("a sharp judge", notices=0.95, invents=0, cures=0.9, botches=0, strays=0),
    Rates("the judge misses faults", notices=0.6, invents=0, cures=1, botches=0, strays=0),
    Rates("the judge invents faults", notices=0.9, invents=0.25, cures=0.9, botches=0, strays=0),
    Rates("a weak writer", notices=0.9, invents=0, cures=0.6, botches=0, strays=0),
    Rates("revisions add some faults", notices=0.9, invents=0, cures=0.9, botches=0.1, strays=0.3),
    Rates("revisions add many", notices=0.9, invents=0, cures=0.9, botches=0.2, strays=1),
    Rates("all of these", notices=0.75, invents=0.1, cures=0.75, botches=0.1, strays=0.5),
]


@dataclass
class Outcome:
    clean: list[bool]
    dollars: float

    def cost(self) -> float:
        return self.dollars / max(1, sum(self.clean))


def _run(args: argparse.Namespace, method: str, rates: Rates, words: int) -> Outcome:
    with Simulation(rates, words, args.texts, args.seed) as sim:
        if method == "hone":
            texts = hone(sim, os.path.abspath(args.hone))
        else:
            with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):  # They print.
                texts = [PEERS[method](sim, sim.task(n)) for n in range(args.texts)]
        sim.shutdown()
    return Outcome([is_clean(text) for text in texts], sum(sim.dollars))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hone", required=True)
    parser.add_argument("--texts", type=int, default=200, help="for each setting and length")
    parser.add_argument("--words", type=int, nargs="+", default=[100, 2000])
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS), help="the first is the one for costs")
    parser.add_argument(
        "--rechecks", type=float, default=0, help="the judge's chance with a fault that it is reminded of"
    )
    parser.add_argument("--seed", default="report")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    headings = [
        "Words",
        "Setting",
        "hone",
        *args.peers,
        "hone's lead over the best, in points",
        f"Cost of a clean text, against {args.peers[0]}",
    ]
    print(f"Clean texts of {args.texts}, in a simulation\n\n| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    for words in args.words:
        for rates in SETTINGS:
            ours, *peers = (
                _run(args, method, replace(rates, rechecks=args.rechecks), words) for method in ["hone", *args.peers]
            )
            best = max(peers, key=lambda peer: sum(peer.clean))
            lead = difference(ours.clean, best.clean, [str(n) for n in range(args.texts)])
            counts = [sum(outcome.clean) for outcome in (ours, *peers)]
            cells = [f"{words:,}", rates.name, *counts, lead, f"{ours.cost() / peers[0].cost():.0%}"]
            print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
