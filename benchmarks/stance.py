"""How often a denial, a debunk or a near miss gets `same` from the sample.

python benchmarks/stance.py [SPLIT [MODEL]]

The posts in stance/ were written and labelled by a language model that had not seen the code.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

from dejacheck.engine.demo import demo_index


def main(split="test", model=None):
    lines = (Path(__file__).with_name("stance") / f"{split}.jsonl").read_bytes().splitlines()
    posts = [json.loads(line) for line in lines]
    given_same = defaultdict(list)
    for post, answer in zip(posts, demo_index(model).search_many(posts), strict=True):
        given_same[post["kind"]].append(answer.status == "checked")
    print("| Kind | Given `same` |\n|---|---|")
    for kind, results in given_same.items():
        print(f"| {kind} | {sum(results)} of {len(results)} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
