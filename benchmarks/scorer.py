"""Exhaustive scoring of every name against whole records, on any device.

python benchmarks/scorer.py prepare inputs.npz     # with byomei installed and ../shared present
PYTHONPATH=lib python benchmarks/scorer.py run inputs.npz --device cuda     # needs only torch and numpy
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import torch

from byomei.coding.exhaustive import score_all_names
from byomei.coding.matrix import EDGE, Grams, MatrixSettings, SimilarityMatrix

SHARED = Path(__file__).resolve().parents[2] / "shared"
RECORD_LENGTH = 1000


def tokenised(coder, texts) -> dict[str, np.ndarray]:
    """The catalogue's names and the texts as ids, with the matrix's weights."""
    from byomei.text.normalise import normalise, term_key

    model = coder.setup.model.terms
    keys = [term_key(entry.name) for entry in coder.catalogue.entries]
    windows, gram_ids = model.name_windows(keys)
    normal = [normalise(text).text for text in texts]
    return {
        "windows": windows.numpy(),
        "gram_ids": gram_ids.T.numpy(),
        "mask": (model.character_ids(keys, gram_ids.shape[1]) != EDGE).T,
        "texts": model.character_ids(normal, max(map(len, normal))),
        **{f"matrix.{name}": weights.numpy() for name, weights in model.matrix.state_dict().items()},
    }


@torch.inference_mode()
def score(inputs, device: str, dtype: torch.dtype, batch: int) -> tuple[float, torch.Tensor]:
    """The seconds taken, and each record's ten best names."""
    tensors = {name: torch.from_numpy(np.ascontiguousarray(array)).to(device) for name, array in inputs.items()}
    matrix = SimilarityMatrix(MatrixSettings(*tensors["matrix.embedding.weight"].shape)).to(device)
    matrix.load_state_dict({name: tensors[f"matrix.{name}"] for name in matrix.state_dict()})
    vectors, weights = matrix.encode_names(tensors["windows"])
    names = Grams(vectors.to(dtype), weights)
    best = []
    start = time.perf_counter()
    for ids in tensors["texts"].split(batch):
        ids = ids[:, : int((ids != EDGE).sum(1).max())]
        vectors, weights = matrix.encode_texts(ids, ids != EDGE)
        scores = score_all_names(matrix, Grams(vectors.to(dtype), weights), names, tensors["gram_ids"], tensors["mask"])
        best.append(scores[..., 0].topk(10).indices)
    found = torch.cat(best).cpu()
    return time.perf_counter() - start, found


def prepare(path: Path, records: int) -> None:
    from byomei import Coder

    lines = (SHARED / "data/records/unlabelled.jsonl").read_text(encoding="utf-8").splitlines()
    text = "".join(json.loads(line)["text"] for line in lines)
    starts = np.random.default_rng(0).integers(len(text) - RECORD_LENGTH, size=records)
    np.savez_compressed(path, **tokenised(Coder.load(), [text[at : at + RECORD_LENGTH] for at in starts]))


def run(path: Path, device: str) -> None:
    inputs = dict(np.load(path))
    batch = 1 if device == "cpu" else 256
    reference = None
    for dtype in [torch.float32] if device == "cpu" else [torch.float32, torch.float16]:
        score(inputs | {"texts": inputs["texts"][:batch]}, device, dtype, batch)
        seconds, best = score(inputs, device, dtype, batch)
        reference = best if reference is None else reference
        kept = (best[:, :, None] == reference[:, None]).any(2).float().mean()
        print(f"{dtype}: {len(best) / seconds:,.1f} records a second; {kept:.1%} of float32's ten best names")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=["prepare", "run"])
    parser.add_argument("inputs", type=Path)
    parser.add_argument("--records", type=int, default=4096)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    arguments = parser.parse_args()
    if arguments.step == "prepare":
        prepare(arguments.inputs, arguments.records)
    else:
        run(arguments.inputs, arguments.device)
