"""A judge that stands in for a large one: it answers with MRBench's labels of the reply that it is shown."""

import json
import sys
from pathlib import Path

asked = sys.stdin.read()
rows = [json.loads(line) for line in Path(sys.argv[1]).read_text().splitlines()]
row = max((row for row in rows if row["draft"].strip() in asked), key=lambda row: len(row["draft"]))
verdicts = [{"id": name, "reason": "its label", "verdict": row[name]} for name in sys.argv[2:] if name in asked]
print(json.dumps({"criteria": verdicts}))
