"""Groups a set's test posts with no fact-check indexed: python benchmarks/clusters.py DATASET_DIR

Posts with one labelled fact-check count as one claim. The measures are B-cubed precision and recall.
"""

import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from dejacheck import Index
from dejacheck.eval.dataset import load_dataset

dataset = load_dataset(Path(sys.argv[1]))
posts = dataset.split("test")
claims = [min(dataset.answers[post.id]) for post in posts]
sizes = Counter(claims)
with TemporaryDirectory() as folder:
    groups = [Counter(claims[row] for row in each.rows) for each in Index(folder).cluster(posts).clusters]
precision = sum(count**2 / group.total() for group in groups for count in group.values()) / len(posts)
recall = sum(count**2 / sizes[claim] for group in groups for claim, count in group.items()) / len(posts)
print(
    f"{len(posts)} posts, {len(sizes)} claims, {len(groups)} groups: precision {precision:.2f}, "
    f"recall {recall:.2f}"
)
