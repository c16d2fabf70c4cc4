"""Keeps the facts in a model's card true to the model."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

FACTS = re.compile(r"## Facts\n.*?(?=\n## |\Z)", re.DOTALL)


def write_card(model: Path, described: Mapping[str, Any]) -> None:
    """From the contents of the model's `.json`. The rest of a card is left as it is."""
    recipe, cosine = described["recipe"], described["int8_cosine"]
    rows = {
        "Method": f"`{recipe['method']}`, width {recipe['width'] or 'as in the papers'}",
        "Size": f"{described['parameters']:,} parameters; {model.stat().st_size / 1000:.0f} kB as full int8",
        "Training": (
            f"{recipe['steps']:,} episodes on {described['training_windows']:,} windows, "
            f"with {recipe['rooms']:,} simulated rooms and seed {recipe['seed']}"
        ),
        "int8 beside float": f"Mean cosine {cosine['mean']:.3f}, least {cosine['least']:.3f}",
    }
    facts = "## Facts\n\n| | |\n|---|---|\n" + "".join(
        f"| {name} | {text} |\n" for name, text in rows.items()
    )
    card = model.with_suffix(".md")
    text = card.read_text("utf-8") if card.exists() else f"# Model card: {model.stem}\n"
    card.write_text(FACTS.sub(lambda _: facts, text) if FACTS.search(text) else f"{text}\n{facts}", "utf-8")
