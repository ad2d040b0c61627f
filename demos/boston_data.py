"""The Boston housing data of the two Boston demos. data/README.md has its credit and a warning."""

from pathlib import Path

import numpy as np

_table = np.loadtxt(Path(__file__).parent / "data" / "boston.csv", delimiter=",", skiprows=1)

# These are the rows that scikit-learn's train_test_split(test_size=0.3, random_state=0) picks.
_order = np.random.RandomState(0).permutation(len(_table))
TEST, TRAIN = _table[_order[:152]], _table[_order[152:]]

# The first 13 columns are features, and the last is the target.
LSTAT, MEDV = 12, 13
LABELS = {"xlabel": "LSTAT (% of residents)", "ylabel": "MEDV (home value, $1000s)"}
