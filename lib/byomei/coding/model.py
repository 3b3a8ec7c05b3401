"""A model and its folder: model.json and weights.safetensors, with no pickle."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from byomei.coding.decision import DecisionModel
from byomei.coding.scattered import ScatteredModel
from byomei.coding.term_model import TermModel
from byomei.coding.topic import Topic
from byomei.coding.words import DATA
from byomei.errors import ByomeiError

FORMAT_VERSION = 1
DEFAULT_MODEL = DATA / "model"
_DESCRIPTION, _WEIGHTS = "model.json", "weights.safetensors"
# A table of more numbers than this is stored in 8 bits, with a scale per row.
_LARGE = 1 << 19
_SCALE = ".scale"


@dataclass
class Model:
    terms: TermModel
    scattered: ScatteredModel
    topic: Topic
    decision: DecisionModel
    threshold: float
    # Terms that a hospital's records taught, each with its code.
    local_terms: dict[str, str] = field(default_factory=dict)
    # Data counts, settings and figures, for people.
    card: dict[str, Any] = field(default_factory=dict)
    model_id: str = ""

    @classmethod
    def load(cls, folder: Path) -> "Model":
        description, weights = read_model_folder(folder)
        terms = TermModel(description["characters"], description["codes"].split())
        model = cls(
            terms,
            ScatteredModel(),
            Topic(),
            DecisionModel(),
            description["threshold"],
            description["local_terms"],
            description["card"],
        )
        model.networks().load_state_dict(weights, assign=True)
        model.networks().eval()
        model.model_id = description["model_id"]
        return model

    def networks(self) -> nn.Module:
        return nn.ModuleDict(
            {"terms": self.terms, "scattered": self.scattered, "topic": self.topic, "decision": self.decision}
        )

    def save(self, folder: Path) -> None:
        description = {
            "recipe": "default",
            "threshold": self.threshold,
            "local_terms": self.local_terms,
            "characters": self.terms.characters,
            "codes": " ".join(self.terms.classifier.codes),
        }
        self.model_id = write_model_folder(folder, description, self.networks().state_dict(), self.card)


def write_model_folder(
    folder: Path, description: dict[str, Any], weights: dict[str, Tensor], card: dict[str, Any]
) -> str:
    """Returns the model's id, a hash of all but the card."""
    stored = {}
    for name, tensor in weights.items():
        tensor = tensor.detach().cpu().contiguous()
        if tensor.numel() > _LARGE:
            stored[name + _SCALE] = (tensor.abs().amax(1, keepdim=True) / 127).clamp(min=1e-6).half()
            tensor = (tensor / stored[name + _SCALE]).round().clamp(-127, 127).to(torch.int8)
        stored[name] = tensor
    content = safetensors.torch.save(stored)
    model_id = _model_id(description, content)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _WEIGHTS).write_bytes(content)
    whole = {"format_version": FORMAT_VERSION, "model_id": model_id, "card": card, **description}
    (folder / _DESCRIPTION).write_text(json.dumps(whole, ensure_ascii=False, indent=1) + "\n", encoding="utf-8")
    return model_id


def read_description(folder: Path) -> dict[str, Any]:
    try:
        description = json.loads((folder / _DESCRIPTION).read_bytes())
        version = int(description["format_version"])
    except (OSError, ValueError, KeyError, TypeError):
        raise ByomeiError(f"{folder} is not a byomei model: it has no readable {_DESCRIPTION}") from None
    if version > FORMAT_VERSION:
        raise ByomeiError(f"{folder} has model format {version}, and this byomei reads {FORMAT_VERSION}: upgrade it")
    return description


def read_model_folder(folder: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    description = read_description(folder)
    content = (folder / _WEIGHTS).read_bytes() if (folder / _WEIGHTS).is_file() else b""
    hashed = {key: value for key, value in description.items() if key not in ("format_version", "model_id", "card")}
    if _model_id(hashed, content) != description.get("model_id"):
        raise ByomeiError(f"{folder} is damaged or was edited: its files do not match its model_id")
    weights = safetensors.torch.load(content)
    for name in [name for name in weights if name.endswith(_SCALE)]:
        table = name.removesuffix(_SCALE)
        weights[table] = weights[table].float().mul_(weights.pop(name).float())
    return description, weights


def _model_id(description: dict[str, Any], weights: bytes) -> str:
    return hashlib.sha256(json.dumps(description, sort_keys=True).encode() + weights).hexdigest()[:16]
