"""The default classifier and a linear probe of ResNet-18, from files to labels on one thread."""

import numpy as np
import torch
from common import seconds
from sklearn.linear_model import LogisticRegression

import lattice_core as lc
from lattice_tools.datasets import graz02
from lattice_tools.networks import resnet18

ROUNDS = 5


def features(paths: list) -> np.ndarray:
    return np.array([resnet18(path)[0] for path in paths])


def run() -> dict:
    torch.set_num_threads(1)
    graz = graz02()
    paths, truth = (x[::2] for x in graz.train.task("car"))
    model = lc.LatticeClassifier(maps=None, threads=1).fit(paths, truth)
    probe = LogisticRegression().fit(features(paths), truth)
    new = graz.test.paths[::16]
    entrants = {"ours": lambda: model.predict(new), "resnet": lambda: probe.predict(features(new))}
    rounds = [[seconds(work, 1) for work in entrants.values()] for _ in range(ROUNDS)]
    best = 1000 * np.min(rounds, axis=0) / len(new)
    return {"images": len(new), **{f"{name}_ms": float(ms) for name, ms in zip(entrants, best)}}
