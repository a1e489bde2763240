"""The paths that pandas reads from a CSV and a JSON Lines file, unescaped as docs/scoring.md says."""

import ast
import base64
import io
import json
import sys

import pandas as pd

table, lines = (io.BytesIO(base64.b64decode(text)) for text in json.load(sys.stdin))
json.dump([[base64.b64encode(ast.literal_eval("b" + path) if path.startswith('"') else path.encode()).decode() for path in frame["path"]]
           for frame in (pd.read_csv(table), pd.read_json(lines, lines=True))], sys.stdout)
