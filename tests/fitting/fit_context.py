#!/usr/bin/python3
"""Fits the network of server/score/context.c to the examples of sample_columns.c, and prints its weights.

Usage: fit_context.py SAMPLES >context_weights.inc

It maximises the likelihood of the remote homologues' letters and gaps, by Adam with weight decay.
"""
import sys

import numpy as np

LETTERS, INPUTS, OUTPUTS = 20, 24, 24
TRAITS, REACH, FIRST_UNITS, SECOND_UNITS = 12, 9, 64, 48
WINDOW = 2 * REACH + 1
FIELDS = np.cumsum([INPUTS, OUTPUTS, LETTERS, 3, 3])  # Where those of a struct sample end.
BACKGROUND = np.float32([7805, 1925, 5364, 6295, 3856, 7377, 2199, 5142, 5744, 9019,
                         2243, 4487, 5203, 4264, 5129, 7120, 5841, 6441, 1330, 3216]) / 100000
STEPS, RUNS, RUN_COLUMNS = 24000, 32, 64
RATE, DECAY = 0.005, 0.03
HELD_OUT_SHARE = 0.04

Weights = dict[str, np.ndarray]


def first_weights(random: np.random.Generator) -> Weights:
    """In the order of struct network."""
    def matrix(rows: int, columns: int, spread: float) -> np.ndarray:
        return np.float32(random.normal(0, spread, (rows, columns)))

    weights = {
        "to_traits": matrix(INPUTS, TRAITS, 0.4),
        "window_to_first": matrix(WINDOW * TRAITS, FIRST_UNITS, (WINDOW * TRAITS) ** -0.5),
        "column_to_first": matrix(INPUTS, FIRST_UNITS, 0.3),
        "to_second": matrix(FIRST_UNITS, SECOND_UNITS, (2 / FIRST_UNITS) ** 0.5),
        "second_offsets": matrix(1, SECOND_UNITS, 0),
        "to_outputs": matrix(SECOND_UNITS, OUTPUTS, 0.01),
        "output_offsets": matrix(1, OUTPUTS, 0),
    }
    weights["to_traits"][-1] = 0.4
    weights["output_offsets"][0, LETTERS:LETTERS + 3] = -4, -4, 1
    return weights


def assess(weights: Weights, samples: np.ndarray, starts: np.ndarray) -> tuple[float, Weights]:
    """For the runs of columns at `starts`: the nats that a remote letter scores, and the gradient of the loss."""
    runs = samples[starts[:, None] + np.arange(RUN_COLUMNS + 2 * REACH)]
    all_inputs = runs[:, :, :INPUTS].reshape(-1, INPUTS)
    inputs, base, letters, taken, offered = np.split(runs[:, REACH:-REACH].reshape(-1, FIELDS[-1]), FIELDS[:-1], 1)
    count = letters.sum(1, keepdims=True)
    worth = 1 / np.sqrt(1 + count)  # A large family must not drown the small ones.

    traits = np.maximum(all_inputs @ weights["to_traits"], 0).reshape(len(starts), -1, TRAITS)
    windows = np.lib.stride_tricks.as_strided(traits, (len(starts), RUN_COLUMNS, WINDOW * TRAITS), traits.strides)
    windows = windows.reshape(len(inputs), -1)
    first = np.maximum(windows @ weights["window_to_first"] + inputs @ weights["column_to_first"], 0)
    second = np.maximum(first @ weights["to_second"] + weights["second_offsets"], 0)
    outputs = second @ weights["to_outputs"] + weights["output_offsets"] + base
    odds = np.exp(outputs[:, :LETTERS])
    odds /= (odds @ BACKGROUND)[:, None]
    gap_chances = 1 / (1 + np.exp(-outputs[:, LETTERS:LETTERS + 3]))

    by_outputs = np.hstack([odds * BACKGROUND * count - letters, gap_chances * offered - taken, 0 * count]) * worth
    by_second = by_outputs @ weights["to_outputs"].T * (second > 0)
    by_first = by_second @ weights["to_second"].T * (first > 0)
    by_windows = (by_first @ weights["window_to_first"].T).reshape(len(starts), RUN_COLUMNS, WINDOW, TRAITS)
    by_traits = np.zeros_like(traits)
    for place in range(WINDOW):
        by_traits[:, place:place + RUN_COLUMNS] += by_windows[:, :, place]
    return (worth * letters * np.log(odds)).sum() / (worth * count).sum(), {
        "to_traits": all_inputs.T @ (by_traits * (traits > 0)).reshape(-1, TRAITS),
        "window_to_first": windows.T @ by_first,
        "column_to_first": inputs.T @ by_first,
        "to_second": first.T @ by_second,
        "second_offsets": by_second.sum(0),
        "to_outputs": second.T @ by_outputs,
        "output_offsets": by_outputs.sum(0),
    }


def fit(samples: np.ndarray) -> Weights:
    random = np.random.default_rng(0)
    weights = first_weights(random)
    means, squares = dict.fromkeys(weights, 0), dict.fromkeys(weights, 0)
    held_out = int(HELD_OUT_SHARE * len(samples))
    held_out_starts = np.arange(0, held_out - 2 * RUN_COLUMNS, 2 * RUN_COLUMNS)
    before = assess(weights, samples, held_out_starts)[0]

    for step in range(1, STEPS + 1):
        _, gradients = assess(weights, samples, random.integers(held_out, len(samples) - 2 * RUN_COLUMNS, RUNS))
        rate = RATE * min(step / 100, 1.01 - step / STEPS)
        for name, gradient in gradients.items():
            means[name] = 0.9 * means[name] + 0.1 * gradient
            squares[name] = 0.99 * squares[name] + 0.01 * gradient ** 2
            spread = np.sqrt(squares[name] / (1 - 0.99 ** step)) + 1e-5
            weights[name] -= rate * (means[name] / spread + DECAY * weights[name])
    print(f"Nats for each letter held out: {before:.4f} before, and {assess(weights, samples, held_out_starts)[0]:.4f}",
          file=sys.stderr)
    return weights


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print("/* Made by `make context-weights`, from UniProtKB/Swiss-Prot (The UniProt Consortium, CC BY 4.0). */")
    for name, matrix in fit(np.asarray(np.memmap(sys.argv[1], np.float32, "r")).reshape(-1, FIELDS[-1])).items():
        print(f".{name} = {{", *(",".join(f"{value:.3f}" for value in row) + "," for row in matrix), "},", sep="\n")
