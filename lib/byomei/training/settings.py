"""What a training run can be told. The model's card records it."""

from dataclasses import dataclass

from byomei.errors import ByomeiError


@dataclass(frozen=True)
class PaperSettings:
    window: int = 3
    word_weights: bool = True
    bigram_feature: bool = True


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    # The share of groups that is held out: half to stop early and tune the threshold, half for the figures.
    held_out: float = 0.2
    epochs: int = 50
    # Nothing is learned about a word that is in fewer training records, or fewer groups, than these.
    min_records: int = 5
    min_groups: int = 3
    # None to tune it.
    threshold: float | None = None
    # None for the default recipe.
    paper: PaperSettings | None = None

    def __post_init__(self) -> None:
        if not 0 < self.held_out <= 0.5:
            raise ByomeiError(f"--held-out is a share above 0 and up to 0.5, not {self.held_out}")
        if not 0 <= self.seed < 1 << 31:
            raise ByomeiError(f"--seed is from 0 to {(1 << 31) - 1}, not {self.seed}")
        for name in ("epochs", "min_records", "min_groups"):
            if getattr(self, name) < 1:
                raise ByomeiError(f"--{name.replace('_', '-')} is 1 or more, not {getattr(self, name)}")
