"""Measures `hone translate` on news articles, or with --scale on a whole book with a scripted writer."""

import argparse
from pathlib import Path

from common.server import serving

from . import news, scale


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with ntrex/ and alice/")
    parser.add_argument("--hone", required=True)
    parser.add_argument("--scale", action="store_true")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM3-3B")
    parser.add_argument("--server", help="use this running llama-server")
    parser.add_argument("--articles", type=int, default=100, help="take only the first so many")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent.parent / "results/translate")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    if args.scale:
        scale.run(args.hone, args.data, args.out)
        return
    with serving(args.hone, args.model, args.server, slots=4, context=4096) as server:
        news.run(args.hone, args.data, args.out, server, args.model, args.articles)


if __name__ == "__main__":
    main()
