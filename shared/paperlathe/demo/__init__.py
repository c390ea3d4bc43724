"""The bundled example: a short paper written for this project, and model-written replies to it."""

from pathlib import Path

DEMO_MODEL = "replay:demo"
DEMO_PAPER = Path(__file__).with_name("paper.pdf")
DEMO_REPLIES = Path(__file__).with_name("replies")
FIRST_DEMO_REPLIES = Path(__file__).with_name("replies-0.1.0")
"""What release 0.1.0 played. Its demo jobs, and their forks, can go on only from these."""


def demo_pins() -> list[str]:
    """The versions that the replies were recorded against."""
    return Path(__file__).with_name("requirements.txt").read_text().split()
